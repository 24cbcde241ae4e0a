# Three hours of generated orders as Parquet files, in a folder for each hour that gets a _SUCCESS when it is complete:
#   weir run config/samples/lake.yaml
# In a cluster, make the path an s3:// URL.
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata:
  name: lake
spec:
  pipeline:
    sources:
      - name: orders
        generator:
          count: 10800
          fields:
            shop: 'pick(["Berlin", "Lagos", "Osaka"])'
            total: (100 + random(9900)) / 100
        eventTime: {field: time, maxDelay: 1m}
    sinks:
      - name: lake
        file:
          path: lake/orders
          format: Parquet
          schema: "time TIMESTAMP_LTZ(3), shop STRING, total DECIMAL(10, 2)"
          partitionBy:
            - {name: dt, value: 'formatTime(eventTime(), "2006-01-02")'}
            - {name: hr, value: 'formatTime(eventTime(), "15")'}
          successMarker: {period: 1h}
