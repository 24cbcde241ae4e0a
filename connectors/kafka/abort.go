package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream"
)

// Abort ends the open transactions of this sink's earlier attempts, whichever task or prefix they had.
func (c *committer) Abort(ctx context.Context, attempt stream.Attempt) error {
	if c.cfg.Delivery == AtLeastOnce {
		return nil
	}
	client, release, err := c.admin.hold()
	if err != nil {
		return err
	}
	defer release()
	// The topic comes first because its faults, such as a wrong password, have the clearer messages.
	if _, err := c.admin.describe(ctx, client, c.cfg.Topic, time.Second); err != nil {
		return err
	}
	var foreign []string
	err = persist(ctx, func() error {
		open, err := listOpen(ctx, client, attempt.Step)
		var group errgroup.Group
		group.SetLimit(parallelCommits)
		foreign = nil
		for id, number := range open {
			if !belongsTo(id, attempt) {
				foreign = append(foreign, id)
			} else if number < attempt.Number {
				// A broker that has begun the abort asks for a retry, by when the id is no longer listed.
				group.Go(func() error { return bumpEpoch(ctx, client, id, abortTimeout) })
			}
		}
		return cmp.Or(group.Wait(), err)
	})
	if err != nil {
		return c.admin.explain("abort the transactions of earlier attempts", err)
	}
	c.warnOfForeign(ctx, client, foreign)
	return nil
}

// listOpen returns the open transactions of all jobs' sinks with this name, each with the number of its attempt.
func listOpen(ctx context.Context, client *kgo.Client, step string) (map[string]uint64, error) {
	listed, err := kadm.NewClient(client).ListTransactions(ctx, nil, []string{"Ongoing"})
	open := map[string]uint64{}
	for id, transaction := range listed {
		// An id ends in :<sink>:<attempt>:<task>:<slot>.
		parts := strings.Split(id, ":")
		if transaction.State != "Ongoing" || len(parts) < 5 {
			continue
		}
		attemptAt := len(parts) - 3
		number, err := strconv.ParseUint(parts[attemptAt], 10, 64)
		if err == nil && strings.HasSuffix(strings.Join(parts[:attemptAt], ":"), ":"+step) {
			open[id] = number
		}
	}
	return open, err
}

func belongsTo(id string, attempt stream.Attempt) bool {
	return slices.ContainsFunc(append([]string{attempt.JobUID}, attempt.FormerUIDs...), func(uid string) bool {
		return strings.Contains(id, idInfix(uid, attempt.Step))
	})
}

// describeOpen returns those of the transactions that are still open, oldest first.
func describeOpen(ctx context.Context, client *kgo.Client, ids []string) ([]kadm.DescribedTransaction, error) {
	if len(ids) == 0 {
		return nil, nil // no ids would mean all
	}
	described, err := kadm.NewClient(client).DescribeTransactions(ctx, ids...)
	var open []kadm.DescribedTransaction
	for _, t := range described {
		if t.Err == nil && t.State == "Ongoing" {
			open = append(open, t)
		} else if kerr.IsRetriable(t.Err) {
			err = cmp.Or(err, t.Err)
		}
	}
	slices.SortFunc(open, func(a, b kadm.DescribedTransaction) int { return cmp.Compare(a.StartTimestamp, b.StartTimestamp) })
	return open, err
}

// warnOfForeign explains why a job that was copied from a killed one may seem to write nothing.
// It must not abort the other's transactions: that job may still run, or be resumed.
func (c *committer) warnOfForeign(ctx context.Context, client *kgo.Client, ids []string) {
	open, _ := describeOpen(ctx, client, ids) // a warning is not worth a failure
	for _, t := range open {
		if _, ours := t.Topics[c.cfg.Topic]; ours {
			expiry := time.UnixMilli(t.StartTimestamp + int64(t.TimeoutMillis)).UTC()
			warning.Once("ForeignTransaction", c.cfg.Topic, "Another job has transaction %s open in topic %s. If that job "+
				"was killed, consumers will see none of this job's output until the transaction expires at %s, "+
				"or is aborted with Kafka's tools.", t.TxnID, c.cfg.Topic, expiry.Format(time.RFC3339))
			return
		}
	}
}

// OldestUncommitted finds the oldest open transaction that any job's sink of this name began in this attempt.
func (c *committer) OldestUncommitted(ctx context.Context, step string, attempt uint64) (string, time.Time, error) {
	client, release, err := c.admin.hold()
	if err != nil {
		return "", time.Time{}, err
	}
	defer release()
	var open []kadm.DescribedTransaction
	err = persist(ctx, func() error {
		listed, err := listOpen(ctx, client, step)
		if err != nil {
			return err
		}
		var ids []string
		for id, number := range listed {
			if number == attempt {
				ids = append(ids, id)
			}
		}
		open, err = describeOpen(ctx, client, ids)
		return err
	})
	switch {
	case errors.As(err, new(*kadm.AuthError)), err == nil && len(open) == 0:
		return "", time.Time{}, nil
	case err != nil:
		return "", time.Time{}, c.admin.explain("list the open transactions", err)
	}
	return "Kafka transaction " + open[0].TxnID, time.UnixMilli(open[0].StartTimestamp), nil
}

// Destination is equal for sinks that write to the same place.
func (c *committer) Destination() string {
	return fmt.Sprintf("topic %s at %s", c.cfg.Topic, strings.Join(slices.Sorted(slices.Values(c.cfg.Brokers)), ","))
}

// bumpEpoch aborts an id's open transaction, if any, and shuts out the client that had it.
func bumpEpoch(ctx context.Context, client *kgo.Client, id string, timeout time.Duration) error {
	req := kmsg.NewPtrInitProducerIDRequest()
	req.TransactionalID, req.TransactionTimeoutMillis = &id, int32(timeout.Milliseconds())
	resp, err := req.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(resp.ErrorCode)
}
