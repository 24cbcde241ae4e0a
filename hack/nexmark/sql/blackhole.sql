CREATE TABLE discarded WITH ('connector' = 'blackhole') AS SELECT * FROM answer;
