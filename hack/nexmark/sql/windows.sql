-- Each auction's number of bids and highest price in each window of 10 s.
CREATE VIEW answer AS
SELECT auction, COUNT(*) AS bids, MAX(price) AS highest
FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(`dateTime`), INTERVAL '10' SECOND))
GROUP BY auction, window_start, window_end;
