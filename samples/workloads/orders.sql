-- A few seconds of inserts, an index, joins and sorts for sqlite3.
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, amount REAL, note TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400000)
INSERT INTO orders SELECT i, i * 7919 % 10007, i * 31 % 1000 / 10.0, printf('order %x', i * 2654435761 % 1000003) FROM n;
CREATE INDEX by_customer ON orders (customer);
SELECT count(*) FROM (SELECT customer, sum(amount) FROM orders GROUP BY customer ORDER BY 2);
SELECT count(*) FROM orders a JOIN orders b ON a.customer = b.customer AND b.amount > a.amount WHERE a.id % 10 = 0;
SELECT count(DISTINCT note) FROM orders WHERE note LIKE '%a%';
