-- The mean winning bid of each seller's last ten auctions.
CREATE VIEW winning AS
SELECT id, seller, expires, price FROM (
  SELECT a.id, a.seller, a.expires, b.price, ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.price DESC) AS place
  FROM auction a JOIN bid b ON a.id = b.auction
  WHERE b.`dateTime` BETWEEN a.`dateTime` AND a.expires
) WHERE place = 1;

CREATE VIEW answer AS
SELECT seller, AVG(price) OVER (PARTITION BY seller ORDER BY expires, id ROWS 9 PRECEDING) AS mean_price
FROM winning;
