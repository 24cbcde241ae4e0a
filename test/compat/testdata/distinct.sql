CREATE TABLE events (
  id BIGINT, ts AS TO_TIMESTAMP_LTZ(1767225600 + id, 0),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '119'
);

CREATE TABLE results (what STRING, n BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'json');

-- The later events bring 4,000 numbers again.
CREATE VIEW numbers AS SELECT id, tens, ones, 1000000000 + MOD(id, 80) * 100 + tens * 10 + ones AS n FROM events
CROSS JOIN UNNEST(ARRAY[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) AS a(tens)
CROSS JOIN UNNEST(ARRAY[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) AS b(ones);

-- The first set's blocks stay in their group, and the second's spill.
CREATE VIEW near AS SELECT COUNT(DISTINCT n) FROM numbers;
CREATE VIEW far AS SELECT COUNT(DISTINCT n * -9) FROM numbers;

INSERT INTO results
SELECT 'near', * FROM near UNION ALL SELECT 'far', * FROM far
UNION ALL SELECT 'some', n FROM numbers WHERE tens = 0 AND ones < 3;
