-- Each auction's bids and prices of each day.
CREATE VIEW answer AS
SELECT auction, DATE_FORMAT(`dateTime`, 'yyyy-MM-dd') AS dt,
  COUNT(*) AS bids,
  COUNT(*) FILTER (WHERE price < 10000) AS low_bids,
  COUNT(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bids,
  COUNT(*) FILTER (WHERE price >= 1000000) AS high_bids,
  MIN(price) AS least_price, MAX(price) AS most_price, AVG(price) AS mean_price, SUM(price) AS total_price
FROM bid
GROUP BY auction, DATE_FORMAT(`dateTime`, 'yyyy-MM-dd');
