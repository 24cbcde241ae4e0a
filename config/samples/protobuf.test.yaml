# Cases for protobuf.yaml.
cases:
  - name: an order is written as it is
    input:
      orders: &orders
        - {index: 0, time: "2026-01-01T00:00:00Z", shop: Berlin, cents: 450}
    expect:
      out: *orders
