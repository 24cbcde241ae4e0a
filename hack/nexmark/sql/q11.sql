-- The number of bids in each bidder's sessions, with a gap of 10 s.
CREATE VIEW answer AS
SELECT bidder, COUNT(*) AS bids,
  SESSION_START(`dateTime`, INTERVAL '10' SECOND) AS starts, SESSION_END(`dateTime`, INTERVAL '10' SECOND) AS ends
FROM bid
GROUP BY bidder, SESSION(`dateTime`, INTERVAL '10' SECOND);
