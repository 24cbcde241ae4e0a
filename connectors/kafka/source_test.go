package kafka_test

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

func TestRecordsFromAnotherClientReachTheDecoderWhole(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 2)
	c.kcat("a:{\"N\":9007199254740993}\nb:\nc:oops\n", "-P", "-t", "in", "-p", "1", "-K:", "-Z", "-H", "h=1", "-H", "h=2", "-z", "zstd")
	cfg := kafka.SourceConfig{Brokers: c.ListenAddrs(), Topics: []string{"in"}, StopAt: kafka.Latest}
	got, _, err := streamtest.ReadAll(c.ctx, kafka.SourceWith(cfg, func(r kafka.Record, at connectors.Origin) (string, error) {
		return fmt.Sprintf("%v: %s/%d/%d %s %t %s %t", at, r.Topic, r.Partition, r.Offset, r.Key, r.Value == nil, r.Headers, r.Timestamp.Year() > 2000), nil
	}))
	c.check(err)
	c.want(got,
		"topic in partition 1 offset 0: in/1/0 a false [{h 1} {h 2}] true",
		"topic in partition 1 offset 1: in/1/1 b true [{h 1} {h 2}] true",
		"topic in partition 1 offset 2: in/1/2 c false [{h 1} {h 2}] true")

	values, bad, err := streamtest.ReadAll(c.ctx, kafka.Source[struct{ N int64 }](cfg))
	if err != nil || len(values) != 1 || values[0].N != 9007199254740993 || len(bad) != 2 ||
		!strings.Contains(bad[0].Error, "tombstone") || bad[1].Origin != "topic in partition 1 offset 2" || string(bad[1].Data) != "oops" {
		t.Errorf("as JSON: %v, %+v, %v", values, bad, err)
	}
}

func TestStartAndStopPositions(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 2)
	client, noon := c.client(), time.Now().Add(-time.Hour).Truncate(time.Second)
	for i, v := range []string{"a", "b", "c", "d"} {
		c.check(client.ProduceSync(c.ctx, &kgo.Record{Value: []byte(v), Timestamp: noon.Add(time.Duration(i) * time.Minute)}).FirstErr())
	}
	c.want(c.readAll(kafka.SourceConfig{}), "a", "b", "c", "d")
	c.want(c.readAll(kafka.SourceConfig{StartFrom: kafka.Latest}))
	c.want(c.readAll(kafka.SourceConfig{StartFrom: kafka.At(noon.Add(1)), StopAt: kafka.At(noon.Add(3 * time.Minute))}), "b", "c")
	c.want(c.readAll(kafka.SourceConfig{StartFrom: kafka.At(noon.Add(time.Minute * 9)), StopAt: kafka.Latest}))

	committed := kafka.SourceConfig{Group: "g", StartFrom: kafka.Committed}
	orLatest := kafka.SourceConfig{Group: "g", StartFrom: kafka.CommittedOrLatest}
	c.want(c.readAll(orLatest))
	source := c.source(committed)
	splits := c.discover(source)
	r := c.open(source, splits[0])
	chunk := testenv.Must(streamtest.Read(c.ctx, r, 1))(t)
	for chunk.Values == nil {
		chunk = testenv.Must(streamtest.Read(c.ctx, r, 1))(t)
	}
	if splits[0].Position = chunk.Position; chunk.Backlog != 3 || chunk.CaughtUp {
		t.Errorf("after one record: %+v", chunk)
	}
	c.check(source.(stream.SplitAcknowledger).Acknowledge(c.ctx, splits))
	c.want(c.readAll(committed), "b", "c", "d")
	c.want(c.readAll(orLatest), "b", "c", "d")
	c.want(c.kcat("", "-C", "-e", "-t", "in", "-p", "0", "-o", "stored", "-X", "group.id=g"), "b", "c", "d")
	// The first reader is still open, with the rest of the partition fetched.
	c.want(testenv.Must(c.drain(c.open(source, splits[0])))(t), "b", "c", "d")

	bounded := c.source(kafka.SourceConfig{StopAt: kafka.Latest})
	splits = c.discover(bounded)
	c.produce(client, 0, "after the listing")
	c.want(testenv.Must(c.drain(c.open(bounded, splits[0])))(t), "a", "b", "c", "d")
	c.want(testenv.Must(c.drain(c.open(c.source(kafka.SourceConfig{}), splits[0])))(t), "a", "b", "c", "d", "after the listing")
	c.want(testenv.Must(c.drain(c.open(c.source(kafka.SourceConfig{StopAt: kafka.At(noon.Add(1))}), splits[0])))(t), "a")

	_, err := c.source(kafka.SourceConfig{StopAt: kafka.At(time.Now().Add(time.Hour))}).Discover(c.ctx, stream.Discovery{First: true})
	testenv.WantError(c, err, "is in the future")
}

func TestANewPartitionIsReadFromItsBeginning(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	source := c.source(kafka.SourceConfig{StartFrom: kafka.Latest})
	old := c.discover(source)[0]
	c.open(source, old)
	testenv.Must(kadm.NewClient(c.client()).CreatePartitions(c.ctx, 1, "in"))(t)
	c.produce(c.client(), 1, "early")
	listing := testenv.Must(source.Discover(c.ctx, stream.Discovery{Known: func(name string) bool { return name == old.Name }}))(t)
	if len(listing.Splits) != 1 || !listing.Endless || listing.Again == 0 {
		t.Fatalf("got %+v", listing)
	}
	c.want(testenv.Must(c.drain(c.open(source, listing.Splits[0])))(t), "early")
}

func TestAPatternMatchesWholeNamesAndFindsNewTopics(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.check(c.CreateTopic("bin", 1, nil))
	source := c.source(kafka.SourceConfig{TopicPattern: "in|in-[0-9]", StartFrom: kafka.Latest})
	old := c.discover(source)
	c.check(c.CreateTopic("in-2", 1, nil))
	c.check(c.client().ProduceSync(c.ctx, &kgo.Record{Topic: "in-2", Value: []byte("early")}).FirstErr())
	known := func(name string) bool { return name == "in/00000" }
	found := testenv.Must(source.Discover(c.ctx, stream.Discovery{Known: known}))(t).Splits
	if len(old) != 1 || len(found) != 1 {
		t.Fatalf("found %v, and then %v", old, found)
	}
	c.want(testenv.Must(c.drain(c.open(source, found[0])))(t), "early")

	nothing := c.source(kafka.SourceConfig{TopicPattern: "i", StopAt: kafka.Latest})
	_, err := nothing.Discover(c.ctx, stream.Discovery{First: true})
	testenv.WantError(c, err, "must match the whole name")
	_, err = nothing.Open(c.ctx, old[0])
	testenv.WantError(c, err, "which topicPattern does not match")
}

func TestAPartitionMayEndInMarkersOrAbortedRecords(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	client := c.client(kgo.TransactionalID("upstream"))
	for _, value := range []string{"kept", "aborted"} {
		c.check(client.BeginTransaction())
		c.produce(client, 0, value)
		c.check(client.EndTransaction(c.ctx, value == "kept"))
	}
	c.check(client.BeginTransaction())
	c.produce(client, 0, "open")
	c.want(c.readAll(kafka.SourceConfig{}), "kept")
	c.want(c.readAll(kafka.SourceConfig{StopAt: kafka.Latest}), "kept")
	c.want(c.readAll(kafka.SourceConfig{StopAt: kafka.Latest, ReadUncommitted: true}), "kept", "aborted", "open")
}

func TestAPartitionMayEndInACompactedGap(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.check(c.DeleteTopic("in"))
	c.check(c.CreateTopic("in", 1, map[string]string{"cleanup.policy": "compact"}))
	client := c.client()
	write := func(key, value string) {
		c.check(client.ProduceSync(c.ctx, &kgo.Record{Key: []byte(key), Value: []byte(value)}).FirstErr())
	}
	write("a", "kept")
	write("b", "replaced")
	source := c.source(kafka.SourceConfig{StopAt: kafka.Latest})
	split := c.discover(source)[0]
	write("b", "later")
	write("c", "last")
	c.Compact()
	c.want(testenv.Must(c.drain(c.open(source, split)))(t), "kept")
}

func TestOffsetsThatNoLongerExistAreLoud(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.produce(c.client(), 0, "a", "b", "c")
	source := c.source(kafka.SourceConfig{})
	split := c.discover(source)[0]
	c.check(c.DeleteRecords("in", 0, 2))
	_, err := c.drain(c.open(source, split))
	testenv.WantError(c, err, "topic in partition 0: offsets 0 to 1 were deleted")
	c.want(testenv.Must(c.drain(c.open(c.source(kafka.SourceConfig{SkipDeleted: true}), split)))(t), "c")

	ahead := stream.Split{Position: []byte(`{"topic":"in","partition":0,"offset":7,"end":9}`)}
	_, err = c.drain(c.open(c.source(kafka.SourceConfig{SkipDeleted: true}), ahead))
	testenv.WantError(c, err, "ends before offset 7")

	c.check(c.DeleteTopic("in"))
	_, err = c.source(kafka.SourceConfig{}).Discover(c.ctx, stream.Discovery{First: true})
	testenv.WantError(c, err, "topic in does not exist")
	c.check(c.CreateTopic("in", 1, nil))
	_, err = c.source(kafka.SourceConfig{}).Open(c.ctx, split)
	testenv.WantError(c, err, "a new one of that name")
}

func TestAStalledReaderHoldsBackOnlyItsOwnPartition(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 2)
	values := numbered(strings.Repeat("x", 20_000), 1000)
	for partition := range int32(2) {
		c.produce(c.client(), partition, values...)
	}
	var fetched atomic.Int64
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Count: -1, When: func(req kmsg.Request) bool {
		for _, topic := range req.(*kmsg.FetchRequest).Topics {
			for _, p := range topic.Partitions {
				if p.Partition == 0 {
					fetched.Store(p.FetchOffset)
				}
			}
		}
		return false
	}})
	source := c.source(kafka.SourceConfig{})
	splits := c.discover(source)
	stalled, busy := c.open(source, splits[0]), c.open(source, splits[1])
	c.eventually("the stalled partition has been fetched from", func() bool { return fetched.Load() > 0 })
	if got := testenv.Must(c.drain(busy))(t); !slices.Equal(got, values) || fetched.Load() > 400 {
		t.Errorf("read %d records of 1000, while %d were fetched for nobody", len(got), fetched.Load())
	}
	c.ShufflePartitionLeaders()
	if got := testenv.Must(c.drain(stalled))(t); !slices.Equal(got, values) {
		t.Errorf("the stalled reader then got %d records, want 1000 in order", len(got))
	}
}

func TestMistakesAreRefusedWithoutIO(t *testing.T) {
	brokers, topics := []string{"kafka:9092"}, []string{"t"}
	for want, connector := range map[string]any{
		"brokers is empty":     kafka.Source[int](kafka.SourceConfig{Topics: topics}),
		"not of the form":      kafka.Source[int](kafka.SourceConfig{Brokers: []string{"a:1,b:2"}, Topics: topics}),
		"topics is empty":      kafka.Source[int](kafka.SourceConfig{Brokers: brokers}),
		"are both set":         kafka.Source[int](kafka.SourceConfig{Brokers: brokers, Topics: topics, TopicPattern: "t"}),
		"not a regular expr":   kafka.Source[int](kafka.SourceConfig{Brokers: brokers, TopicPattern: "*.orders"}),
		"needs OAuth":          kafka.Sink[int](kafka.SinkConfig{Brokers: brokers, Topic: "t", SASL: &kafka.SASL{Mechanism: "OAUTHBEARER"}}),
		"needs a group":        kafka.Source[int](kafka.SourceConfig{Brokers: brokers, Topics: topics, StartFrom: kafka.Committed}),
		`startFrom is "first"`: kafka.Source[int](kafka.SourceConfig{Brokers: brokers, Topics: topics, StartFrom: "first"}),
		"nothing would be":     kafka.Source[int](kafka.SourceConfig{Brokers: brokers, Topics: topics, StartFrom: kafka.Latest, StopAt: kafka.Latest}),
		"not a topic's name":   kafka.Sink[int](kafka.SinkConfig{Brokers: brokers, Topic: "a b"}),
		`mechanism is "NTLM"`:  kafka.Sink[int](kafka.SinkConfig{Brokers: brokers, Topic: "t", SASL: &kafka.SASL{Mechanism: "NTLM"}}),
		`delivery is "Once"`:   kafka.Sink[int](kafka.SinkConfig{Brokers: brokers, Topic: "t", Delivery: "Once"}),
		"uses no transactions": kafka.Sink[int](kafka.SinkConfig{Brokers: brokers, Topic: "t", Delivery: kafka.AtLeastOnce, TransactionTimeout: time.Minute}),
	} {
		if err := connector.(interface{ Validate() error }).Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOneLiveBrokerAmongDeadOnesIsEnough(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	cfg := kafka.SourceConfig{Topics: []string{"in"}}
	dead := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	c.check(dead.Close())
	cfg.Brokers = slices.Repeat([]string{dead.Addr().String()}, 8)
	cfg.Brokers = append(cfg.Brokers, c.ListenAddrs()[0])
	testenv.Must(kafka.Source[int](cfg).Discover(c.ctx, stream.Discovery{First: true}))(t)
}
