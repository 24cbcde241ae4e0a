apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: q2}
spec:
  variables: [{name: file, value: events.json}]
  pipeline:
    sources:
      - name: events
        file: {path: "${file}"}
        eventTime: {field: bid.dateTime, maxDelay: 4s}
    steps:
      - name: chosen
        filter: event_type == 2 && bid.auction % 123 == 0
      - name: rows
        map: {set: {auction: bid.auction, price: bid.price}, keep: [auction, price]}
    sinks: [{name: out, stdout: {}}]
