-- Every bid: the cost of reading alone.
CREATE VIEW answer AS
SELECT auction, bidder, price, `dateTime`, extra FROM bid;
