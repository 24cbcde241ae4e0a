-- Every bid, with its price in euros.
CREATE VIEW answer AS
SELECT auction, bidder, 0.908 * price AS price, `dateTime`, extra FROM bid;
