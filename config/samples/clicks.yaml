# The three busiest pages of every two seconds, from clicks that never end. Stop it with Ctrl-C,
# and start it again to see it go on where it was:
#   weir run config/samples/clicks.yaml --storage /tmp/weir
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata:
  name: clicks
spec:
  parallelism: 2
  pipeline:
    sources:
      - name: clicks
        generator:
          start: now
          fields:
            page: '"/page/" + string(random(1 + random(20)))'
            visitor: random(1000)
        eventTime: {field: time, maxDelay: 100ms}
        rateLimit: 1000
    steps:
      - name: views
        aggregate:
          key: [page]
          window: {tumbling: 2s}
          fields:
            views: count()
            visitors: countDistinct(visitor)
      - name: busiest
        topN:
          window: {tumbling: 2s}
          by: views
          limit: 3
    sinks:
      - name: out
        stdout: {}
  checkpoint:
    interval: 2s
