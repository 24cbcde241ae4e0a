INSERT INTO results SELECT place, auction, SUM(price) OVER (PARTITION BY auction ORDER BY arrived ROWS UNBOUNDED PRECEDING)
FROM bid;
