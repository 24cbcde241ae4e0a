# Every stateful step and source. The stored fixtures are this job's, so it never changes.
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata:
  name: job
spec:
  maxParallelism: 12
  pipeline:
    sources:
      - {name: plain, rateLimit: 10, file: {path: in/plain.jsonl, splitSize: 2Ki}, eventTime: {field: t, maxDelay: 5m}}
      - {name: gzip, rateLimit: 10, file: {path: in/packed.jsonl.gz}, eventTime: {field: t, maxDelay: 5m}}
      - {name: csv, rateLimit: 10, file: {path: in/table.csv}, eventTime: {field: t, maxDelay: 5m}}
      - name: generator
        rateLimit: 10
        generator:
          count: 90
          start: "2026-01-01T00:00:30Z"
          interval: 1m
          fields: {id: 3000 + index, user: index % 3, num: index % 5}
        eventTime: {field: time, maxDelay: 5m}
      - {name: people, file: {path: in/people.jsonl}}
    steps:
      - {name: all, from: [plain, gzip, csv, generator], map: {keep: [id, user, num]}}
      - {name: dedupe, from: [all], dedupe: {key: [user, num]}}
      - {name: distinct, map: {keep: [user, num]}}
      - {name: dedupe-ttl, from: [csv], dedupe: {key: [user], ttl: 70m}}
      - {name: renewed, map: {set: {renewed: id}, keep: [renewed]}}
      - {name: running, from: [all], aggregate: {key: [user], fields: {running: count()}, ttl: 1d}}
      - name: tumbling
        from: [all]
        aggregate:
          key: [user]
          window: {tumbling: 1h, timeZone: Europe/Berlin}
          fields:
            count: count()
            sum: sum(num)
            min: min(id)
            max: max(id)
            avg: avg(num)
            first: first(id)
            last: last(id)
            distinct: countDistinct(num)
            ids: collect(id, 5)
      - {name: sliding, from: [all], aggregate: {key: [user], window: {sliding: 30m, every: 10m}, fields: {sliding: sum(num)}}}
      - {name: session, from: [all], aggregate: {key: [user], window: {session: 10m, maxDuration: 50m}, fields: {session: sum(num)}}}
      - {name: top, from: [all], topN: {key: [user], window: {tumbling: 1h}, by: num, limit: 3}}
      - {name: join, from: [gzip], join: {with: csv, key: [user, num], within: 20m, type: Left}}
      - {name: pairs, map: {set: {left: id, right: csv.id}, keep: [left, right]}}
      - {name: lookup, from: [all], lookup: {with: people, key: [user]}}
      - {name: named, map: {set: {name: people.name}, keep: [id, name]}}
    sinks:
      - {name: records, from: [named], file: {path: out/records}}
      - name: results
        from: [distinct, renewed, running, tumbling, sliding, session, top, pairs]
        file: {path: out/results, roll: {interval: 1h}}
