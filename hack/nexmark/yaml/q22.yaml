apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: q22}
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
      - name: rows
        map:
          set:
            auction: bid.auction
            bidder: bid.bidder
            price: bid.price
            channel: bid.channel
            dir1: split(bid.url, "/")[3]
            dir2: split(bid.url, "/")[4]
            dir3: split(bid.url, "/")[5]
          keep: [auction, bidder, price, channel, dir1, dir2, dir3]
    sinks: [{name: out, stdout: {}}]
