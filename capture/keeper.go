package capture

import (
	"context"
	"fmt"

	"github.com/weirstream/weir/capture/pglog"
	"github.com/weirstream/weir/stream"
)

// stored is a row in state. Its count is 0 where there is none, and above 1 only in a table without a key.
type stored struct {
	Row   pglog.Row `cbor:"row"`
	Count int64     `cbor:"count"`
}

// keeper is one task's part of a table.
type keeper[T, Out any] struct {
	*presenter[T, Out]
	byKey stream.Keyed[string, pglog.Event]
	rows  *stream.ValueState[stored]
	// shown has, for each key that has changed during a hold, the row that later steps still have.
	shown *stream.ValueState[stored]
	// released is false during the first hold, when later steps have nothing, and so shown is not needed.
	released bool
	// queue has the rest of a batch from its first event about all rows, as only the batch's end can visit them.
	queue []pglog.Event
}

func newKeeper[T, Out any](s *stream.Setup, byKey stream.Keyed[string, pglog.Event], p *presenter[T, Out]) *keeper[T, Out] {
	k := &keeper[T, Out]{
		presenter: p, byKey: byKey, rows: stream.Value[stored](s, "rows"), shown: stream.Value[stored](s, "shown"),
	}
	released := stream.UnionList[bool](s, "released")
	s.OnOpen(func(context.Context) error {
		k.released = released.Len() > 0
		return nil
	})
	s.OnCheckpoint(func() error {
		released.Clear()
		if k.released && p.isFirstTask {
			released.Append(true)
		}
		return nil
	})
	stream.OnBatchEnd(s, k.takeQueue)
	return k
}

func (k *keeper[T, Out]) take(ctx *stream.Context[Out], e pglog.Event) error {
	if e.Kind >= pglog.Clear || len(k.queue) > 0 {
		k.queue = append(k.queue, e)
		return nil
	}
	return k.change(ctx, e)
}

func (k *keeper[T, Out]) takeQueue(ctx *stream.Context[Out]) (err error) {
	queue := k.queue
	k.queue = nil
	for _, e := range queue {
		switch e.Kind {
		case pglog.Describe:
			k.learn(e.Row)
		case pglog.Clear:
			err = k.clear(ctx, e)
		case pglog.Release:
			err = k.release(ctx, e)
		default:
			k.byKey.Enter(ctx, e.Key)
			err = k.change(ctx, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// change applies an event to the current key.
func (k *keeper[T, Out]) change(ctx *stream.Context[Out], e pglog.Event) error {
	after := stored{Row: e.Row, Count: 1}
	inFirstCopy := e.Held && !k.released
	if inFirstCopy && e.Kind == pglog.Put && !e.Row.IsPartial() {
		k.rows.Set(after) // Later steps have nothing yet, so the row that it replaces need not be read.
		return nil
	}
	before, _ := k.rows.Get()
	switch e.Kind {
	case pglog.Remove:
		after = stored{}
	case pglog.Add, pglog.Subtract:
		if before.Count > 0 {
			after.Row = before.Row
		}
		if e.Kind == pglog.Subtract {
			after.Count = -1
		}
		after.Count += before.Count
	default:
		if e.Row.IsPartial() {
			after.Row = e.Row.Over(before.Row)
		}
	}
	// During a hold the log may tell of rows that were gone when they would have been copied.
	lacksRow := before.Count == 0 && (after.Count <= 0 || after.Row.IsPartial())
	if lacksRow && !e.Held {
		return fmt.Errorf("%s: the log changes a row that the job does not have; "+
			"name its source in spec.restore.dropState (--drop-state) to start again", pglog.Origin(k.table.Name, e.Key))
	}
	return k.replace(ctx, e, before, after)
}

func (k *keeper[T, Out]) replace(ctx *stream.Context[Out], e pglog.Event, before, after stored) error {
	switch {
	case before.Count == after.Count && isSame(before.Row, after.Row):
		return nil
	case after.Count > 0:
		k.rows.Set(after)
	default:
		k.rows.Clear()
	}
	if !e.Held {
		return k.show(ctx, e, before, after)
	}
	if !k.released {
		return nil
	}
	if _, hasChanged := k.shown.Get(); !hasChanged {
		k.shown.Set(before)
	}
	return nil
}

func isSame(a, b pglog.Row) bool { return a.Shape == b.Shape && a.Cells == b.Cells }

func (k *keeper[T, Out]) clear(ctx *stream.Context[Out], e pglog.Event) error {
	for e.Key = range k.byKey.Keys(ctx, k.rows) {
		before, _ := k.rows.Get()
		if err := k.replace(ctx, e, before, stored{}); err != nil {
			return err
		}
	}
	return nil
}

// release shows what has changed during a hold.
func (k *keeper[T, Out]) release(ctx *stream.Context[Out], e pglog.Event) error {
	changed := k.rows
	if k.released {
		changed = k.shown
	}
	for e.Key = range k.byKey.Keys(ctx, changed) {
		var before stored
		after, _ := k.rows.Get()
		if k.released {
			before, _ = k.shown.Get()
			k.shown.Clear()
		}
		// A later removal must equal the row that was shown, also in the time of its commit.
		if before.Count > 0 && after.Count > 0 && isSame(before.Row, after.Row) {
			after.Row = before.Row
			k.rows.Set(after)
		}
		if err := k.show(ctx, e, before, after); err != nil {
			return err
		}
	}
	k.released = true
	return nil
}
