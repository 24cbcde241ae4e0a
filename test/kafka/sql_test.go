//go:build kafka

package kafka

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestScriptsCarryChangesThroughTopics(t *testing.T) {
	c := connect(t)
	events, totals, report := c.topic(1), c.topic(2), c.topic(1)
	c.produce(c.client(), events,
		`{"op":"c","after":{"id":1,"shop":"a","total":1.50}}`,
		`{"op":"c","after":{"id":2,"shop":"b","total":2}}`,
		`{"op":"c","after":{"id":3,"shop":"a","total":4}}`,
		`{"op":"u","before":{"id":2,"shop":"b","total":2},"after":{"id":2,"shop":"c","total":8}}`,
		`{"op":"d","before":{"id":3,"shop":"a","total":4}}`)
	on := func(topic string) string {
		return fmt.Sprintf(`'topic' = '%s', 'properties.bootstrap.servers' = '%s', 'scan.bounded.mode' = 'latest-offset'`,
			topic, strings.Join(c.brokers, ","))
	}
	tables := fmt.Sprintf(`
		CREATE TABLE orders (id INT, shop STRING, total DECIMAL(6, 2), PRIMARY KEY (id) NOT ENFORCED)
		WITH ('connector' = 'kafka', 'format' = 'debezium-json', 'scan.startup.mode' = 'earliest-offset', %s);
		CREATE TABLE totals (shop STRING, total DECIMAL(8, 2), PRIMARY KEY (shop) NOT ENFORCED)
		WITH ('connector' = 'upsert-kafka', 'key.format' = 'json', 'value.format' = 'json',
		      'sink.delivery-guarantee' = 'exactly-once', %s);
		CREATE TABLE report (shop STRING, total DECIMAL(8, 2))
		WITH ('connector' = 'kafka', 'format' = 'csv', 'scan.startup.mode' = 'earliest-offset', %s);`,
		on(events), on(totals), on(report))
	j := c.job("")
	run := func(statement string) {
		j.write("job.sql", tables+statement)
		c.check(j.run("run", "job.sql", "--parallelism=2", "--quiet"))
	}
	run("INSERT INTO totals SELECT shop, SUM(total) FROM orders GROUP BY shop")
	c.settle(totals)
	run("SELECT COUNT(*) AS shops, SUM(total) AS total FROM totals")
	if !strings.Contains(j.log(), `"shops":2,"total":9.5`) {
		t.Errorf("upsert-kafka does not read back what it wrote:\n%s", j.log())
	}

	run("INSERT INTO report VALUES ('a', 1.5), ('b', NULL)")
	c.want(c.committed(report), "a,1.5", "b,")
	run("SELECT shop FROM report WHERE total IS NULL")
	if !slices.Contains(strings.Split(j.log(), "\n"), `{"shop":"b"}`) {
		t.Errorf("kafka does not read back what it wrote:\n%s", j.log())
	}
}
