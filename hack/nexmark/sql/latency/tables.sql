CREATE TABLE events (
  bid ROW<auction BIGINT, price BIGINT>, place BIGINT METADATA FROM 'offset' VIRTUAL, arrived AS PROCTIME()
) WITH (${source});

CREATE VIEW bid AS SELECT place, bid.auction, bid.price, arrived FROM events;

-- A result starts with the offset of its event.
CREATE TABLE results (place BIGINT, auction BIGINT, amount DECIMAL(23, 3))
WITH (${sink}, 'sink.delivery-guarantee' = 'at-least-once');
