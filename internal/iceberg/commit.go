package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/ledger"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/retry"
)

// committing is the policy for a commit that met another writer's, or got no answer.
var committing = retry.Policy{Retries: 12, First: 20 * time.Millisecond, Longest: 2 * time.Second}

// commitPatience is how long after its first try a commit may start another.
const commitPatience = 30 * time.Second

// Group implements [ledger.Keeper]. No two tables share a transaction.
func (s *Sink) Group() string { return fmt.Sprintf("iceberg %p", s) }

// Vet implements [ledger.Keeper].
func (s *Sink) Vet(ctx context.Context, attempt ledger.Attempt, parts []ledger.Part) error {
	t, err := s.open(ctx, false)
	if errors.Is(err, ErrNoTable) && s.config.Create {
		return nil
	}
	if err != nil || attempt.GoOn {
		return err
	}
	return eachDebt(parts, func(d debt) error {
		held, err := t.progressOf(attempt, d.Part)
		if err != nil {
			return err
		}
		return d.check(s.Destination(), held)
	})
}

// Recover implements [ledger.Keeper].
func (s *Sink) Recover(ctx context.Context, attempt ledger.Attempt, parts []ledger.Part) error {
	t, err := s.open(ctx, true)
	if err != nil {
		return err
	}
	return eachDebt(parts, func(d debt) error {
		c := commit{Sink: s, attempt: attempt, debt: d, name: s.config.Table, uuid: t.UUID, restores: true}
		if tokens := slices.Concat(d.ready, d.open); len(tokens) > 0 && tokens[0].TableUUID != t.UUID {
			if err := c.payFormerTable(ctx, tokens[0]); err != nil {
				return err
			}
			c.debt = debt{Part: ledger.Part{Step: d.Step, Mark: d.mark()}}
		}
		if err := c.run(ctx); err != nil {
			return err
		}
		s.dropJournals(ctx, t, attempt, d.Step)
		return nil
	})
}

// Record implements [ledger.Keeper]. While the catalog or the storage is away, only the checkpoint fails.
func (s *Sink) Record(ctx context.Context, attempt ledger.Attempt, parts []ledger.Part) error {
	return eachDebt(parts, func(d debt) error {
		c := commit{Sink: s, attempt: attempt, debt: d, name: s.config.Table, uuid: d.ready[0].TableUUID}
		err := c.run(ctx)
		if retry.IsPassing(err) || errors.Is(err, objstore.ErrUnavailable) {
			return control.Failf(control.ReasonStorage, "%v", err)
		}
		if err != nil {
			return err
		}
		for _, t := range d.ready {
			if t.Journal.End > 0 {
				warnOfLeftovers(s.access.latest().sweep(ctx, t.Journal.Prefix, func(string) bool { return true }))
			}
		}
		return nil
	})
}

func eachDebt(parts []ledger.Part, use func(debt) error) error {
	for _, p := range parts {
		d, err := debtOf(p)
		if err == nil {
			err = use(d)
		}
		if err != nil {
			return p.Blame(err)
		}
	}
	return nil
}

// dropJournals deletes those of earlier attempts.
func (s *Sink) dropJournals(ctx context.Context, t *table, attempt ledger.Attempt, step string) {
	if s.config.CommitInterval == 0 {
		return
	}
	isEarlier := func(name string) bool {
		digits, _, _ := strings.Cut(name, "-")
		number, err := strconv.ParseUint(digits, 10, 64)
		return err == nil && number < attempt.Number
	}
	for _, uid := range append([]string{attempt.JobUID}, attempt.FormerUIDs...) {
		warnOfLeftovers(s.access.of(t).sweep(ctx, journalPrefix(&t.metadata, uid, step), isEarlier))
	}
}

func warnOfLeftovers(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		slog.Warn("an Iceberg sink's journal could not be deleted; removing the table's orphan files will", "error", err)
	}
}

// A commit pays a debt to a table.
type commit struct {
	*Sink
	attempt ledger.Attempt
	debt    debt
	name    Name
	uuid    string
	// restores is set for an attempt's first commit, which takes the table over.
	// visits is set instead for a table that the job no longer writes to.
	restores, visits bool
}

var errReplaced = errors.New("it has been dropped and created anew")

// payFormerTable commits the tokens of a job that wrote to another table.
func (c commit) payFormerTable(ctx context.Context, first token) error {
	c.name, c.uuid, c.restores, c.visits = first.Table, first.TableUUID, false, true
	err := c.run(ctx)
	if !errors.Is(err, ErrNoTable) && !errors.Is(err, errReplaced) {
		return err
	}
	if c.attempt.GoOn {
		return nil
	}
	return fmt.Errorf("the checkpoint covers rows that may not have reached the table %v, but %w; "+
		"to go on without them, %s", c.name, err, goOn)
}

const goOn = "set spec.restore.acceptDestinations (--accept-destinations)"

// run tries until the table holds the debt. Each try starts from what the table holds then, so none does harm.
func (c *commit) run(ctx context.Context) error {
	try := func() error { return c.try(ctx) }
	err := try() // It may take long by itself, if it replays a journal.
	patient, cancel := context.WithTimeout(ctx, commitPatience)
	defer cancel()
	return committing.WhilePassing(patient, err, try)
}

func (c *commit) try(ctx context.Context) error {
	t, err := c.catalog.load(ctx, c.name)
	if err != nil {
		return err
	}
	if t.UUID != c.uuid {
		return fmt.Errorf("cannot commit to the table %v, since %w", c.name, errReplaced)
	}
	held, err := t.progressOf(c.attempt, c.debt.Part)
	if err != nil {
		return err
	}
	next, err := c.after(held)
	if err != nil || next == held {
		return err
	}
	request := t.change()
	if len(c.debt.unpaid(held)) > 0 {
		if err := c.addSnapshot(ctx, t, held, request); err != nil {
			return err
		}
	}
	text, err := json.Marshal(next)
	if err != nil {
		return err
	}
	request.setProperties(map[string]string{propertyOf(c.debt.Part): string(text)})
	return c.send(ctx, t, request)
}

// after returns what the table is to hold after the commit, or why there must be none.
func (c *commit) after(held progress) (progress, error) {
	next := progress{c.debt.mark(), c.attempt.JobUID, c.attempt.Number}
	switch {
	case c.visits && len(c.debt.unpaid(held)) == 0:
		return held, nil
	case c.visits:
		return progress{next.Mark, held.JobUID, held.Attempt}, nil
	case !c.restores:
		if err := held.displacement(c.Destination(), c.attempt); err != nil {
			return held, err
		}
	}
	if c.attempt.GoOn {
		return next, nil
	}
	return next, c.debt.check(c.Destination(), held)
}

func (c *commit) send(ctx context.Context, t *table, request *change) error {
	err := c.catalog.update(ctx, c.name, request)
	if hasStatus(err, http.StatusBadRequest) {
		// That is how some catalogs refuse a sequence number that a commit to another branch has used meanwhile.
		if now, failed := c.catalog.load(ctx, c.name); failed == nil && now.LastSequence != t.LastSequence {
			return retry.Passing{Err: err}
		}
	}
	if hasStatus(err, http.StatusConflict) {
		return retry.Passing{Err: err}
	}
	return err
}

func (c *commit) addSnapshot(ctx context.Context, t *table, held progress, request *change) error {
	files := c.access.of(t)
	if c.restores || c.visits {
		if err := c.revive(ctx, t, files, held); err != nil {
			return err
		}
	}
	tokens := c.debt.unpaid(held)
	if len(tokens) == 0 {
		return nil
	}
	d, err := newDraft(ctx, &t.metadata, files, tokens)
	if err != nil {
		return retryIfOutdated(err)
	}
	d.Summary["weir.job-uid"] = c.debt.mark().JobUID
	d.Summary["weir.checkpoint"] = strconv.FormatUint(tokens[len(tokens)-1].Checkpoint, 10)
	if slices.ContainsFunc(d.added, d.missesRows) {
		at := slices.IndexFunc(t.Specs, func(s spec) bool { return len(s.Fields) == 0 })
		if at < 0 {
			return c.addUnpartitionedSpec(ctx, t)
		}
		if err := d.widenDeletes(ctx, t.Specs[at]); err != nil {
			return err
		}
	}
	if err := d.store(ctx); err != nil {
		return retryIfOutdated(err)
	}
	request.addSnapshot(d.snapshot, t.Refs[mainBranch])
	return nil
}

// retryIfOutdated asks for another try if a file of the current snapshot is gone, as after a commit and an expiry.
func retryIfOutdated(err error) error {
	if errors.Is(err, objstore.ErrNotFound) {
		return retry.Passing{Err: err}
	}
	return err
}

// addUnpartitionedSpec leaves the default spec as it is. The catalog picks the id, so the commit then starts over.
func (c *commit) addUnpartitionedSpec(ctx context.Context, t *table) error {
	request := t.change()
	request.addSpec(spec{ID: slices.MaxFunc(t.Specs, func(a, b spec) int { return a.ID - b.ID }).ID + 1, Fields: []specField{}})
	if err := c.send(ctx, t, request); err != nil {
		return err
	}
	return retry.Passing{Err: errors.New("the catalog does not add a spec without partitions, which deletes need")}
}

// revive readies the tokens of an earlier attempt.
func (c *commit) revive(ctx context.Context, t *table, files storage, held progress) (err error) {
	for _, unpaid := range c.debt.unpaid(held) {
		err = unpaid.checkFiles(ctx, files)
		if err != nil {
			break
		}
	}
	for i := 0; i < len(c.debt.open) && err == nil; i++ {
		err = c.debt.open[i].replay(ctx, files, &t.metadata)
	}
	switch {
	case !errors.Is(err, objstore.ErrNotFound):
		return err
	case c.attempt.GoOn:
		c.debt.ready, c.debt.open = nil, nil
		return nil
	}
	return fmt.Errorf("rows that the checkpoint covers were deleted before they reached the table %v: %w; "+
		"was that the removal of orphan files? To go on without them, %s", c.name, err, goOn)
}
