# Settings for jobs that do not set them. A change reaches a job at its next upgrade, and restarts none without --rollout-interval.
#
# checkpoint:
#   interval: 30s
#   storage:
#     url: s3://weir/checkpoints
#     credentialsSecretRef: {name: s3}   # a Secret in each job's own namespace
# state:
#   memory: {size: 512Mi}
{}
