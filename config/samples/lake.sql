-- Each shop's revenue by the day, kept up to date in an Iceberg table. It needs a REST catalog:
--   weir run config/samples/lake.sql --var catalog=http://localhost:8181
CREATE CATALOG lake WITH ('type' = 'iceberg', 'catalog-type' = 'rest', 'uri' = '${catalog}');

CREATE TABLE IF NOT EXISTS lake.shop.revenue (
  shop INT,
  placed DATE,
  orders BIGINT,
  revenue DECIMAL(12, 2),
  PRIMARY KEY (shop, placed) NOT ENFORCED
) PARTITIONED BY (month(placed));

CREATE TABLE orders (
  id BIGINT,
  shop INT,
  total DECIMAL(6, 2),
  placed AS CAST(TO_TIMESTAMP_LTZ(1767225600 + id * 600, 0) AS DATE)
) WITH (
  'connector' = 'datagen',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '7199',
  'fields.shop.min' = '1', 'fields.shop.max' = '3',
  'fields.total.min' = '1', 'fields.total.max' = '99'
);

INSERT INTO lake.shop.revenue
SELECT shop, placed, COUNT(*), SUM(total) FROM orders GROUP BY shop, placed;
