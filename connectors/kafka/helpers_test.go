package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

func TestMain(m *testing.M) {
	// kfake leaves this behind when it is closed during a control function.
	testenv.RunWithoutLeaks(m, goleak.IgnoreAnyFunction("github.com/twmb/franz-go/pkg/kfake.(*Cluster).runControl.func1"))
}

// patience bounds waits that end at once unless something is broken.
const patience = 2 * time.Minute

// A cluster is a kfake cluster on loopback sockets, with the topics in and out.
type cluster struct {
	*testing.T
	*kfake.Cluster
	ctx context.Context
}

func newCluster(t *testing.T, partitions int32, opts ...kfake.Opt) *cluster {
	t.Helper()
	fake := testenv.Must(kfake.NewCluster(append(opts, kfake.NumBrokers(2), kfake.SeedTopics(partitions, "in", "out"))...))(t)
	t.Cleanup(fake.Close)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return &cluster{T: t, Cluster: fake, ctx: ctx}
}

func (c *cluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) want(got []string, want ...string) {
	c.Helper()
	if !slices.Equal(got, want) {
		c.Errorf("got %q, want %q", got, want)
	}
}

func (c *cluster) eventually(what string, holds func() bool) {
	c.Helper()
	for !holds() {
		if c.ctx.Err() != nil {
			c.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// kcat runs a client that shares no code with the connector or the fake, and returns its lines.
func (c *cluster) kcat(input string, args ...string) []string {
	c.Helper()
	cmd := exec.CommandContext(c.ctx, testenv.Binary(c, "kcat"), append([]string{"-q", "-b", c.ListenAddrs()[0]}, args...)...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		c.Fatalf("kcat %q: %v: %s", args, err, &stderr)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

// committed returns what a read_committed consumer sees in the topic out, sorted.
func (c *cluster) committed(format string) []string {
	c.Helper()
	lines := c.kcat("", "-C", "-e", "-Z", "-t", "out", "-X", "isolation.level=read_committed", "-X", "fetch.wait.max.ms=10", "-f", format+`\n`)
	slices.Sort(lines)
	return lines
}

func (c *cluster) client(opts ...kgo.Opt) *kgo.Client {
	client := testenv.Must(kgo.NewClient(append(opts, kgo.SeedBrokers(c.ListenAddrs()...), kgo.DefaultProduceTopic("in"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))...))(c)
	c.Cleanup(client.Close)
	return client
}

func (c *cluster) produce(client *kgo.Client, partition int32, values ...string) {
	c.Helper()
	var records []*kgo.Record
	for _, v := range values {
		records = append(records, &kgo.Record{Partition: partition, Value: []byte(v)})
	}
	c.check(client.ProduceSync(c.ctx, records...).FirstErr())
}

// source reads the values of the topic in, unless told otherwise.
func (c *cluster) source(cfg kafka.SourceConfig) stream.Source[string] {
	if cfg.Brokers = c.ListenAddrs()[:1]; cfg.Topics == nil && cfg.TopicPattern == "" {
		cfg.Topics = []string{"in"}
	}
	return kafka.SourceWith(cfg, func(r kafka.Record, _ connectors.Origin) (string, error) { return string(r.Value), nil })
}

func (c *cluster) discover(source stream.Source[string]) []stream.Split {
	c.Helper()
	splits := testenv.Must(source.Discover(c.ctx, stream.Discovery{First: true}))(c).Splits
	slices.SortFunc(splits, func(a, b stream.Split) int { return strings.Compare(a.Name, b.Name) })
	return splits
}

func (c *cluster) open(source stream.Source[string], split stream.Split) stream.Reader[string] {
	c.Helper()
	r := testenv.Must(source.Open(c.ctx, split))(c)
	c.Cleanup(func() { c.check(r.Close()) })
	return r
}

// drain reads until the reader ends, or is caught up with no backlog.
func (c *cluster) drain(r stream.Reader[string]) (values []string, err error) {
	for {
		chunk, err := streamtest.Read(c.ctx, r, 1000)
		values = append(values, chunk.Values...)
		switch {
		case errors.Is(err, io.EOF), err == nil && chunk.CaughtUp && chunk.Backlog == 0:
			return values, nil
		case err != nil:
			return values, err
		}
	}
}

func (c *cluster) readAll(cfg kafka.SourceConfig) (values []string) {
	c.Helper()
	source := c.source(cfg)
	for _, split := range c.discover(source) {
		values = append(values, testenv.Must(c.drain(c.open(source, split)))(c)...)
	}
	return values
}

func numbered(prefix string, n int) (values []string) {
	for i := range n {
		values = append(values, fmt.Sprintf("%s%04d", prefix, i))
	}
	return values
}

// take reads n values, however long they take to come.
func (c *cluster) take(r stream.Reader[string], n int) (values []string, err error) {
	for err == nil && len(values) < n {
		var chunk streamtest.Chunk[string]
		chunk, err = streamtest.Read(c.ctx, r, n-len(values))
		values = append(values, chunk.Values...)
	}
	return values, err
}
