-- People who opened an auction in the window of 10 s in which they joined.
CREATE VIEW newcomers AS
SELECT id, name, window_start AS starts, window_end AS ends
FROM TABLE(TUMBLE(TABLE person, DESCRIPTOR(`dateTime`), INTERVAL '10' SECOND))
GROUP BY id, name, window_start, window_end;

CREATE VIEW sellers AS
SELECT seller, window_start AS starts, window_end AS ends
FROM TABLE(TUMBLE(TABLE auction, DESCRIPTOR(`dateTime`), INTERVAL '10' SECOND))
GROUP BY seller, window_start, window_end;

CREATE VIEW answer AS
SELECT n.id, n.name, n.starts
FROM newcomers n JOIN sellers s ON n.id = s.seller AND n.starts = s.starts AND n.ends = s.ends;
