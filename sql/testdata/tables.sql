CREATE TABLE people (id INT, name STRING, city STRING, boss INT, tags ARRAY<STRING>, home ROW<zip INT, street STRING>)
WITH ('connector' = 'filesystem', 'path' = 'people.json', 'format' = 'json');

CREATE TABLE orders (id INT, person INT, total DECIMAL(6, 2), PRIMARY KEY (id) NOT ENFORCED)
WITH ('connector' = 'filesystem', 'path' = 'orders.json', 'format' = 'debezium-json');

CREATE TABLE clicks (person INT, page STRING, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE)
WITH ('connector' = 'filesystem', 'path' = 'clicks.json', 'format' = 'json');

CREATE TABLE prices (page STRING, price INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
WITH ('connector' = 'filesystem', 'path' = 'prices.json', 'format' = 'json');

CREATE TABLE stragglers (n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS TIMESTAMPADD(SECOND, -1, ts))
WITH ('connector' = 'filesystem', 'path' = 'stragglers.json', 'format' = 'json');
