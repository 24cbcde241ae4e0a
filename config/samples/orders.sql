-- Each shop's orders and revenue by the hour, from generated data:
--   weir run config/samples/orders.sql
CREATE TABLE orders (
  id BIGINT,
  shop INT,
  total DECIMAL(6, 2),
  placed AS TO_TIMESTAMP_LTZ(1767225600 + id, 0),
  WATERMARK FOR placed AS placed - INTERVAL '5' SECOND
) WITH (
  'connector' = 'datagen',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '7199',
  'fields.shop.min' = '1', 'fields.shop.max' = '3',
  'fields.total.min' = '1', 'fields.total.max' = '99'
);

SELECT shop, window_start, COUNT(*) AS orders, SUM(total) AS revenue
FROM TUMBLE(TABLE orders, DESCRIPTOR(placed), INTERVAL '1' HOUR)
GROUP BY shop, window_start, window_end;
