# Orders from a Debezium topic in Avro, joined to their customers and kept in a compacted topic, also in Avro:
#   weir run config/samples/avro.yaml --var brokers=localhost:9092 --var registry=http://localhost:8081
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata:
  name: avro
spec:
  variables:
    - {name: brokers, value: "kafka:9092"}
    - {name: registry, value: "http://registry:8081"}
  pipeline:
    sources:
      - name: orders
        kafka: {brokers: ["${brokers}"], topics: [shop.orders], format: Avro, registry: {url: "${registry}"}}
        envelope: Debezium
        primaryKey: [id]
      - name: customers
        kafka: {brokers: ["${brokers}"], topics: [shop.customers], format: Avro, registry: {url: "${registry}"}}
        envelope: Debezium
        primaryKey: [id]
    steps:
      - name: both
        from: [orders]
        join: {with: customers, key: [customer], withKey: [id]}
      - name: flat
        map:
          set: {country: customers.country}
          keep: [id, total, country]
    sinks:
      - name: out
        kafka: {brokers: ["${brokers}"], topic: orders-by-country, format: Avro, registry: {url: "${registry}"}}
        primaryKey: [id]
