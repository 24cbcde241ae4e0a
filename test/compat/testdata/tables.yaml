# Every operator that keeps rows which change. The stored fixtures are this job's, so it never changes.
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata:
  name: job
spec:
  maxParallelism: 12
  pipeline:
    sources:
      - name: orders
        rateLimit: 20
        generator: {count: 120, fields: {id: index % 17, customer: index % 7, total: index % 23 + 0.25}}
        schema: "id BIGINT, total DECIMAL(6, 2)"
        primaryKey: [id]
        eventTime: {field: time, maxDelay: 1m}
      - name: customers
        rateLimit: 10
        generator: {count: 60, interval: 2s, fields: {id: index % 6, country: index % 4}}
        primaryKey: [id]
        eventTime: {field: time, maxDelay: 1m}
      - name: countries
        generator: {count: 3, fields: {country: index, name: '"c" + string(index)'}}
        primaryKey: [country]
    steps:
      - {name: both, from: [orders], join: {with: customers, key: [customer], withKey: [id], type: Full}}
      - name: totals
        aggregate:
          key: [customers.country]
          fields: {sum: sum(total), least: min(total), buyers: countDistinct(customer), median: "percentile(total, 0.5)"}
      - {name: named, lookup: {with: countries, key: [country]}}
      - {name: top, from: [orders], topN: {by: total, limit: 3}}
      - {name: then, from: [orders], lookup: {with: customers, key: [customer], withKey: [id], asOf: EventTime}}
    sinks:
      - {name: out, from: [named, top, then], file: {path: out}}
