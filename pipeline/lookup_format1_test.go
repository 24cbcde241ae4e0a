package pipeline

import (
	"testing"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/tabletest"
)

// lookupOfFormat1 stores a table as format 1 did. Each record is a message key, and the row's key and JSON.
func lookupOfFormat1(job *stream.Job) {
	type tableRow struct {
		Object  row.Value `cbor:"row"`
		Message string    `cbor:"message,omitempty"`
	}
	in := stream.Read(job, "in", stream.FromSlice([]int{}))
	table := stream.Read(job, "table", stream.FromSlice([][3]string{}))
	stream.ProcessBroadcast(in, table, "l", func(s *stream.Setup) (stream.Func[int, int], func([3]string) error) {
		rows, messages := stream.BroadcastMap[row.Key, tableRow](s, "table"), stream.BroadcastMap[string, row.Key](s, "messages")
		return func(*stream.Context[int], int) error { return nil }, func(r [3]string) error {
			object, err := row.ParseJSON(r[2])
			rows.Set(row.Key(r[1]), tableRow{object, `plans "` + r[0] + `"`})
			messages.Set(`plans "`+r[0]+`"`, row.Key(r[1]))
			return err
		}
	}, stream.Fingerprint("lookup by [k]"))
}

func TestALookupOfFormat1FollowsLaterMessages(t *testing.T) {
	old := streamtest.New(t, lookupOfFormat1)
	streamtest.Push(old, "table", [3]string{"a", "1", `{"v":"deleted"}`}, [3]string{"b", "2", `{"v":"moved"}`},
		[3]string{"c", "3", `{"v":"replaced"}`}, [3]string{"d", "1.2345678901234567", `{"v":"kept"}`})
	h := testenv.Must(tabletest.Restore(t, old.Snapshot(), planOf(t, `
sources: [{name: in, file: {path: a}}, {name: table, kafka: {brokers: ["127.0.0.1:1"], topics: [plans]}}]
steps: [{name: l, lookup: {with: table, key: [k]}}, {name: m, map: {set: {v: table.v}}}, {name: n, map: {drop: [table]}}]
sinks: [{name: out, stdout: {}}]`)))(t)
	h.Rescale(3)
	for _, message := range []kafka.Record{
		{Key: []byte("a")},
		{Key: []byte("b"), Value: []byte(`{"k":5,"v":"arrived"}`)},
		{Key: []byte("other"), Value: []byte(`{"k":3,"v":"newer"}`)},
		{Key: []byte("other")},
	} {
		message.Topic = "plans"
		h.PushMessage("table", message)
	}
	h.Rescale(2)
	h.Push("in", `{"k":1}`, `{"k":2}`, `{"k":3}`, `{"k":5}`, `{"k":1.234567890123456789}`)
	wantNext(t, h, `{"k":1,"v":null}`, `{"k":2,"v":null}`, `{"k":3,"v":null}`, `{"k":5,"v":"arrived"}`,
		`{"k":1.234567890123456789,"v":"kept"}`)
}
