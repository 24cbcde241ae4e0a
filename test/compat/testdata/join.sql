CREATE TABLE events (
  id BIGINT, k AS MOD(id, 30), ts AS TO_TIMESTAMP_LTZ(1767225600 + id, 0),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '119'
);

CREATE TABLE results (id BIGINT, partner BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'json');

INSERT INTO results SELECT a.id, b.id FROM events a JOIN events b ON a.k = b.k;
