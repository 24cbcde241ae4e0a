# Cases for avro.yaml. Rows are written plainly, without Avro or Debezium's envelope.
cases:
  - name: an order follows its customer to another country, and goes when it is deleted
    steps:
      - input:
          customers: [{id: 7, country: NG}]
          orders: [{id: 1, customer: 7, total: 20}, {id: 2, customer: 7, total: 5}]
      - expect:
          out: [{id: 1, total: 20, country: NG}, {id: 2, total: 5, country: NG}]
      - input:
          customers: [{id: 7, country: JP}]
          orders: [{_op: -D, id: 2}]
    expect:
      out: [{id: 1, total: 20, country: JP}]
