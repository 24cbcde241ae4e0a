package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/weirstream/weir/stream"
)

const (
	// maxIDs bounds a task's pool of transactional ids, which grows only while checkpoints fail.
	maxIDs = 100
	// restNotices is how many notices of commits an id rests for, its own included. By then
	// the checkpoints that are retained by default no longer name it.
	restNotices = 4
	// abortPatience bounds the abort at Close. The next attempt does it otherwise.
	abortPatience = 2 * time.Second
)

// olderTransactions keeps a client to the protocol in which a commit leaves the epoch alone,
// so that repeating a commit means the same on every broker.
func olderTransactions() kgo.Opt {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(int16(kmsg.EndTxn), 4)
	return kgo.MaxVersions(versions)
}

// A token is all that is needed to commit a transaction. It is stored in checkpoints, as JSON.
type token struct {
	ID         string `json:"id"`
	ProducerID int64  `json:"producerID"`
	Epoch      int16  `json:"epoch"`
	// The rest serves to report a loss.
	Attempt    uint64 `json:"attempt"`
	Checkpoint uint64 `json:"checkpoint"`
	Records    int64  `json:"records"`
}

// idInfix is what all of a sink's transactional ids hold between the prefix and the attempt.
func idInfix(jobUID, step string) string { return "-" + jobUID + ":" + step + ":" }

// A slot is one transactional id, and the last transaction that had it.
type slot struct {
	token
	began time.Time
	// notices counts the notices of commits that have covered the transaction.
	notices int
}

// transactions puts the records between two barriers in one transaction. Each has a client
// of its own, since a client cannot start another while the last awaits its commit.
type transactions struct {
	ctx        context.Context
	connection connection
	cfg        SinkConfig
	admin      *kgo.Client
	task       stream.SinkTask
	timeout    time.Duration

	pool []*slot
	// current and producer are nil until the first record after a barrier.
	current  *slot
	producer *producer
}

func (t *transactions) send(record *kgo.Record) error {
	if t.producer == nil {
		if err := t.begin(); err != nil {
			return t.connection.explain("begin a transaction", err)
		}
	}
	t.current.Records++
	return t.producer.send(record)
}

func (t *transactions) begin() error {
	s, err := t.freeSlot()
	if err != nil {
		return err
	}
	p, err := newProducer(t.ctx, t.connection, t.cfg.Topic,
		kgo.TransactionalID(s.ID), kgo.TransactionTimeout(t.timeout), olderTransactions())
	if err != nil {
		return err
	}
	*s = slot{token: token{ID: s.ID, Attempt: t.task.Number}, began: time.Now()}
	err = persist(t.ctx, func() (err error) {
		s.ProducerID, s.Epoch, err = p.client.ProducerID(t.ctx)
		return err
	})
	if err == nil {
		err = p.client.BeginTransaction()
	}
	if err != nil {
		p.close()
		return err
	}
	t.current, t.producer = s, p
	return nil
}

func (t *transactions) freeSlot() (*slot, error) {
	if i := slices.IndexFunc(t.pool, func(s *slot) bool { return s.notices >= restNotices }); i >= 0 {
		// The new client takes the last step.
		for range reuseStep - 1 {
			if err := persist(t.ctx, func() error { return bumpEpoch(t.ctx, t.admin, t.pool[i].ID, t.timeout) }); err != nil {
				return nil, err
			}
		}
		return t.pool[i], nil
	}
	if len(t.pool) == maxIDs {
		return nil, fmt.Errorf("%d are still waiting for a checkpoint to complete", maxIDs-restNotices)
	}
	id := fmt.Sprintf("%s%s%d:%d:%d", cmp.Or(t.cfg.TransactionalIDPrefix, defaultPrefix),
		idInfix(t.task.JobUID, t.task.Step), t.task.Number, t.task.Index, len(t.pool))
	t.pool = append(t.pool, &slot{token: token{ID: id}})
	return t.pool[len(t.pool)-1], nil
}

func (t *transactions) failure() error {
	if t.producer == nil {
		return nil
	}
	err := t.producer.failure()
	if err != nil {
		return cmp.Or(t.checkAges(), err)
	}
	return nil
}

func (t *transactions) prepare(barrier stream.Barrier) (prepared stream.Prepared, err error) {
	if t.producer != nil {
		err = t.flush(barrier)
	}
	err = cmp.Or(t.checkAges(), err)
	if err != nil || t.producer == nil {
		return prepared, err
	}
	t.current.Checkpoint = barrier.Checkpoint
	data, err := json.Marshal(t.current.token)
	t.producer.close()
	t.current, t.producer = nil, nil
	return stream.Prepared{Ready: [][]byte{data}}, err
}

func (t *transactions) flush(barrier stream.Barrier) error {
	if _, err := t.producer.prepare(barrier); err != nil {
		return err
	}
	id, epoch, err := t.producer.client.ProducerID(t.ctx)
	if err == nil && (id != t.current.ProducerID || epoch != t.current.Epoch) {
		err = errors.New("the brokers have aborted the transaction")
	}
	if err != nil {
		return t.producer.explain(err)
	}
	return nil
}

// checkAges keeps a transaction that is about to expire out of any further checkpoint. Failing
// now loses nothing, since the job goes back to before the transaction and writes its records again.
func (t *transactions) checkAges() error {
	for _, s := range t.pool {
		if age := time.Since(s.began); s.notices == 0 && age > t.timeout-t.timeout/10 {
			return fmt.Errorf("a Kafka transaction has waited %v for its checkpoint, and expires after %v; "+
				"the job must write its records again, so find out why checkpoints are late, or raise transactionTimeout",
				age.Round(time.Millisecond), t.timeout)
		}
	}
	return nil
}

func (t *transactions) committed(checkpoint uint64) {
	for _, s := range t.pool {
		if s != t.current && s.Checkpoint <= checkpoint {
			s.notices++
		}
	}
}

// close aborts the transaction that no barrier has reached, which would hold back consumers.
func (t *transactions) close() {
	if t.producer == nil {
		return
	}
	t.producer.close()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), abortPatience)
	defer cancel()
	_ = bumpEpoch(ctx, t.admin, t.current.ID, t.timeout) // see abortPatience
	t.current, t.producer = nil, nil
}
