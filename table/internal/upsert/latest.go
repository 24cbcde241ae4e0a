package upsert

import (
	"math"
	"slices"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/row"
)

// keptRows has all rows of each key, so that when the latest is removed the one before it can take its place.
// What is pending is the last row that was removed, and the removals that wait for their additions.
type keptRows struct {
	*output
	// copies has the rows by their identity, and byAge their records.
	copies *stream.MapState[operator.ID, copies]
	byAge  *stream.MapState[age, row.Value]
}

// age orders rows by event time, and then as they came.
type age struct{ Time, Serial int64 }

type copies struct {
	Count int64 `cbor:"count"`
	Age   age   `cbor:"age"`
}

func (o *output) keepingRows(s *stream.Setup) handler {
	k := &keptRows{
		output: o,
		copies: stream.MapOf[operator.ID, copies](s, "copies"),
		byAge:  stream.MapOf[age, row.Value](s, "rows"),
	}
	o.atCheckpoints(s, k.writeLatest)
	return func(ctx *stream.Context[row.Row], r operator.Keyed) error {
		p, _ := o.pending.Get()
		c := countedOf(ctx, r)
		switch {
		case c.Count < 0:
			p.Last = c
			if !k.remove(c) {
				p.Changes = net(p.Changes, c)
			}
		case slices.ContainsFunc(p.Changes, func(early counted) bool { return early.Record == c.Record }):
			p.Changes = net(p.Changes, c)
		default:
			k.add(c)
		}
		o.pending.Set(p)
		return nil
	}
}

func (k *keptRows) add(c counted) {
	id, latest := identity(c.Record), age{Time: c.Time}
	held, found := k.copies.Get(id)
	if found {
		k.byAge.Delete(held.Age)
		latest.Time = max(latest.Time, held.Age.Time)
	}
	if before, _, found := k.byAge.Floor(age{latest.Time, math.MaxInt64}); found && before.Time == latest.Time {
		latest.Serial = before.Serial + 1
	}
	k.copies.Set(id, copies{Count: held.Count + 1, Age: latest})
	k.byAge.Set(latest, c.Record)
}

// remove reports whether the row was there.
func (k *keptRows) remove(c counted) bool {
	id := identity(c.Record)
	held, found := k.copies.Get(id)
	switch {
	case !found:
	case held.Count > 1:
		held.Count--
		k.copies.Set(id, held)
	default:
		k.copies.Delete(id)
		k.byAge.Delete(held.Age)
	}
	return found
}

func (k *keptRows) writeLatest(ctx *stream.Context[row.Row], key row.Key, p pending) {
	k.dropEarly(key, p)
	shown := p.Last
	if latest, record, found := k.byAge.Floor(age{math.MaxInt64, math.MaxInt64}); found {
		shown = counted{Record: record, Count: 1, Time: latest.Time}
	}
	upsertOrDelete(ctx, key, shown)
}
