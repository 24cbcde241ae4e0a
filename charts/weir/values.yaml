image:
  # The operator's image, which also runs pipelines.
  repository: localhost/weir
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
# These serve the operator's pods. Workers take theirs from a job's podTemplate or service account.
imagePullSecrets: []

# One replica acts, and the others stand by.
replicas: 2
# Serve only these namespaces, which must exist, and run pods in no others. Empty means all.
watchNamespaces: []
# Or serve the namespaces whose labels match, such as weirstream.io/enabled=true. The operator then has rights in all.
namespaceSelector: ""
# Let the operator list StreamJobs and Savepoints everywhere, so that it can mark the jobs that it no longer
# serves, and keep its finalizer from holding up the deletion of a namespace.
caretaker: true
# Settings for jobs that do not set them: state, checkpoint, worker, restart and upgrade.
# A change reaches a job at its next upgrade, and restarts none unless rolloutInterval is set.
defaults: {}
# Update outdated jobs one at a time, each after the one before has run well for this long, such as 10m. Empty means never.
rolloutInterval: ""
# Refuse a StreamJob with a mistake when it is applied.
webhook: true
# Let a drain take only one replica at a time.
podDisruptionBudget: true
# More flags for `weir operator`, such as --log-level=debug.
extraArgs: []

# These are merged over the requests and limits in files/manager/deployment.yaml.
resources: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
podLabels: {}
podAnnotations: {}

crds:
  # Helm upgrades the CRDs with the chart, and never deletes them: that would delete every job.
  install: true

monitoring:
  # These two need the Prometheus Operator's CRDs.
  podMonitors: false
  alerts: false
  # A ConfigMap that Grafana's sidecar finds by its label grafana_dashboard.
  dashboard: false
  # Labels for all three, by which your Prometheus selects them.
  labels: {}
