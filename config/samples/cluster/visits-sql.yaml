# An endless job in SQL for a cluster. Like visits.yaml, it needs the bucket "weir"
# at the endpoint below, and a Secret "s3" with the credentials for it.
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata:
  name: visits-sql
spec:
  parallelism: 2
  variables:
    - {name: output, value: "s3://weir/visits-sql/"}
  sql: |
    CREATE TABLE visits (page INT, seen TIMESTAMP(3), WATERMARK FOR seen AS seen - INTERVAL '1' SECOND)
    WITH ('connector' = 'datagen', 'rows-per-second' = '100', 'fields.page.min' = '1', 'fields.page.max' = '3');

    CREATE TABLE per_minute (page INT, window_start TIMESTAMP(3), visits BIGINT)
    WITH ('connector' = 'filesystem', 'path' = '${output}', 'format' = 'json');

    INSERT INTO per_minute
    SELECT page, window_start, COUNT(*)
    FROM TUMBLE(TABLE visits, DESCRIPTOR(seen), INTERVAL '1' MINUTE)
    GROUP BY page, window_start, window_end;
  checkpoint:
    interval: 5s
    storage:
      url: s3://weir/checkpoints
      endpoint: http://minio.minio.svc:9000
      credentialsSecretRef: {name: s3}
