-- The number of each bidder's bids in each 10 s by the clock.
CREATE VIEW arrivals AS SELECT bidder, PROCTIME() AS arrived FROM bid;

CREATE VIEW answer AS
SELECT bidder, COUNT(*) AS bids, window_start AS starts, window_end AS ends
FROM TABLE(TUMBLE(TABLE arrivals, DESCRIPTOR(arrived), INTERVAL '10' SECOND))
GROUP BY bidder, window_start, window_end;
