// Package pattern builds the operator that finds runs of rows which follow a pattern.
//
// It keeps no rows. Each way in which the latest rows of a key could begin a match is one entry of state, with a tally
// for each value that the conditions and the result read. A row moves every such attempt on, forks it or ends it.
// What is built here follows the rules of package stream.
package pattern

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/internal/sequence"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

const (
	// maxAttempts is the most partial matches that a key may have.
	maxAttempts  = 10_000
	measureList  = "aggregate"
	kind         = "match"
	attemptState = "attempts"
)

// Build adds a [plan.Match].
func Build(w operator.Wiring, op *plan.Match) operator.Outputs {
	list := layout.List{Name: measureList, Role: layout.Aggregates}
	for _, r := range op.Measures {
		list.Meanings = append(list.Meanings, r.String())
	}
	return sequence.Build(w, &op.Sequence, sequence.Operator{
		Kind: kind, Settings: []string{op.Pattern(), op.Skipping()}, Lists: []layout.List{list},
		Start: func(s *stream.Setup, l layout.Layout) sequence.Consumer {
			return &task{matcher: newMatcher(op, l), stored: stream.MapOf[int64, attempt](s, attemptState)}
		},
	})
}

// An attempt is a partial match, or a whole one that waits for those before it. Its fields are part of the stored format.
type attempt struct {
	// First and Last number its rows. The numbers start again when a key has no attempt.
	First int64 `cbor:"first"`
	Last  int64 `cbor:"last"`
	// Began and Ended are the times of those rows.
	Began int64 `cbor:"began"`
	Ended int64 `cbor:"ended"`
	// Term took the last row, and has Taken that many.
	Term  int  `cbor:"term"`
	Taken int  `cbor:"taken"`
	Whole bool `cbor:"whole"`
	// Target is the row to skip to, and negative while there is none.
	Target int64 `cbor:"target"`
	// Tallies goes by slot.
	Tallies []tally `cbor:"tallies"`
}

type task struct {
	*matcher
	// stored has a key's attempts by their first rows, numbered from 0. The first one is never whole.
	stored *stream.MapState[int64, attempt]
}

func (t *task) Advance(ctx *sequence.Context, now int64, rows iter.Seq[row.Row]) error {
	attempts := t.load()
	loaded := len(attempts)
	attempts = slices.DeleteFunc(attempts, func(a attempt) bool { return !a.Whole && t.deadline(a) <= now })
	attempts, err := t.settle(ctx, attempts, now)
	if err != nil {
		return err
	}
	changed := len(attempts) != loaded
	for r := range rows {
		changed = true
		attempts, err = t.step(attempts, r.Values, now)
		if err == nil {
			attempts, err = t.settle(ctx, attempts, now)
		}
		if err != nil {
			return fmt.Errorf("at %s, %w", cmp.Or(r.Origin.String(), "the row "+row.OfArray(r.Values).Describe()), err)
		}
	}
	if changed {
		t.save(attempts, loaded)
	}
	if len(attempts) > 0 && t.op.Within > 0 {
		sequence.Wake(ctx, &t.op.Sequence, t.deadline(attempts[0]))
	}
	return nil
}

// deadline returns the first instant that is too late for an attempt.
func (t *task) deadline(a attempt) int64 {
	if t.op.Within == 0 {
		return eventtime.End
	}
	return eventtime.Add(a.Began, t.op.Within)
}

// load looks attempts up one by one, which the state's cache answers faster than a scan.
func (t *task) load() (attempts []attempt) {
	for {
		a, found := t.stored.Get(int64(len(attempts)))
		if !found {
			return attempts
		}
		attempts = append(attempts, a)
	}
}

func (t *task) save(attempts []attempt, replaced int) {
	for i, a := range attempts {
		t.stored.Set(int64(i), a)
	}
	for i := len(attempts); i < replaced; i++ {
		t.stored.Delete(int64(i))
	}
}

// settle emits the matches that no earlier attempt can overrule, and drops the attempts that they skip.
func (t *task) settle(ctx *sequence.Context, attempts []attempt, now int64) ([]attempt, error) {
	for len(attempts) > 0 && attempts[0].Whole {
		match := attempts[0]
		next, err := t.resumption(match)
		if err != nil {
			return nil, err
		}
		values, err := t.results(match)
		if err != nil {
			return nil, err
		}
		ctx.Emit(row.Row{Values: append(values, row.OfDuration(time.Duration(now-match.Ended)))})
		for len(attempts) > 0 && attempts[0].First < next {
			attempts = attempts[1:]
		}
	}
	return attempts, nil
}

// resumption returns the first row at which a match may start after this one.
func (t *task) resumption(match attempt) (int64, error) {
	switch {
	case t.op.Skip == plan.SkipToNextRow:
		return match.First + 1, nil
	case t.op.Skip == plan.SkipPastLastRow:
		return match.Last + 1, nil
	case match.Target < 0:
		return 0, fmt.Errorf("a match has no row for AFTER MATCH %s; skip to a variable that every match has",
			t.op.Skipping())
	case match.Target == match.First:
		return 0, fmt.Errorf("AFTER MATCH %s leads back to the first row of a match; skip to a later variable",
			t.op.Skipping())
	}
	return match.Target, nil
}

func (t *task) Forget() { t.stored.Clear() }
