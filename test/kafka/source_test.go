//go:build kafka

package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

func TestStartAndStopPositions(t *testing.T) {
	t.Parallel()
	c := connect(t)
	topic, client, noon := c.topic(1), c.client(), time.Now().Add(-time.Hour).Truncate(time.Second)
	for i, v := range []string{"a", "b", "c", "d"} {
		record := &kgo.Record{Topic: topic, Value: []byte(v), Timestamp: noon.Add(time.Duration(i) * time.Minute)}
		c.check(client.ProduceSync(c.ctx(), record).FirstErr())
	}
	cfg := bounded(topic)
	cfg.StartFrom, cfg.StopAt = kafka.At(noon.Add(1)), kafka.At(noon.Add(3*time.Minute))
	c.want(c.readAll(cfg), "b", "c")

	cfg.Group, cfg.StartFrom, cfg.StopAt = unique("group"), kafka.Committed, kafka.Latest
	var splits []stream.Split
	c.until("the brokers have made their topic of offsets", func(ctx context.Context) error {
		listing, err := c.source(cfg).Discover(ctx, stream.Discovery{First: true})
		splits = listing.Splits
		return err
	})
	r := c.open(cfg, splits[0])
	c.want(testenv.Must(c.take(r, 1))(t), "a")
	splits[0].Position = r.Position()
	c.check(c.source(cfg).(stream.SplitAcknowledger).Acknowledge(c.ctx(), splits))
	c.want(c.readAll(cfg), "b", "c", "d")
}

func TestAPatternFindsATopicThatComesLater(t *testing.T) {
	t.Parallel()
	c := connect(t)
	prefix := unique("orders")
	cfg := kafka.SourceConfig{TopicPattern: prefix + `\.[a-z]+|__.*offsets`, StartFrom: kafka.Latest}
	c.produce(c.client(), c.create(prefix+".north", 1, 3), "before the job")
	old := c.discover(cfg)
	c.produce(c.client(), c.create(prefix+".south", 1, 3), "before the listing")
	c.create(prefix+".south.retries", 1, 3)
	known := func(name string) bool { return name == old[0].Name }
	found := testenv.Must(c.source(cfg).Discover(c.ctx(), stream.Discovery{Known: known}))(t).Splits
	if len(old) != 1 || len(found) != 1 {
		t.Fatalf("found %d splits, and then %d more; want one each time", len(old), len(found))
	}
	c.want(testenv.Must(c.take(c.open(cfg, found[0]), 1))(t), "before the listing")
}

func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	t.Parallel()
	c := connect(t)
	topic := c.topic(1)
	writers := []*kgo.Client{c.client(kgo.TransactionalID(unique("a"))), c.client(kgo.TransactionalID(unique("b")))}
	var all []string
	for round := range 6 {
		for i, client := range writers {
			c.check(client.BeginTransaction())
			all = append(all, fmt.Sprint(round, i))
			c.produce(client, topic, all[len(all)-1])
		}
		for i, client := range writers {
			c.check(client.EndTransaction(c.ctx(), (round+i)%3 == 0))
		}
	}
	want := c.committed(topic)
	c.want(want, "0 0", "2 1", "3 0", "5 1")
	c.check(writers[0].BeginTransaction())
	c.produce(writers[0], topic, "open")
	cfg := bounded(topic)
	c.want(c.readAll(cfg), want...)
	cfg.ReadUncommitted = true
	c.want(c.readAll(cfg), append(all, "open")...)
}

func TestAPartitionMayEndInWhatCompactionRemoved(t *testing.T) {
	t.Parallel()
	c := connect(t)
	topic := c.topic(1, "cleanup.policy=compact", "segment.ms=100", "delete.retention.ms=0", "min.cleanable.dirty.ratio=0")
	client := c.client()
	c.produce(client, topic, "kept", "removed")
	c.check(client.ProduceSync(c.ctx(), &kgo.Record{Topic: topic, Key: []byte("r")}).FirstErr())
	split := c.discover(bounded(topic))[0]
	c.until("the cleaner has removed the record and its tombstone", func(context.Context) error {
		c.produce(client, topic, "later")
		left := c.committed(topic)
		return unless(!slices.Contains(left, "removed") && !slices.Contains(left, "null"), "the topic holds %q", left)
	})
	c.want(testenv.Must(c.take(c.open(bounded(topic), split), -1))(t), "kept")
}

func TestRecordsThatWereDeletedUnreadAreLoud(t *testing.T) {
	t.Parallel()
	c := connect(t)
	topic := c.topic(1)
	c.produce(c.client(), topic, "a", "b", "c")
	cfg := bounded(topic)
	split := c.discover(cfg)[0]
	var before kadm.Offsets
	before.AddOffset(topic, 0, 2, -1)
	c.check(testenv.Must(c.admin.DeleteRecords(c.ctx(), before))(t).Error())
	_, err := c.take(c.open(cfg, split), -1)
	testenv.WantError(t, err, "offsets 0 to 1 were deleted")
	cfg.SkipDeleted = true
	c.want(testenv.Must(c.take(c.open(cfg, split), -1))(t), "c")
}

// A broker that is over its quota for the remote tier answers a fetch with no records and no error.
func TestABacklogInTieredStorageIsNotTakenForAGap(t *testing.T) {
	t.Parallel()
	c := connect(t)
	topic := c.topic(1, "remote.storage.enable=true", "segment.bytes=1048576", "local.retention.ms=1")
	values := numbered(strings.Repeat("x", 10_000), 400)
	c.produce(c.client(), topic, values...)
	c.until("most records are only in the remote tier", func(ctx context.Context) error {
		starts, err := c.admin.ListLocalLogStartOffsets(ctx, topic)
		local, _ := starts.Lookup(topic, 0)
		return errors.Join(err, unless(local.Offset >= 250, "the local log starts at %d", local.Offset))
	})
	setQuota := func(bytesPerSecond string) {
		quota := []kadm.AlterConfig{{Name: "remote.log.manager.fetch.max.bytes.per.second", Value: &bytesPerSecond}}
		c.check(testenv.Must(c.admin.AlterBrokerConfigs(c.ctx(), quota))(t)[0].Err)
	}
	setQuota("1")

	var r stream.Reader[string]
	var got []string
	c.until("the quota holds a reader back", func(context.Context) error {
		r, got = c.open(bounded(topic), c.discover(bounded(topic))[0]), nil
		for ctx, emptyReads := c.ctx(), 0; emptyReads < 6; {
			chunk, err := streamtest.Read(ctx, r, 1000)
			got = append(got, chunk.Values...)
			if emptyReads++; len(chunk.Values) > 0 {
				emptyReads = 0
			}
			if err != nil {
				c.want(got, values...)
				return errors.New("it has read everything")
			}
		}
		return nil
	})
	setQuota("1000000000")
	c.want(append(got, testenv.Must(c.take(r, -1))(t)...), values...)
}

func TestAReaderFollowsItsPartitionToANewLeader(t *testing.T) {
	c := connect(t)
	topic := c.topic(1)
	c.produce(c.client(), topic, "a", "b")
	split := c.discover(endless(topic))[0]
	r := c.open(endless(topic), split)
	c.want(testenv.Must(c.take(r, 2))(t), "a", "b")
	split.Position = r.Position()

	shared.nodes[c.partition(topic, 0).Leader].process.end(syscall.SIGKILL)
	c.produce(c.client(), topic, "c")
	c.want(testenv.Must(c.take(r, 1))(t), "c")
	c.want(testenv.Must(c.take(c.open(endless(topic), split), 1))(t), "c")
}

func TestATruncatedLogIsLoudAlthoughItHasGrownAgain(t *testing.T) {
	c := connect(t)
	topic := c.create(unique("topic"), 1, 2, "unclean.leader.election.enable=true")
	client := c.client()
	c.produce(client, topic, "a", "b")
	before := c.partition(topic, 0)
	follower := before.Replicas[1-slices.Index(before.Replicas, before.Leader)]
	shared.nodes[follower].process.end(syscall.SIGTERM)
	c.until("the follower is out of sync", func(context.Context) error {
		return unless(len(c.partition(topic, 0).ISR) == 1, "it is still in sync")
	})
	c.produce(client, topic, "lost", "lost")

	split := c.discover(endless(topic))[0]
	early, late, running := split, split, c.open(endless(topic), split)
	c.want(testenv.Must(c.take(running, 2))(t), "a", "b")
	early.Position = running.Position()
	c.want(testenv.Must(c.take(running, 2))(t), "lost", "lost")
	late.Position = running.Position()

	shared.nodes[before.Leader].process.end(syscall.SIGKILL)
	c.check(shared.nodes[follower].start())
	c.until("the follower leads", func(ctx context.Context) error {
		_, err1 := c.admin.ElectLeaders(ctx, kadm.ElectLiveReplica, kadm.TopicsSet{topic: {0: {}}})
		topics, err2 := c.admin.ListTopics(ctx, topic)
		return unless(topics[topic].Partitions[0].Leader == follower, "it does not: %v", errors.Join(err1, err2))
	})
	c.produce(c.client(), topic, "c", "d", "e")

	for when, r := range map[string]stream.Reader[string]{"running": running, "restored": c.open(endless(topic), late)} {
		got, err := c.take(r, 1)
		if err == nil || !strings.Contains(err.Error(), "replaced offsets 2 to 3") {
			t.Errorf("the %s reader got %q and the error %v, want word of offsets 2 to 3", when, got, err)
		}
	}
	c.want(testenv.Must(c.take(c.open(endless(topic), early), 3))(t), "c", "d", "e")
}
