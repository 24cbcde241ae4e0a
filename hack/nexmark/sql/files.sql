CREATE TABLE archive (
  auction BIGINT, bidder BIGINT, price BIGINT, `dateTime` TIMESTAMP(3), extra STRING, dt STRING, hm STRING
) PARTITIONED BY (dt, hm) WITH ('connector' = 'filesystem', 'path' = '${folder}/archive', 'format' = 'csv');

INSERT INTO archive SELECT * FROM answer;
