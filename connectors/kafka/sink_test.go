package kafka_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

// sink writes values to the topic out. Each call stands for another process.
func (c *cluster) sink(cfg kafka.SinkConfig) stream.Sink[string] {
	cfg.Brokers, cfg.Topic = c.ListenAddrs()[:1], "out"
	return kafka.SinkWith(cfg, func(v string, at time.Time) (kafka.Record, error) {
		return kafka.Record{Key: []byte(v), Value: []byte(v), Headers: []kafka.Header{{Key: "h", Value: []byte("1")}}, Timestamp: at}, nil
	})
}

func attempt(number uint64) stream.Attempt {
	return stream.Attempt{JobUID: "uid", Step: "out", Number: number}
}

func (c *cluster) writer(cfg kafka.SinkConfig, a stream.Attempt, task int) stream.Writer[string] {
	c.Helper()
	w := testenv.Must(c.sink(cfg).Open(c.ctx, stream.SinkTask{Attempt: a, Index: task}))(c)
	c.Cleanup(func() { c.check(w.Close()) })
	return w
}

func (c *cluster) prepare(w stream.Writer[string], checkpoint uint64, values ...string) [][]byte {
	c.Helper()
	return testenv.Must(tryPrepare(w, checkpoint, values...))(c)
}

func tryPrepare(w stream.Writer[string], checkpoint uint64, values ...string) ([][]byte, error) {
	for _, v := range values {
		if err := w.Write(v, time.UnixMilli(1234)); err != nil {
			return nil, err
		}
	}
	prepared, err := w.Prepare(stream.Barrier{Checkpoint: checkpoint})
	return prepared.Ready, err
}

func (c *cluster) commit(cfg kafka.SinkConfig, tokens ...[][]byte) error {
	return c.sink(cfg).(stream.Committer).Commit(c.ctx, slices.Concat(tokens...))
}

func (c *cluster) abort(a stream.Attempt) {
	c.Helper()
	c.check(c.sink(kafka.SinkConfig{}).(stream.Committer).Abort(c.ctx, a))
}

func (c *cluster) transactions(states ...string) []string {
	c.Helper()
	client := c.client()
	defer client.Close()
	return testenv.Must(kadm.NewClient(client).ListTransactions(c.ctx, nil, states))(c).TransactionalIDs()
}

var defaults kafka.SinkConfig

func TestAnotherProcessCommitsWhatWasPreparedAndMayRepeatIt(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 3)
	w := c.writer(defaults, attempt(1), 0)
	first, none, second := c.prepare(w, 1, "a", "b"), c.prepare(w, 2), c.prepare(w, 3, "c")
	c.check(w.Close())
	c.want(c.committed("%s"))
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.ConcurrentTransactions, Count: 2})
	for range 2 {
		c.check(c.commit(defaults, first, none))
		c.want(c.committed("%k %s %h %T"), "a a h=1 1234", "b b h=1 1234")
	}
	c.check(c.commit(defaults, first, second))
	c.want(c.committed("%s"), "a", "b", "c")
}

func TestAtLeastOnceNeedsNoCommitAndPartitionsAsJavaDoes(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 5)
	keys := numbered("k", 20)
	if tokens := c.prepare(c.writer(kafka.SinkConfig{Delivery: kafka.AtLeastOnce}, attempt(1), 0), 1, keys...); tokens != nil {
		t.Errorf("got tokens %q", tokens)
	}
	ours := c.committed("%k %p")
	c.kcat(strings.Join(keys, ":\n")+":\n", "-P", "-t", "out", "-K:", "-X", "partitioner=murmur2")
	if both := c.committed("%k %p"); len(ours) != 20 || len(both) != 40 || !slices.Equal(slices.Compact(both), ours) {
		t.Errorf("keys went to %q, and with kcat's to %q", ours, both)
	}
}

func TestIDsAreReusedAndAnOldCheckpointCommitsNothingNew(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	w := c.writer(defaults, attempt(1), 0)
	values := numbered("v", 12)
	var history [][]byte
	for i, v := range values {
		tokens := c.prepare(w, uint64(i+1), v)
		c.check(c.commit(defaults, tokens))
		w.(stream.CommitListener).Committed(uint64(i + 1))
		history = append(history, tokens...)
	}
	c.prepare(w, 13, "never covered by a checkpoint")
	if ids := c.transactions(); len(ids) != 4 || ids[0] != "weir-uid:out:1:0:0" {
		t.Errorf("the ids are %q, want a pool of four", ids)
	}
	for number := range uint64(2) {
		c.check(c.commit(defaults, history))
		c.want(c.committed("%s"), values...)
		c.abort(attempt(2 + number))
	}
}

func TestAbortEndsOnlyThisSinksEarlierTransactions(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	removedTask := c.prepare(c.writer(kafka.SinkConfig{TransactionalIDPrefix: "before"}, attempt(9), 7), 1, "earlier")
	c.prepare(c.writer(defaults, stream.Attempt{JobUID: "old", Step: "out", Number: 8}, 0), 1, "former")
	var spared [][]byte
	for name, a := range map[string]stream.Attempt{
		"present": attempt(10), "later": attempt(11), "other job": {JobUID: "uid2", Step: "out"}, "other sink": {JobUID: "uid", Step: "out2"},
	} {
		spared = append(spared, c.prepare(c.writer(defaults, a, 0), 1, name)...)
	}
	now := attempt(10)
	now.FormerUIDs = []string{"old"}
	c.abort(now)
	c.check(c.commit(defaults, spared))
	c.want(c.committed("%s"), "later", "other job", "other sink", "present")
	testenv.WantError(c, c.commit(defaults, removedTask), "are lost")
}

func TestCloseAbortsWhatNoBarrierReached(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	w := c.writer(defaults, attempt(1), 0)
	c.check(w.Write("a", time.Time{}))
	c.eventually("the transaction is open", func() bool { return len(c.transactions("Ongoing")) == 1 })
	c.check(w.Close())
	c.want(c.transactions("Ongoing"))
	c.want(c.committed("%s"))
}

func TestAnExpiredTransactionIsLoudUntilItsLossIsAccepted(t *testing.T) {
	t.Parallel()
	var c *cluster
	var w stream.Writer[string]
	var lost, later [][]byte
	// On a loaded machine a transaction may expire before it is prepared. Then all starts over, with more time.
	for timeout := time.Second; lost == nil || later == nil; timeout *= 2 {
		if timeout > patience/2 {
			t.Fatal("no transaction could be prepared")
		}
		c = newCluster(t, 1)
		brief := kafka.SinkConfig{TransactionTimeout: timeout}
		w = c.writer(brief, attempt(1), 0)
		lost, _ = tryPrepare(w, 7, "a", "b")
		later, _ = tryPrepare(c.writer(brief, attempt(2), 0), 9, "c")
	}
	kept := c.prepare(c.writer(defaults, attempt(1), 1), 7, "kept")
	c.eventually("the brief transactions expire", func() bool { return len(c.transactions("Ongoing")) == 1 })

	_, err := w.Prepare(stream.Barrier{Checkpoint: 8})
	testenv.WantError(c, err, "must write its records again")

	err = c.commit(defaults, lost, kept)
	testenv.WantError(c, err, "expired before its commit, so 2 records for topic out are lost")
	c.want(c.committed("%s"), "kept")
	c.abort(attempt(3))
	testenv.WantError(c, c.commit(defaults, lost, kept), "are lost")

	accepting := kafka.SinkConfig{AcceptLostTransactions: regexp.MustCompile(`attempt-[^"]+`).FindAllString(err.Error(), 1)}
	c.check(c.commit(accepting, lost, kept))
	testenv.WantError(c, c.commit(accepting, later), `add "attempt-2-checkpoint-9" to acceptLostTransactions`)
	testenv.WantError(c, c.commit(defaults, [][]byte{[]byte(`{"id":"long-forgotten","producerID":1,"records":5}`)}), "no longer knows transaction")
}

func TestWhatBrokersRefuseIsReported(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	w := c.writer(defaults, attempt(1), 0)
	err := w.Write(strings.Repeat("x", 2<<20), time.Time{})
	if err == nil {
		_, err = w.Prepare(stream.Barrier{})
	}
	testenv.WantError(c, err, "MESSAGE_TOO_LARGE")
	testenv.WantError(c, c.writer(kafka.SinkConfig{TransactionTimeout: time.Hour}, attempt(2), 0).Write("a", time.Time{}), "lower transactionTimeout")

	_, err = c.sink(defaults).Open(c.ctx, stream.SinkTask{Attempt: stream.Attempt{CheckpointInterval: time.Hour}})
	testenv.WantError(c, err, "would expire between checkpoints")
	c.check(c.DeleteTopic("out"))
	_, err = c.sink(defaults).Open(c.ctx, stream.SinkTask{})
	testenv.WantError(c, err, "topic out does not exist")
}
