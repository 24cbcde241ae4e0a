apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: sessions}
spec:
  variables: [{name: file, value: events.json}]
  pipeline:
    sources:
      - name: events
        file: {path: "${file}"}
        eventTime: {field: bid.dateTime, maxDelay: 4s}
    steps:
      - name: bids
        filter: event_type == 2
      - name: counts
        aggregate: {key: [bid.bidder], window: {session: 10s}, fields: {bids: count()}}
      - name: rows
        map: {keep: [bidder, bids]}
    sinks: [{name: out, stdout: {}}]
