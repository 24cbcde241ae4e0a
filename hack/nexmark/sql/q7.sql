-- The highest bids of each window of 10 s.
CREATE VIEW highest AS
SELECT MAX(price) AS price, window_end AS ends
FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(`dateTime`), INTERVAL '10' SECOND))
GROUP BY window_start, window_end;

CREATE VIEW answer AS
SELECT b.auction, b.price, b.bidder, b.`dateTime`, b.extra
FROM bid b JOIN highest h ON b.price = h.price
WHERE b.`dateTime` BETWEEN h.ends - INTERVAL '10' SECOND AND h.ends;
