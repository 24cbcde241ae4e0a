SELECT * FROM answer;
