# Writes 1,000 generated orders to a topic as Protobuf, and registers their schema:
#   weir run config/samples/protobuf.yaml --var brokers=localhost:9092 --var registry=http://localhost:8081
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata:
  name: protobuf
spec:
  variables:
    - {name: brokers, value: "kafka:9092"}
    - {name: registry, value: "http://registry:8081"}
  pipeline:
    sources:
      - name: orders
        generator:
          count: 1000
          fields:
            shop: 'pick(["Berlin", "Lagos", "Osaka"])'
            cents: 100 + random(9900)
    sinks:
      - name: out
        kafka:
          brokers: ["${brokers}"]
          topic: orders
          key: shop
          format: Protobuf
          registry: {url: "${registry}"}
          schema: |
            syntax = "proto3";
            package shop;
            import "google/protobuf/timestamp.proto";

            message Order {
              int64 index = 1;
              google.protobuf.Timestamp time = 2;
              string shop = 3;
              int32 cents = 4;
            }
