# Cases for postgres.sql.
variables: {db: "postgres://shop@db/shop"}
cases:
  - name: an order counts for the country that its customer had then
    steps:
      - input:
          customers: [{id: 1, country: DE}]
          orders:
            - {id: 1, customer: 1, total: 10}
            - {id: 2, customer: 9, total: 99} # There is no such customer.
      - input:
          customers: [{_op: -D, id: 1}, {id: 1, country: NG}]
          orders: [{id: 3, customer: 1, total: 2.50}]
    expect:
      revenue: [{country: DE, total: 10}, {country: NG, total: 2.50}]
