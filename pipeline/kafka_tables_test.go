package pipeline

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

// sent is a message for the topic "in". It has no key if that is empty, and is a tombstone if its value is.
type sent struct {
	partition  int32
	second     int64
	key, value string
}

// throughKafka runs a pipeline from the topic "in" to the topic "out", and returns that one's messages as "key value".
func throughKafka(t *testing.T, pipeline string, input []sent, want int) (output []string) {
	t.Chdir(t.TempDir())
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cluster := testenv.Must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "in"), kfake.SeedTopics(1, "out")))(t)
	defer cluster.Close()
	client := testenv.Must(kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ConsumeTopics("out"), kgo.FetchIsolationLevel(kgo.ReadCommitted())))(t)
	defer client.Close()
	bytesOf := func(text string) []byte { return append([]byte(nil), text...) }
	for _, m := range input {
		record := &kgo.Record{Topic: "in", Partition: m.partition, Key: bytesOf(m.key), Value: bytesOf(m.value)}
		record.Timestamp = time.Unix(1_700_000_000+m.second, 0)
		testenv.Check(t, client.ProduceSync(ctx, record).FirstErr())
	}
	spec := specOf(t, strings.NewReplacer(
		"IN", fmt.Sprintf("brokers: [%q], topics: [in], stopAt: Latest", cluster.ListenAddrs()[0]),
		"OUT", fmt.Sprintf("brokers: [%q], topic: out", cluster.ListenAddrs()[0])).Replace(pipeline))
	testenv.Check(t, stream.Run(ctx, define(t, spec), stream.Parallelism(3), stream.CheckpointInterval(10*time.Minute)))
	for len(output) < want && ctx.Err() == nil {
		client.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
			if r.Value == nil {
				r.Value = []byte("tombstone")
			}
			output = append(output, fmt.Sprintf("%s %s", r.Key, r.Value))
		})
	}
	return output
}

func TestKafkaTables(t *testing.T) {
	const copyTable = `
sources: [{name: in, kafka: {IN}, primaryKey: [id]%s}]
sinks: [{name: out, kafka: {OUT}, primaryKey: [id]}]`
	oneDeleted := []sent{{0, 0, "1", `{"id":1}`}, {0, 0, "1", ""}, {0, 0, "2", `{"id":2}`}}
	for name, tc := range map[string]struct {
		pipeline string
		input    []sent
		want     []string
	}{
		"a tombstone finds its row under any message key": {
			fmt.Sprintf(copyTable, ""),
			[]sent{
				{0, 0, "1", `{"id":1}`}, {0, 0, `{"id":2}`, `{"id":2.0}`}, {0, 0, "c", `{"id":"c"}`}, {0, 0, "4", `{"id":"4"}`},
				{0, 0, "\xff", `{"id":5}`}, {0, 0, "7", `{"id":6}`}, {0, 0, "", `{"id":7}`},
				{0, 1, "1", ""}, {0, 1, `{"id":2}`, ""}, {0, 1, "c", ""}, {0, 1, "4", ""},
				{0, 1, "\xff", ""}, {0, 1, "7", ""}, {0, 1, "7", ""},
			},
			[]string{
				`{"id":1} tombstone`, `{"id":2} tombstone`, `{"id":"c"} tombstone`, `{"id":"4"} tombstone`,
				`{"id":5} tombstone`, `{"id":6} tombstone`, `{"id":7} {"id":7}`,
			},
		},
		"offsets decide within a partition, and timestamps across them": {
			fmt.Sprintf(copyTable, ""),
			[]sent{
				{0, 9, "1", `{"id":1,"v":"first"}`}, {0, 1, "1", `{"id":1,"v":"last"}`},
				{0, 5, "2", `{"id":2,"v":"last"}`}, {1, 4, "2", `{"id":2,"v":"first"}`},
				{0, 5, "3", ""}, {1, 6, "3", `{"id":3,"v":"last"}`},
			},
			[]string{`{"id":1} {"id":1,"v":"last"}`, `{"id":2} {"id":2,"v":"last"}`, `{"id":3} {"id":3,"v":"last"}`},
		},
		"a Debezium delete without before goes by the message key": {
			fmt.Sprintf(copyTable, ", envelope: Debezium"),
			[]sent{
				{0, 0, `{"schema":{},"payload":{"id":1}}`, `{"schema":{},"payload":{"op":"c","after":{"id":1}}}`},
				{0, 0, `{"id":2}`, `{"op":"c","after":{"id":2}}`},
				{0, 1, `{"schema":{},"payload":{"id":1}}`, `{"schema":{},"payload":{"op":"d","before":null}}`},
				{0, 1, `{"id":2}`, `{"op":"d","before":{"id":2}}`}, {0, 1, `{"id":2}`, ""},
				{0, 2, `{"id":2}`, `{"op":"c","after":{"id":2,"v":"again"}}`},
			},
			[]string{`{"id":1} tombstone`, `{"id":2} {"id":2,"v":"again"}`},
		},
		"a sink with a key of its own": {`
sources: [{name: in, kafka: {IN}, primaryKey: [id]}]
sinks: [{name: out, kafka: {OUT, key: '"row-" + string(id)', delivery: AtLeastOnce}, primaryKey: [id]}]`,
			oneDeleted, []string{"row-1 tombstone", `row-2 {"id":2}`},
		},
		"tombstones are skipped": {`
sources: [{name: in, kafka: {IN, tombstones: Skip, metadata: {k: key}}}]
sinks: [{name: out, kafka: {OUT}}]`,
			oneDeleted, []string{` {"id":1,"k":"1"}`, ` {"id":2,"k":"2"}`},
		},
		"tombstones are kept and written": {`
sources: [{name: in, kafka: {IN, tombstones: Keep, metadata: {k: key, gone: tombstone}}}]
sinks: [{name: out, kafka: {OUT, key: k, value: 'gone ? nil : {"z": id, "a": k}'}}]`,
			oneDeleted, []string{`1 {"z":1,"a":"1"}`, "1 tombstone", `2 {"z":2,"a":"2"}`},
		},
		"a rejected tombstone has its key": {`
sources: [{name: in, kafka: {IN}}]
sinks: [{name: out, from: [in.errors], kafka: {OUT, value: 'split(error, ";")[0]'}}]`,
			oneDeleted, []string{` the message is a tombstone for the key "1"`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			sameLines(t, "the topic", throughKafka(t, tc.pipeline, tc.input, len(tc.want)), tc.want)
		})
	}
}
