-- The mean winning bid of each category.
CREATE VIEW winning AS
SELECT a.category, MAX(b.price) AS price
FROM auction a JOIN bid b ON a.id = b.auction
WHERE b.`dateTime` BETWEEN a.`dateTime` AND a.expires
GROUP BY a.id, a.category;

CREATE VIEW answer AS
SELECT category, AVG(price) AS mean_price FROM winning GROUP BY category;
