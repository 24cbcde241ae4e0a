# Cases for lake.sql, in which a day has 144 ids.
variables: {catalog: "http://catalog:8181"}
cases:
  - name: each shop has a row for each day
    input:
      orders:
        - {id: 0, shop: 1, total: 10}
        - {id: 143, shop: 1, total: 2.50}
        - {id: 144, shop: 1, total: 4}
    expect:
      shop.revenue:
        - {shop: 1, placed: 2026-01-01, orders: 2, revenue: 12.50}
        - {shop: 1, placed: 2026-01-02, orders: 1, revenue: 4}
