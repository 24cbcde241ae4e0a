# Cases for lake.yaml.
cases:
  - name: every order reaches the lake
    input:
      orders: &orders
        - {time: "2026-01-01T09:10:00Z", shop: Lagos, total: 12.5}
        - {time: "2026-01-01T10:10:00Z", shop: Osaka, total: 3}
    expect:
      lake: *orders
