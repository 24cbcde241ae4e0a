package operator

import (
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/row"
)

// Debts holds the removals that have overtaken their additions. Each cancels its addition when that comes,
// so an operator neither stores nor emits anything for the pair. No debt outlasts a checkpoint.
type Debts struct {
	owed *stream.MapState[ID, int64]
	// open counts them over all keys, which spares most additions a lookup.
	open int64
}

// NewDebts declares the debts of a keyed step, as the state of that name.
func NewDebts[Out any](s *stream.Setup, w Wiring, keyed stream.Keyed[row.Key, Keyed], name string) *Debts {
	d, unmatched := &Debts{owed: stream.MapOf[ID, int64](s, name)}, NewUnmatched(s, w)
	stream.BeforeCheckpoint(s, func(ctx *stream.Context[Out]) error {
		if d.open == 0 {
			return nil
		}
		var example row.Key
		for example = range keyed.Keys(ctx, d.owed) {
			d.owed.Clear()
		}
		unmatched.Drop(d.open, example)
		d.open = 0
		return nil
	})
	return d
}

// Owe records a removal for which the current key has no row.
func (d *Debts) Owe(id ID) {
	d.owed.Update(id, func(count *int64) { *count++ })
	d.open++
}

// Cancels reports whether an addition has been removed already, and settles that debt.
func (d *Debts) Cancels(id ID) bool {
	if d.open == 0 {
		return false
	}
	switch count, _ := d.owed.Get(id); count {
	case 0:
		return false
	case 1:
		d.owed.Delete(id)
	default:
		d.owed.Set(id, count-1)
	}
	d.open--
	return true
}
