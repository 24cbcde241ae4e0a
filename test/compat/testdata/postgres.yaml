# Captured tables with and without a key. The stored fixtures are this job's, so it never changes.
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata:
  name: job
spec:
  maxParallelism: 12
  checkpoint: {interval: 100ms}
  pipeline:
    sources:
      - {name: accounts, postgres: {url: "postgres://unset", table: accounts, snapshot: WhenNeeded}}
      - {name: visits, postgres: {url: "postgres://unset", table: visits}}
    steps:
      - {name: both, from: [visits], join: {with: accounts, key: [account], withKey: [id]}}
      - name: flat
        map: {set: {balance: accounts.balance, tags: accounts.tags}, keep: [account, place, balance, tags]}
    sinks:
      - {name: out, file: {path: out}}
