-- Each country's revenue, kept up to date in PostgreSQL. docs/postgres.md creates the tables.
--   weir run config/samples/postgres.sql --var db=postgres://shop:secret@localhost/shop
CREATE TABLE orders (id BIGINT, customer INT, total DECIMAL(6, 2), seen AS PROCTIME())
WITH (
  'connector' = 'datagen', 'rows-per-second' = '100',
  'fields.customer.min' = '1', 'fields.customer.max' = '3',
  'fields.total.min' = '1', 'fields.total.max' = '99'
);

CREATE TABLE customers (id INT, country STRING)
WITH (
  'connector' = 'jdbc', 'url' = '${db}', 'table-name' = 'customers',
  'lookup.cache' = 'PARTIAL', 'lookup.partial-cache.expire-after-write' = '1 min'
);

CREATE TABLE revenue (country STRING, total DECIMAL(20, 2), PRIMARY KEY (country) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = '${db}', 'table-name' = 'revenue');

INSERT INTO revenue
SELECT c.country, SUM(o.total)
FROM orders o JOIN customers FOR SYSTEM_TIME AS OF o.seen c ON c.id = o.customer
GROUP BY c.country;
