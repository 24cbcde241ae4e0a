# Each format whose files are staged before they are packed. The stored fixtures are this job's, so it never changes.
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata:
  name: job
spec:
  maxParallelism: 12
  pipeline:
    sources:
      - name: events
        rateLimit: 40
        generator:
          count: 240
          fields:
            even: index % 2 == 0
            share: index / 8
            huge: string(index) + "12345678901234567890.25"
            words: '["=1+1", "a, b", nil][index % 3]'
            data: '"AAEC"'
            day: '"2026-01-02"'
            clock: '"03:04:05.678"'
            seen: '"2026-01-02 03:04:05.678"'
            list: "[index, nil]"
            counts: "{a: index}"
            nest: "{a: index, b: {c: true}}"
        eventTime: {field: time, maxDelay: 1s}
    sinks:
      - name: parquet
        from: [events]
        file:
          path: out/parquet
          format: Parquet
          schema: &schema >-
            index BIGINT, time TIMESTAMP_LTZ(3), even BOOLEAN, share DOUBLE, huge DECIMAL(38, 2), words STRING, data BYTES,
            day DATE, clock TIME(3), seen TIMESTAMP(3), list ARRAY<INT>, counts MAP<STRING, BIGINT>, nest ROW<a INT>
          partitionBy: [{name: minute, value: 'formatTime(eventTime(), "04")'}]
          successMarker: {period: 1m}
      - {name: inferred-parquet, from: [events], file: {path: out/inferred-parquet, format: Parquet, roll: {size: 4Ki}}}
      - {name: avro, from: [events], file: {path: out/avro, format: Avro, schema: *schema}}
      - {name: inferred-avro, from: [events], file: {path: out/inferred-avro, format: Avro}}
      - {name: csv, from: [events], file: {path: out/csv, format: CSV, compression: Gzip, roll: {interval: 1h}}}
