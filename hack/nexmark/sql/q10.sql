-- Every bid, for a folder of each day and minute. Its sink is in files.sql.
CREATE VIEW answer AS
SELECT auction, bidder, price, `dateTime`, extra,
  DATE_FORMAT(`dateTime`, 'yyyy-MM-dd') AS dt, DATE_FORMAT(`dateTime`, 'HH-mm') AS hm
FROM bid;
