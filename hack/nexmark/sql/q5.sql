-- The auctions with the most bids in each window of 10 s, which slides by 2 s.
CREATE VIEW counts AS
SELECT auction, COUNT(*) AS bids, window_start AS starts, window_end AS ends
FROM TABLE(HOP(TABLE bid, DESCRIPTOR(`dateTime`), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
GROUP BY auction, window_start, window_end;

CREATE VIEW answer AS
SELECT c.auction, c.bids
FROM counts c JOIN (SELECT MAX(bids) AS bids, starts, ends FROM counts GROUP BY starts, ends) most
ON c.starts = most.starts AND c.ends = most.ends AND c.bids >= most.bids;
