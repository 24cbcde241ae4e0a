INSERT INTO results SELECT place, auction, 0.908 * price FROM bid;
