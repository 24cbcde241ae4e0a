-- The bids on a few auctions.
CREATE VIEW answer AS
SELECT auction, price FROM bid WHERE MOD(auction, 123) = 0;
