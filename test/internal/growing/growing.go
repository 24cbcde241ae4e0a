// Package growing is a script that is edited while it runs, with its input and what it must write.
//
// Its variables are the folders input, shops and large.
package growing

import "strings"

// Before counts each shop's orders.
const Before = `
CREATE TABLE orders (shop STRING, cents BIGINT)
WITH ('connector' = 'filesystem', 'path' = '${input}', 'format' = 'json', 'source.monitor-interval' = '200 ms');

CREATE TABLE shops (shop STRING, orders BIGINT, PRIMARY KEY (shop) NOT ENFORCED)
WITH ('connector' = 'filesystem', 'path' = '${shops}', 'format' = 'json');

CREATE VIEW totals AS SELECT shop, COUNT(*) AS orders FROM orders GROUP BY shop;

INSERT INTO shops SELECT * FROM totals;
`

// After has one more column, aggregate, filter and INSERT.
var After = strings.NewReplacer(
	"cents BIGINT)", "cents BIGINT, test BOOLEAN)",
	"orders BIGINT,", "orders BIGINT, cents BIGINT,",
	"AS orders FROM orders", "AS orders, SUM(cents) AS cents FROM orders WHERE test IS NOT TRUE",
).Replace(Before) + `
CREATE TABLE large_orders (shop STRING, cents BIGINT) WITH ('connector' = 'filesystem', 'path' = '${large}', 'format' = 'json');

INSERT INTO large_orders SELECT shop, cents FROM orders WHERE cents >= 100;
`

// The input before the edit, and that after it.
const (
	FirstInput = `{"shop":"Berlin","cents":10}
{"shop":"Berlin","cents":200}
{"shop":"Lagos","cents":30}
`
	SecondInput = `{"shop":"Berlin","cents":1000,"test":true}
{"shop":"Berlin","cents":5}
{"shop":"Lagos","cents":300}
`
)

// The lines that must be in shops after each input, and all those of large. The counts go on from the old state,
// while the sums and the new INSERT start with the second input.
var (
	FirstShops  = []string{`{"_op":"+U","shop":"Berlin","orders":2}`, `{"_op":"+U","shop":"Lagos","orders":1}`}
	SecondShops = []string{
		`{"_op":"+U","shop":"Berlin","orders":3,"cents":5}`, `{"_op":"+U","shop":"Lagos","orders":2,"cents":300}`,
	}
	Large = []string{`{"shop":"Berlin","cents":1000}`, `{"shop":"Lagos","cents":300}`}
)

// HasAll reports whether each wanted line is among the lines.
func HasAll(lines, wanted []string) bool {
	text := strings.Join(lines, "\n")
	for _, line := range wanted {
		if !strings.Contains(text, line) {
			return false
		}
	}
	return true
}
