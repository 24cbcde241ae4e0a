//go:build kafka

package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

// patience bounds waits that end within seconds unless something is broken.
const patience = 4 * time.Minute

// A cluster is one test's view of the brokers.
type cluster struct {
	*testing.T
	brokers []string
	admin   *kadm.Client
}

// connect waits until all brokers are up and in sync.
func connect(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{T: t, brokers: shared.addresses("OPEN")}
	c.admin = kadm.NewClient(c.client())
	c.heal()
	return c
}

func (c *cluster) check(err error) {
	c.Helper()
	testenv.Check(c, err)
}

// ctx bounds one step.
func (c *cluster) ctx() context.Context {
	ctx, cancel := context.WithTimeout(c.Context(), patience)
	c.Cleanup(cancel)
	return ctx
}

func (c *cluster) want(got []string, want ...string) {
	c.Helper()
	for i := range max(len(got), len(want)) {
		if i == len(got) || i == len(want) || got[i] != want[i] {
			c.Fatalf("got %d values, want %d; they part at number %d, with %.60q in place of %.60q",
				len(got), len(want), i, got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
		}
	}
}

// until repeats a step until it succeeds.
func (c *cluster) until(what string, step func(ctx context.Context) error) {
	c.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(c.Context(), 5*time.Second)
		err := step(ctx)
		cancel()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			c.Fatalf("gave up waiting until %s: %v", what, err)
		}
	}
}

func unless(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func (c *cluster) client(opts ...kgo.Opt) *kgo.Client {
	client := testenv.Must(kgo.NewClient(append(opts, kgo.SeedBrokers(c.brokers...), kgo.MetadataMinAge(50*time.Millisecond),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))...))(c)
	c.Cleanup(client.Close)
	return client
}

// reviving keeps parallel tests from starting one broker twice.
var reviving sync.Mutex

// revive starts the brokers that are down.
func (c *cluster) revive() {
	c.Helper()
	reviving.Lock()
	defer reviving.Unlock()
	for _, n := range shared.nodes {
		n.process.signal(syscall.SIGCONT)
		if n.process.ended() {
			c.check(n.start())
		}
	}
}

// heal waits until all brokers are up, and every replica is in sync.
func (c *cluster) heal() {
	c.Helper()
	c.revive()
	c.agree("all brokers are up and in sync", func(m kadm.Metadata) error {
		faults := []error{unless(len(m.Brokers) == 3, "%d brokers are up", len(m.Brokers))}
		m.Topics.EachPartition(func(p kadm.PartitionDetail) {
			faults = append(faults, unless(len(p.ISR) == len(p.Replicas), "%s has only %v in sync", p.Topic, p.ISR))
		})
		return errors.Join(faults...)
	})
}

// agree waits until the view of every broker passes a check, since each learns of a change at its own pace.
func (c *cluster) agree(what string, check func(kadm.Metadata) error) {
	c.Helper()
	for _, broker := range c.brokers {
		c.until(what, func(ctx context.Context) error {
			client, err := kgo.NewClient(kgo.SeedBrokers(broker))
			if err != nil {
				return err
			}
			defer client.Close()
			m, err := kadm.NewClient(client).Metadata(ctx)
			if err != nil {
				return err
			}
			return check(m)
		})
	}
}

var names atomic.Int32

func unique(prefix string) string { return fmt.Sprintf("%s-%d", prefix, names.Add(1)) }

// topic creates one with three replicas, two of which must take a write. Settings are of the form name=value.
func (c *cluster) topic(partitions int32, settings ...string) string {
	c.Helper()
	return c.create(unique("topic"), partitions, 3, append(settings, "min.insync.replicas=2")...)
}

func (c *cluster) create(name string, partitions int32, replicas int16, settings ...string) string {
	c.Helper()
	configs := map[string]*string{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		configs[key] = &value
	}
	c.until("topic "+name+" is created", func(ctx context.Context) error {
		created, err := c.admin.CreateTopic(ctx, partitions, replicas, configs, name)
		if errors.Is(err, kerr.InvalidConfig) {
			c.Fatal(created.ErrMessage)
		}
		if errors.Is(err, kerr.TopicAlreadyExists) {
			return nil // an earlier try got no answer in time
		}
		return err
	})
	c.agree("topic "+name+" is known", func(m kadm.Metadata) error { return unless(m.Topics.Has(name), "it is not") })
	return name
}

func (c *cluster) partition(topic string, partition int32) (detail kadm.PartitionDetail) {
	c.Helper()
	c.until(topic+" has a leader", func(ctx context.Context) error {
		topics, err := c.admin.ListTopics(ctx, topic)
		detail = topics[topic].Partitions[partition]
		return errors.Join(err, unless(detail.Leader > 0, "it has none"))
	})
	return detail
}

func (c *cluster) produce(client *kgo.Client, topic string, values ...string) {
	c.Helper()
	var records []*kgo.Record
	for _, v := range values {
		records = append(records, &kgo.Record{Topic: topic, Key: []byte(v[:1]), Value: []byte(v)})
	}
	c.check(client.ProduceSync(c.ctx(), records...).FirstErr())
}

// committed returns what Kafka's own consumer finds in a topic, sorted, once no transaction is open there.
func (c *cluster) committed(topic string) []string {
	c.Helper()
	c.settle(topic)
	return testenv.Must(shared.judge.read(topic))(c)
}

func (c *cluster) settle(topic string) {
	c.Helper()
	c.until("no transaction is open in "+topic, func(ctx context.Context) error {
		ends, err1 := c.admin.ListEndOffsets(ctx, topic)
		stable, err2 := c.admin.ListCommittedOffsets(ctx, topic)
		faults := []error{err1, err2, ends.Error(), stable.Error()}
		ends.Each(func(end kadm.ListedOffset) {
			upTo, _ := stable.Lookup(topic, end.Partition)
			faults = append(faults, unless(upTo.Offset >= end.Offset, "partition %d has one", end.Partition))
		})
		return errors.Join(faults...)
	})
}

// source reads values. Each call stands for another process.
func (c *cluster) source(cfg kafka.SourceConfig) stream.Source[string] {
	if cfg.Brokers == nil {
		cfg.Brokers = c.brokers
	}
	return kafka.SourceWith(cfg, func(r kafka.Record, _ connectors.Origin) (string, error) { return string(r.Value), nil })
}

func bounded(topic string) kafka.SourceConfig {
	return kafka.SourceConfig{Topics: []string{topic}, StopAt: kafka.Latest}
}

func endless(topic string) kafka.SourceConfig { return kafka.SourceConfig{Topics: []string{topic}} }

func (c *cluster) discover(cfg kafka.SourceConfig) []stream.Split {
	c.Helper()
	splits := testenv.Must(c.source(cfg).Discover(c.ctx(), stream.Discovery{First: true}))(c).Splits
	slices.SortFunc(splits, func(a, b stream.Split) int { return strings.Compare(a.Name, b.Name) })
	return splits
}

func (c *cluster) open(cfg kafka.SourceConfig, split stream.Split) stream.Reader[string] {
	c.Helper()
	r := testenv.Must(c.source(cfg).Open(c.Context(), split))(c)
	c.Cleanup(func() { c.check(r.Close()) })
	return r
}

// take reads until it has n values, or the reader ends. With a negative n, only the end stops it.
func (c *cluster) take(r stream.Reader[string], n int) (values []string, err error) {
	for ctx := c.ctx(); err == nil && len(values) != n; {
		limit := 1000
		if n > 0 {
			limit = n - len(values)
		}
		var chunk streamtest.Chunk[string]
		chunk, err = streamtest.Read(ctx, r, limit)
		values = append(values, chunk.Values...)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return values, err
}

func (c *cluster) readAll(cfg kafka.SourceConfig) []string {
	c.Helper()
	values, _, err := streamtest.ReadAll(c.ctx(), c.source(cfg))
	c.check(err)
	return values
}

func numbered(prefix string, n int) (values []string) {
	for i := range n {
		values = append(values, fmt.Sprintf("%04d%s", i, prefix))
	}
	return values
}
