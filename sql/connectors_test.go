package sql_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/sql"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/tabletest"
)

const topicOptions = `'topic' = 't', 'properties.bootstrap.servers' = '127.0.0.1:1'`

func TestOptionsAreAppliedWarnedOfOrRefused(t *testing.T) {
	const files = `'connector' = 'filesystem', 'path' = 'a', 'format' = 'json'`
	const topic = `'connector' = 'kafka', 'format' = 'json', ` + topicOptions
	for options, want := range map[string]string{
		files + `, 'sink.rolling-policy.check-interval' = '2 s'`: "",
		files + `, 'source.report-statistics' = 'ALL'`:           "has no effect",
		files + `, 'json.ignore-parse-error' = 'true'`:           "did you mean 'json.ignore-parse-errors'",
		files + `, 'csv.null-literal' = ''`:                      "no option 'csv.null-literal'",
		files + `, 'source.path.regex-pattern' = '.*'`:           "does not support the option 'source.path.regex-pattern'",
		files + `, 'source.monitor-interval' = 'soon'`:           "must be a duration",
		strings.Replace(files, "json", "orc", 1):                 "'orc', which Weir does not support",
		`'connector' = 'print'`:                                  "can only be written",
		`'connector' = 'datagen', 'fields.m.min' = '1'`:          "no option 'fields.m.min'",
		`'connector' = 'datagen', 'fields.n.max' = '9999999999'`: "whole number",
		`'connector' = 'upsert-kafka', ` + topicOptions:          "'value.format' must be set",
		topic: "needs 'properties.group.id'",
		topic + `, 'scan.startup.mode' = 'specific-offsets'`:         "'specific-offsets', which Weir does not support",
		topic + `, 'properties.group.id' = 'g', 'properties.x' = ''`: "has no effect",
	} {
		script, err := sql.Compile("", "CREATE TABLE t (n INT) WITH ("+options+"); SELECT n FROM t; SELECT n FROM t", sql.Options{})
		said := fmt.Sprint(err)
		if err == nil {
			said = strings.Join(script.Warnings, "\n")
		}
		if said != want && (want == "" || strings.Count(said, want) != 1) {
			t.Errorf("%s gives %q, want %q once", options, said, want)
		}
	}
}

func TestUpsertKafkaDeletesByItsMessagesKeys(t *testing.T) {
	p := testenv.Must(sql.Compile("", `
CREATE TABLE t (k_id INT, name STRING, sent TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', headers MAP<STRING, BYTES> METADATA,
  at_offset INT METADATA FROM 'offset' VIRTUAL, PRIMARY KEY (k_id) NOT ENFORCED)
WITH ('connector' = 'upsert-kafka', 'key.format' = 'json', 'key.fields-prefix' = 'k_', 'value.format' = 'csv',
  'value.fields-include' = 'EXCEPT_KEY', `+topicOptions+`);
SELECT * FROM t; INSERT INTO t SELECT k_id, name, sent, headers FROM t`, sql.Options{}))(t).Job.Plan
	added := kafka.Record{
		Key: []byte(`{"id":1}`), Value: []byte("Ada"), Timestamp: time.UnixMilli(1500).UTC(),
		Headers: []kafka.Header{{Key: "h", Value: []byte("v")}},
	}
	h, read := tabletest.New(t, p), added
	read.Topic, read.Offset = "t", 7
	h.PushMessage("t", read)
	h.PushMessage("t", kafka.Record{Topic: "t", Offset: 8, Key: []byte(`{ "id": 1 }`)})
	const fields = `"k_id":1,"name":"Ada","sent":"1970-01-01 00:00:01.5Z","headers":{"h":"dg=="},"at_offset":7}`
	if got, want := h.Take("result.sink"), []string{`{"_op":"+I",` + fields, `{"_op":"-D",` + fields}; !reflect.DeepEqual(got, want) {
		t.Errorf("the table changes by %q, want %q", got, want)
	}

	output := p.Nodes[len(p.Nodes)-1].Op.(*plan.Sink).Connector.(*plan.KafkaOutput)
	record := new(row.Builder).Of([]string{"k_id", "name", "sent", "headers"}, []row.Value{
		row.OfInt(1), row.OfString("Ada"), row.OfInstant(added.Timestamp), row.OfMap([]row.Value{row.OfString("h"), row.OfBytes("v")}),
	})
	tombstone := added
	tombstone.Value = nil
	for change, want := range map[row.Change]kafka.Record{row.UpdateAfter: added, row.Delete: tombstone} {
		if got := testenv.Must(output.Message(record, change))(t); !reflect.DeepEqual(got, want) {
			t.Errorf("%v is written as %+v, want %+v", change, got, want)
		}
	}
}

func TestASinkKeyedLikeItsAggregateLetsAColumnBeAdded(t *testing.T) {
	planOf := func(column, value string) *plan.Plan {
		return testenv.Must(sql.Compile("", `
CREATE TABLE orders (shop STRING, cents INT) WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'json');
CREATE TABLE shops (shop STRING, orders BIGINT`+column+`, PRIMARY KEY (shop) NOT ENFORCED)
WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'json');
CREATE VIEW totals AS SELECT shop, COUNT(*)`+value+` FROM orders GROUP BY shop;
INSERT INTO shops SELECT * FROM totals`, sql.Options{}))(t).Job.Plan
	}
	before := tabletest.New(t, planOf("", ""))
	before.Push("orders", `{"shop":"a","cents":1}`)
	after := testenv.Must(tabletest.Restore(t, before.Snapshot(), planOf(", cents INT", ", SUM(cents)")))(t)
	after.Push("orders", `{"shop":"a","cents":5}`)
	after.Snapshot()
	if got, want := after.Take("shops.sink"), `{"_op":"+U","shop":"a","orders":2,"cents":5}`; len(got) != 1 || got[0] != want {
		t.Errorf("the edited job writes %q, want %s", got, want)
	}
}
