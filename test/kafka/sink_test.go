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

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

// An output is one job's sink. Each of its methods stands for another process.
type output struct {
	*cluster
	cfg kafka.SinkConfig
	uid string
}

func (c *cluster) output(topic string) *output {
	c.Helper()
	uid := unique("uid")
	c.coordinator(uid) // which makes the brokers create their log of transactions
	return &output{c, kafka.SinkConfig{Brokers: c.brokers, Topic: topic}, uid}
}

func (c *cluster) coordinator(id string) (node int32) {
	c.Helper()
	c.until("transactions have a coordinator", func(ctx context.Context) error {
		found := c.admin.FindTxnCoordinators(ctx, id)
		node = found[id].NodeID
		return errors.Join(found.Error(), unless(node > 0, "there is none"))
	})
	return node
}

func (o *output) sink() stream.Sink[string] {
	return kafka.SinkWith(o.cfg, func(v string, at time.Time) (kafka.Record, error) {
		record := kafka.Record{Key: []byte(v), Timestamp: at}
		if v != "tombstone" {
			record.Value = []byte(v)
		}
		return record, nil
	})
}

func (o *output) attempt(number uint64) stream.Attempt {
	return stream.Attempt{JobUID: o.uid, Step: "out", Number: number}
}

func (o *output) writer(attempt uint64) stream.Writer[string] {
	o.Helper()
	w := testenv.Must(o.sink().Open(o.Context(), stream.SinkTask{Attempt: o.attempt(attempt)}))(o)
	o.Cleanup(func() { o.check(w.Close()) })
	return w
}

var written = time.Now().Truncate(time.Millisecond)

func tryPrepare(w stream.Writer[string], checkpoint uint64, values ...string) ([][]byte, error) {
	for _, v := range values {
		if err := w.Write(v, written); err != nil {
			return nil, err
		}
	}
	prepared, err := w.Prepare(stream.Barrier{Checkpoint: checkpoint})
	return prepared.Ready, err
}

func (o *output) prepare(w stream.Writer[string], checkpoint uint64, values ...string) [][]byte {
	o.Helper()
	return testenv.Must(tryPrepare(w, checkpoint, values...))(o)
}

func (o *output) commit(tokens ...[][]byte) error {
	return o.sink().(stream.Committer).Commit(o.ctx(), slices.Concat(tokens...))
}

func (o *output) abort(attempt uint64) error {
	return o.sink().(stream.Committer).Abort(o.ctx(), o.attempt(attempt))
}

func (o *output) id(attempt uint64) string { return fmt.Sprintf("weir-%s:out:%d:0:0", o.uid, attempt) }

func TestATombstoneIsWrittenAndRead(t *testing.T) {
	t.Parallel()
	c := connect(t)
	o := c.output(c.topic(1))
	c.check(o.commit(o.prepare(o.writer(1), 1, "a", "tombstone")))
	c.want(c.committed(o.cfg.Topic), "a", "null")
	cfg := bounded(o.cfg.Topic)
	cfg.Brokers = c.brokers
	got, _, err := streamtest.ReadAll(c.ctx(), kafka.SourceWith(cfg, func(r kafka.Record, _ connectors.Origin) (string, error) {
		return fmt.Sprintf("%d/%d %s %t %t", r.Partition, r.Offset, r.Key, r.Value == nil, r.Timestamp.Equal(written)), nil
	}))
	c.check(err)
	c.want(got, "0/0 a false true", "0/1 tombstone true true")
}

func TestAnOldCheckpointCommitsNothingNewAndReportsNoLoss(t *testing.T) {
	t.Parallel()
	c := connect(t)
	o := c.output(c.topic(3))
	w, values := o.writer(1), numbered("v", 9)
	var history [][]byte
	for i, v := range values {
		history = append(history, o.prepare(w, uint64(i+1), v)...)
		c.check(o.commit(history))
		w.(stream.CommitListener).Committed(uint64(i + 1))
	}
	o.prepare(w, 10, "never covered by a checkpoint")
	for attempt := range uint64(2) {
		c.check(o.commit(history))
		c.check(o.abort(2 + attempt))
		c.want(c.committed(o.cfg.Topic), values...)
	}
}

func TestATransactionThatALaterAttemptAbortedIsLoud(t *testing.T) {
	t.Parallel()
	c := connect(t)
	o := c.output(c.topic(1))
	tokens := o.prepare(o.writer(1), 1, "a")
	c.check(o.abort(2))
	c.want(c.committed(o.cfg.Topic))
	testenv.WantError(t, o.commit(tokens), "1 records for topic "+o.cfg.Topic+" are lost")
}

// Kafka 4.0.0 moves the epoch by two at an expiry, and other versions by one.
func TestAnExpiredTransactionIsLoudUntilItsLossIsAccepted(t *testing.T) {
	t.Parallel()
	c := connect(t)
	o := c.output(c.topic(1))
	var lost [][]byte
	attempt := uint64(0)
	c.until("a transaction is prepared before it expires", func(context.Context) (err error) {
		attempt++
		o.cfg.TransactionTimeout += 3 * time.Second
		lost, err = tryPrepare(o.writer(attempt), 7, "a", "b")
		return err
	})
	o.cfg.TransactionTimeout = 0
	c.want(c.committed(o.cfg.Topic))
	kept := o.prepare(o.writer(attempt+1), 7, "kept")

	testenv.WantError(t, o.commit(lost, kept), "expired before its commit, so 2 records")
	c.want(c.committed(o.cfg.Topic), "kept")
	c.check(o.abort(attempt + 2))
	testenv.WantError(t, o.commit(lost, kept), "are lost")
	o.cfg.AcceptLostTransactions = []string{fmt.Sprintf("attempt-%d-checkpoint-7", attempt)}
	c.check(o.commit(lost, kept))
}

func TestACommitOutlivesItsCoordinator(t *testing.T) {
	c := connect(t)
	o := c.output(c.topic(3))
	values := numbered("v", 30)
	tokens, uncovered := o.prepare(o.writer(1), 1, values...), o.writer(2)
	o.prepare(uncovered, 2, "never covered by a checkpoint")
	shared.nodes[c.coordinator(o.id(1))].process.end(syscall.SIGKILL)
	c.check(o.commit(tokens))
	c.check(o.commit(tokens))
	c.check(o.abort(3))
	c.want(c.committed(o.cfg.Topic), values...)
}

func TestWhatBrokersRefuseIsReported(t *testing.T) {
	t.Parallel()
	c := connect(t)
	o := c.output(c.topic(1, "max.message.bytes=100"))
	_, err := tryPrepare(o.writer(1), 1, strings.Join(numbered("v", 200), ""))
	testenv.WantError(t, err, "MESSAGE_TOO_LARGE")
	o.cfg.TransactionTimeout = time.Hour
	_, err = tryPrepare(o.writer(2), 1, "a")
	testenv.WantError(t, err, "lower transactionTimeout")
}

// openTransactions lists the ids of those that have written to a topic.
func (c *cluster) openTransactions(topic string) (ids []string) {
	c.Helper()
	c.until("the transactions are described", func(ctx context.Context) error {
		all, err := c.admin.DescribeTransactions(ctx)
		ids = nil
		for _, t := range all.Sorted() {
			if _, wrote := t.Topics[topic]; wrote && t.State == "Ongoing" {
				ids = append(ids, t.TxnID)
			}
		}
		return err
	})
	return ids
}
