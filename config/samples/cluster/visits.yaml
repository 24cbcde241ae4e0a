# An endless job for a cluster, which docs/kubernetes.md walks through. It needs the
# bucket "weir" at the endpoint below, and a Secret "s3" with the credentials for it.
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata:
  name: visits
spec:
  parallelism: 2
  pipeline:
    sources:
      - name: visits
        generator:
          interval: 100ms
          fields:
            page: 'pick(["/", "/docs", "/pricing"])'
        eventTime: {field: time, maxDelay: 1s}
        rateLimit: 100
    steps:
      - name: per-minute
        aggregate:
          key: [page]
          window: {tumbling: 1m}
          fields:
            visits: count()
    sinks:
      - name: out
        file: {path: s3://weir/visits/}
  checkpoint:
    interval: 5s
    storage:
      url: s3://weir/checkpoints
      endpoint: http://minio.minio.svc:9000
      credentialsSecretRef: {name: s3}
