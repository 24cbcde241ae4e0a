# Keeps each region's total balance up to date in PostgreSQL. docs/postgres-cdc.md has the tables.
#   weir run config/samples/regions.yaml --storage state --var db=postgres://user:password@localhost/bank
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata:
  name: regions
spec:
  variables:
    - name: db
      valueFrom: {secretKeyRef: {name: bank, key: url}}
  pipeline:
    sources:
      - {name: accounts, postgres: {url: "${db}", table: accounts}}
      - {name: branches, postgres: {url: "${db}", table: branches}}
    steps:
      - {name: placed, from: [accounts], join: {with: branches, key: [branch], withKey: [id]}}
      - name: totals
        aggregate: {key: [branches.region], fields: {total: sum(balance), accounts: count()}}
    sinks:
      - {name: out, postgres: {url: "${db}", table: regions}, primaryKey: [region]}
