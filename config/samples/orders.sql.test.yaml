# Cases for orders.sql, in which an order is placed `id` seconds after the start of 2026.
cases:
  - name: each shop has a row for each hour
    input:
      orders:
        - {id: 0, shop: 1, total: 10.50}
        - {id: 3599, shop: 1, total: 4.25}
        - {id: 3600, shop: 1, total: 1}
        - {id: 3601, shop: 2, total: 7}
    expect:
      result:
        - {shop: 1, window_start: "2026-01-01 00:00:00", orders: 2, revenue: 14.75}
        - {shop: 1, window_start: "2026-01-01 01:00:00", orders: 1, revenue: 1}
        - {shop: 2, window_start: "2026-01-01 01:00:00", orders: 1, revenue: 7}
