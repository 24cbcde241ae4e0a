-- q11 without the times, which each language prints in its own way.
CREATE VIEW answer AS
SELECT bidder, COUNT(*) AS bids FROM bid GROUP BY bidder, SESSION(`dateTime`, INTERVAL '10' SECOND);
