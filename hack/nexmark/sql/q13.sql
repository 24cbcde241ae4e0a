-- Every bid, with a label from a small file. Flink cannot look rows up in a file, so the join goes by event time.
CREATE TABLE labels (
  id BIGINT, label STRING, since TIMESTAMP(3), WATERMARK FOR since AS since, PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'filesystem', 'path' = '${folder}/labels.csv', 'format' = 'csv');

CREATE VIEW answer AS
SELECT b.auction, b.bidder, b.price, b.`dateTime`, l.label
FROM (SELECT *, MOD(auction, 10000) AS label_id FROM bid) b
JOIN labels FOR SYSTEM_TIME AS OF b.`dateTime` l ON b.label_id = l.id;
