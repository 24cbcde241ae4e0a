apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: windows}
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
      - name: totals
        aggregate: {key: [bid.auction], window: {tumbling: 10s}, fields: {bids: count(), highest: max(bid.price)}}
      - name: rows
        map: {keep: [auction, bids, highest]}
    sinks: [{name: out, stdout: {}}]
