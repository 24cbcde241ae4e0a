-- Keeps each region's total balance up to date in PostgreSQL. docs/postgres-cdc.md has the tables.
--   weir run config/samples/regions.sql --storage state --var host=localhost --var port=5432 \
--     --var database=bank --var user=weir --var password=secret
CREATE TABLE accounts (id BIGINT, branch INT, balance DECIMAL(12, 2), PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'postgres-cdc', 'hostname' = '${host}', 'port' = '${port}',
  'username' = '${user}', 'password' = '${password}',
  'database-name' = '${database}', 'schema-name' = 'public', 'table-name' = 'accounts'
);

CREATE TABLE branches (id INT, region STRING, PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'postgres-cdc', 'hostname' = '${host}', 'port' = '${port}',
  'username' = '${user}', 'password' = '${password}',
  'database-name' = '${database}', 'schema-name' = 'public', 'table-name' = 'branches'
);

CREATE TABLE regions (region STRING, total DECIMAL(38, 2), accounts BIGINT, PRIMARY KEY (region) NOT ENFORCED) WITH (
  'connector' = 'jdbc', 'url' = 'jdbc:postgresql://${host}:${port}/${database}',
  'username' = '${user}', 'password' = '${password}', 'table-name' = 'regions'
);

INSERT INTO regions
SELECT b.region, SUM(a.balance), COUNT(*) FROM accounts a JOIN branches b ON a.branch = b.id GROUP BY b.region;
