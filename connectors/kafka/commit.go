package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/warning"
)

const parallelCommits = 16

// A committer ends transactions that other clients, perhaps in dead processes, have written.
type committer struct {
	admin *admin
	cfg   SinkConfig
}

// An outcome is what became of a transaction.
type outcome int

const (
	committed outcome = iota
	aborted
	// forgotten means that the brokers no longer know the transactional id.
	forgotten
)

// Commit commits all that can be, before it reports what cannot.
func (c *committer) Commit(ctx context.Context, encoded [][]byte) error {
	if len(encoded) == 0 {
		return nil
	}
	tokens := make([]token, len(encoded))
	for i, data := range encoded {
		if err := json.Unmarshal(data, &tokens[i]); err != nil || tokens[i].ID == "" {
			return errors.New("the checkpoint holds uncommitted output that is not a Kafka sink's; restore it with the sink that wrote it")
		}
	}
	client, release, err := c.admin.hold()
	if err != nil {
		return err
	}
	defer release()
	outcomes := make([]outcome, len(tokens))
	var group errgroup.Group
	group.SetLimit(parallelCommits)
	for i, t := range tokens {
		group.Go(func() (err error) {
			outcomes[i], err = commit(ctx, client, t)
			if err != nil {
				return c.admin.explain("commit transaction "+t.ID, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return c.reportLoss(tokens, outcomes)
}

func commit(ctx context.Context, client *kgo.Client, t token) (outcome, error) {
	err := persist(ctx, func() error {
		req := kmsg.NewPtrEndTxnRequest()
		req.TransactionalID, req.ProducerID, req.ProducerEpoch, req.Commit = t.ID, t.ProducerID, t.Epoch, true
		resp, err := req.RequestWith(ctx, client)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(resp.ErrorCode)
	})
	switch {
	case errors.Is(err, kerr.InvalidTxnState):
		return aborted, nil
	case !errors.Is(err, kerr.ProducerFenced) && !errors.Is(err, kerr.InvalidProducerEpoch) && !errors.Is(err, kerr.InvalidProducerIDMapping):
		return committed, err
	}
	var now kadm.DescribedTransaction
	err = persist(ctx, func() error {
		described, err := kadm.NewClient(client).DescribeTransactions(ctx, t.ID)
		now = described[t.ID]
		return cmp.Or(err, now.Err)
	})
	switch {
	case errors.Is(err, kerr.TransactionalIDNotFound), err == nil && now.TxnID == "":
		return forgotten, nil
	case err != nil, wasReused(t, now):
		return committed, err
	}
	return aborted, nil
}

// reportLoss names a loss by the newest checkpoint among the tokens, so that accepting it accepts no later one.
func (c *committer) reportLoss(tokens []token, outcomes []outcome) error {
	var newest token
	var records int64
	worst := committed
	for i, t := range tokens {
		if outcomes[i] == committed {
			continue
		}
		records += t.Records
		if t.Checkpoint >= newest.Checkpoint {
			newest = t
		}
		if worst != aborted {
			worst = outcomes[i]
		}
	}
	name := fmt.Sprintf("attempt-%d-checkpoint-%d", newest.Attempt, newest.Checkpoint)
	switch {
	case worst == committed:
		return nil
	case slices.Contains(c.cfg.AcceptLostTransactions, name):
		warning.Once("LostTransactions", c.cfg.Topic+" "+name, "The job goes on without %d records for topic %s, "+
			"because acceptLostTransactions names %s.", records, c.cfg.Topic, name)
		return nil
	case worst == forgotten:
		return fmt.Errorf("%v no longer knows transaction %s, so %d records for topic %s may be lost; they are not if the job "+
			"stopped in good order and has been down for a week or more; add %q to acceptLostTransactions to go on",
			c.admin.connection, newest.ID, records, c.cfg.Topic, name)
	}
	return fmt.Errorf("transaction %s expired before its commit, so %d records for topic %s are lost; restore an earlier checkpoint "+
		"or a savepoint to write them again, or add %q to acceptLostTransactions to go on without them",
		newest.ID, records, c.cfg.Topic, name)
}
