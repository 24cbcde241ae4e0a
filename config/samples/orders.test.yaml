# Cases for orders.yaml:
#   weir test config/samples/orders.test.yaml
cases:
  - name: an hour is written once the watermark has passed it, without cancelled orders
    steps:
      - input:
          orders:
            - {time: "2026-01-01T09:10:00Z", shop: Berlin, customer: 1, cents: 1000, cancelled: false}
            - {time: "2026-01-01T09:20:00Z", shop: Berlin, customer: 1, cents: 250, cancelled: false}
            - {time: "2026-01-01T09:30:00Z", shop: Berlin, customer: 2, cents: 9900, cancelled: true}
      - expect:
          out: []
      - watermark: 2026-01-01 10:00:00
      - expect:
          out:
            - shop: Berlin
              window_start: "2026-01-01T09:00:00Z"
              window_end: "2026-01-01T10:00:00Z"
              orders: 2
              customers: 1
              revenue: 12.5
