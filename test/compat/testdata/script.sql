CREATE TABLE events (
  id BIGINT, k AS MOD(id, 3), n AS MOD(id * 7, 11), ts AS TO_TIMESTAMP_LTZ(1767225600 + id + id / 20 * 9, 0),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '119'
);

CREATE TABLE results (what STRING, k BIGINT, n BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'json');

CREATE VIEW totals AS SELECT k, SUM(n) + COUNT(DISTINCT n) + LAST_VALUE(n) FROM events GROUP BY k;

CREATE VIEW growing AS SELECT k, SUM(n) FROM CUMULATE(TABLE events, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '3' MINUTE)
GROUP BY k, window_start, window_end;

CREATE VIEW visits AS SELECT id, CAST(TIMESTAMPDIFF(SECOND, window_start, window_end) AS BIGINT)
FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '6' SECOND);

CREATE VIEW moving AS SELECT id,
  SUM(n) OVER (PARTITION BY k ORDER BY ts ROWS 4 PRECEDING)
  + MAX(n) OVER (PARTITION BY k ORDER BY ts RANGE INTERVAL '20' SECOND PRECEDING)
  + LAG(n, 2) OVER (PARTITION BY k ORDER BY ts)
FROM events;

CREATE VIEW placed AS SELECT id, RANK() OVER (PARTITION BY k ORDER BY n) FROM events WHERE n > 8;

CREATE VIEW runs AS SELECT started, total FROM events MATCH_RECOGNIZE (
  PARTITION BY k ORDER BY ts MEASURES FIRST(A.id) AS started, SUM(A.n) AS total
  AFTER MATCH SKIP PAST LAST ROW PATTERN (A+ B) WITHIN INTERVAL '2' MINUTE DEFINE A AS n > 0, B AS n = 0
);

CREATE VIEW best AS SELECT k, id FROM events QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY n DESC) <= 2;

CREATE VIEW earliest AS SELECT n, id FROM events QUALIFY ROW_NUMBER() OVER (PARTITION BY n ORDER BY ts) = 1;

CREATE VIEW pairs AS SELECT a.id, b.id AS partner FROM events a LEFT JOIN events b ON a.id + 60 = b.id WHERE a.n = 1;

INSERT INTO results
SELECT 'totals', * FROM totals UNION ALL SELECT 'growing', * FROM growing UNION ALL SELECT 'visits', * FROM visits
UNION ALL SELECT 'moving', * FROM moving UNION ALL SELECT 'placed', * FROM placed UNION ALL SELECT 'runs', * FROM runs
UNION ALL SELECT 'best', * FROM best UNION ALL SELECT 'earliest', * FROM earliest UNION ALL SELECT 'pairs', * FROM pairs;
