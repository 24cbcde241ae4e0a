//go:build kafka

package kafka

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/weirstream/weir/internal/faults"
	"github.com/weirstream/weir/internal/framing"
	"github.com/weirstream/weir/internal/testenv"
)

const joiningJob = `
  checkpoint: {interval: 300ms}
  pipeline:
    sources:
      - {name: orders, kafka: {%[1]s, topics: [%[2]s]}, envelope: Debezium, primaryKey: [id]}
      - {name: customers, kafka: {%[1]s, topics: [%[3]s]}, envelope: Debezium, primaryKey: [id]}
    steps:
      - {name: both, from: [orders], join: {with: customers, key: [customer], withKey: [id]}}
      - {name: flat, map: {set: {name: customers.name}, keep: [id, cents, coupon, note, name]}}
    sinks:
      - {name: out, kafka: {%[1]s, topic: %[4]s}, primaryKey: [id]}`

type object = map[string]any

// A captured table writes its changes to a topic as Debezium does.
type captured struct {
	*cluster
	client   *kgo.Client
	registry *srfake.Registry
	topic    string
	rows     map[int64]object
}

func (c *captured) encode(subject, schema string, v any) []byte {
	id, _, err := c.registry.RegisterSchema(c.topic+subject, sr.Schema{Schema: schema})
	c.check(err)
	return testenv.Must(avro.MustParse(schema).AppendEncode(framing.Append(nil, id), v))(c)
}

// set changes a row, and deletes it if that is nil. The schema has the row's fields, which are text but for the numbers.
func (c *captured) set(id int64, row object) {
	event := object{"op": "u", "before": nil, "after": row}
	switch {
	case row == nil && c.rows[id] == nil:
		return
	case row == nil:
		row = c.rows[id]
		event = object{"op": "d", "before": row, "after": nil}
		delete(c.rows, id)
	default:
		row["id"], c.rows[id] = id, row
	}
	fields := ""
	for _, name := range slices.Sorted(maps.Keys(row)) {
		kind := "string"
		if _, isNumber := row[name].(int64); isNumber {
			kind = "long"
		}
		fields += fmt.Sprintf(`,{"name":%q,"type":["null",%q],"default":null}`, name, kind)
	}
	envelope := `{"type":"record","name":"Envelope","fields":[{"name":"before","type":["null",{"type":"record","name":"Value",
		"fields":[` + fields[1:] + `]}]},{"name":"after","type":["null","Value"]},{"name":"op","type":"string"}]}`
	key := c.encode("-key", `{"type":"record","name":"Key","fields":[{"name":"id","type":"long"}]}`, object{"id": id})
	values := [][]byte{c.encode("-value", envelope, event)}
	if event["op"] == "d" {
		values = append(values, nil)
	}
	for _, value := range values {
		record := &kgo.Record{Topic: c.topic, Partition: int32(id % partitions), Key: key, Value: value}
		c.check(c.client.ProduceSync(c.ctx(), record).FirstErr())
	}
}

// A follower keeps the last committed value of each key's bytes, as compaction does.
type follower struct {
	*cluster
	consumer *kgo.Client
	registry *sr.Client
	schemas  map[int]*avro.Schema
	rows     map[string]string
}

func (f *follower) poll(ctx context.Context) {
	for _, r := range f.consumer.PollFetches(ctx).Records() {
		if delete(f.rows, string(r.Key)); r.Value == nil {
			continue
		}
		key, row := f.decode(r.Key), f.decode(r.Value)
		f.rows[string(r.Key)] = fmt.Sprint(key["id"], []any{row["id"], row["cents"], row["coupon"], row["note"], row["name"]})
	}
}

func (f *follower) decode(message []byte) (v object) {
	id, data, err := framing.Cut(message)
	f.check(err)
	if f.schemas[id] == nil {
		f.schemas[id] = avro.MustParse(testenv.Must(f.registry.SchemaByID(f.ctx(), id))(f).Schema)
	}
	testenv.Must(f.schemas[id].Decode(data, &v))(f)
	return v
}

func TestDebeziumInAvroIsJoinedIntoACompactedTopic(t *testing.T) {
	c, registry, random := connect(t), srfake.New(), rand.New(rand.NewPCG(*seed, 0))
	defer registry.Close()
	orders := &captured{c, c.client(), registry, c.topic(partitions), map[int64]object{}}
	customers := &captured{c, orders.client, registry, c.topic(partitions), map[int64]object{}}
	out := c.topic(partitions, "cleanup.policy=compact")
	connection := fmt.Sprintf("brokers: [%q], format: Avro, registry: {url: %q}", c.brokers[0], registry.URL())
	j := c.job(fmt.Sprintf(joiningJob, connection, orders.topic, customers.topic, out))
	f := &follower{
		cluster: c, consumer: c.client(kgo.ConsumeTopics(out), kgo.FetchIsolationLevel(kgo.ReadCommitted())),
		registry: testenv.Must(sr.NewClient(sr.URLs(registry.URL())))(t), schemas: map[int]*avro.Schema{}, rows: map[string]string{},
	}
	change := func(optional []string) {
		for range 150 {
			order := object{"customer": random.Int64N(12), "cents": random.Int64N(1000)}
			for _, name := range optional {
				order[name] = fmt.Sprint(name, random.IntN(100))
			}
			orders.set(random.Int64N(200), []object{order, order, order, nil}[random.IntN(4)])
			customer := object{"name": fmt.Sprint("name", random.IntN(100))}
			if random.IntN(8) == 0 {
				customers.set(random.Int64N(12), []object{customer, customer, customer, nil}[random.IntN(4)])
			}
		}
	}

	// The orders gain a coupon and lose their note. In each phase the job is killed on one side of a commit.
	for phase, optional := range [][]string{{"note"}, {"note", "coupon"}, {"coupon"}} {
		run := func() *process {
			return j.start("run", "job.yaml", "--quiet", "--storage", "state", "--parallelism", strconv.Itoa(1+random.IntN(4)))
		}
		change(optional)
		j.write(string([]faults.Point{faults.AfterHead, faults.BeforeHead}[phase%2]), "kill")
		killed := run()
		if err := j.wait(killed); killed.ProcessState.ExitCode() != -1 {
			t.Fatalf("the job was not killed, but ended with %v", err)
		}
		weir := run()
		change(optional)
		var want []string
		for id, o := range orders.rows {
			if customer := customers.rows[o["customer"].(int64)]; customer != nil {
				want = append(want, fmt.Sprint(id, []any{id, o["cents"], o["coupon"], o["note"], customer["name"]}))
			}
		}
		slices.Sort(want)
		c.until("the topic is the join", func(ctx context.Context) error {
			f.poll(ctx)
			got := slices.Sorted(maps.Values(f.rows))
			return unless(len(want) > 0 && slices.Equal(got, want), "it has\n%q\nand not\n%q\n%s", got, want, j.log())
		})
		weir.end(syscall.SIGKILL)
	}
}
