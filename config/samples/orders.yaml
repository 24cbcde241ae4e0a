# Revenue per shop and hour, from 20,000 generated orders. It needs no server and ends by itself:
#   weir run config/samples/orders.yaml
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata:
  name: orders
spec:
  parallelism: 2
  pipeline:
    sources:
      - name: orders
        generator:
          count: 20000
          interval: 1s
          fields:
            shop: 'pick(["Berlin", "Lagos", "Osaka"])'
            customer: random(500)
            cents: 100 + random(9900)
            cancelled: random() < 0.05
        eventTime: {field: time, maxDelay: 1m}
    steps:
      - name: paid
        filter: "!cancelled"
      - name: hourly
        aggregate:
          key: [shop]
          window: {tumbling: 1h}
          fields:
            orders: count()
            customers: countDistinct(customer)
            revenue: sum(cents) / 100
    sinks:
      - name: out
        stdout: {}
