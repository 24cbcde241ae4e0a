package task

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/memory"
)

const (
	// peekRecords and peekTime end the search for a split's first good record.
	peekRecords = 1024
	peekTime    = 10 * time.Second
)

// unopened is a split that waits for its turn.
type unopened struct {
	state checkpoint.SplitState
	// first is the time of its first good record, if that was looked up, and else [eventtime.None].
	first int64
	// bound is a watermark that the split has already or will have after that record.
	// So whatever it holds at or before bound is late in any case.
	bound int64
}

func (u unopened) split() graph.Split {
	return graph.Split{Name: u.state.Name, Position: u.state.Position, Size: u.state.Size}
}

// splitQueue holds a task's unopened splits, and gives them out in order of event time.
// Names only settle ties, since they may say anything.
type splitQueue struct {
	// A split is fresh, then may be peeked at, and is then placed by its bound. Each list is in that order.
	fresh, peeking, placed []unopened
	// peek starts to look up first records, and sends them to firsts when it has all.
	peek   func([]unopened)
	firsts chan []int64
}

func (q *splitQueue) add(states []checkpoint.SplitState) {
	q.fresh = slices.Grow(q.fresh, len(states))
	for _, state := range states {
		q.fresh = append(q.fresh, unopened{state: state, first: eventtime.None, bound: state.Watermark})
	}
	sortByBound(q.fresh)
}

func sortByBound(splits []unopened) {
	slices.SortStableFunc(splits, func(a, b unopened) int { return cmp.Compare(a.bound, b.bound) })
}

func (q *splitQueue) len() int { return len(q.fresh) + len(q.peeking) + len(q.placed) }

// sort moves splits on toward their places. With withPeek, fresh ones get there by their first records.
func (q *splitQueue) sort(withPeek bool, maxDelay *time.Duration) {
	if len(q.firsts) > 0 {
		for i, first := range <-q.firsts {
			u := &q.peeking[i]
			u.first, u.bound = first, max(u.bound, eventtime.Add(first, -*maxDelay-1))
		}
		q.place(q.peeking)
		q.peeking = nil
	}
	switch {
	case len(q.fresh) == 0 || len(q.peeking) > 0:
	case withPeek:
		q.peeking, q.fresh = q.fresh, nil
		q.peek(q.peeking)
	default:
		q.place(q.fresh)
		q.fresh = nil
	}
}

func (q *splitQueue) place(splits []unopened) {
	if len(q.placed) > 0 {
		splits = append(q.placed, splits...)
	}
	q.placed = splits
	sortByBound(q.placed)
}

// pop returns the next split to open.
func (q *splitQueue) pop() (next unopened, ok bool) {
	if len(q.placed) == 0 {
		return next, false
	}
	next, q.placed = q.placed[0], q.placed[1:]
	if len(q.placed) == 0 {
		q.placed = nil // frees a long list
	}
	return next, true
}

// least returns the lowest bound, and the split that has it.
func (q *splitQueue) least() (bound int64, name string) {
	bound = eventtime.End
	for _, splits := range [...][]unopened{q.placed, q.peeking, q.fresh} {
		if len(splits) > 0 && splits[0].bound < bound {
			bound, name = splits[0].bound, splits[0].state.Name
		}
	}
	return bound, name
}

// firstTimes looks into as many splits at once as may be open.
func firstTimes(ctx context.Context, node *graph.Node, budget *memory.ReadAhead, splits []unopened) []int64 {
	firsts := make([]int64, len(splits))
	var group errgroup.Group
	group.SetLimit(mostOpen)
	for i, u := range splits {
		firsts[i] = eventtime.None
		if begun := u.state.Latest != eventtime.None; !begun && ctx.Err() == nil {
			group.Go(func() error {
				account := budget.Open(node.Name, false)
				defer account.Close()
				return Catch(func() (err error) {
					firsts[i], err = firstTime(ctx, node.Source, account, u.split())
					return err
				})
			})
		}
	}
	_ = group.Wait() // a split that fails here is opened first, and its reader reports the fault
	return firsts
}

func firstTime(ctx context.Context, source *graph.Source, account *memory.Split, split graph.Split) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, peekTime)
	defer cancel()
	split.Position = slices.Clone(split.Position)
	reader, err := source.Open(ctx, split)
	if err != nil {
		return eventtime.None, err
	}
	defer func() { _ = reader.Close() }() // nothing is written, so nothing can be lost
	for limit := 1; limit <= peekRecords; limit *= 2 {
		wantBytes, err := account.Reserve(ctx)
		if err != nil {
			return eventtime.None, err
		}
		chunk, err := reader.Read(ctx, limit, wantBytes)
		account.Read(chunk.Bytes)
		account.Emitted(chunk.Bytes)
		if first := source.FirstTime(chunk); first != eventtime.None || err != nil {
			return first, err
		}
	}
	return eventtime.None, nil
}
