package aggregate

import (
	"slices"

	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// distinct gives a function each value once.
type distinct struct {
	functions
	function
	keepsValues bool
	key         []byte
}

func (d *distinct) add(p *part, in input, sign int64) {
	if d.mode == onlyAdds && d.store.recent.repeats(p, in.value) {
		return
	}
	// Counting integers is the usual case, and needs no key of its own.
	addsInteger := in.value.Kind() == row.Int && d.mode == onlyAdds
	if addsInteger && (d.fitsKeySet(p) || p.read().Seen.hasBlocks()) {
		if d.insertInteger(p, in.value) {
			d.function.add(p, input{}, 1)
		}
		return
	}
	e := entry{Key: string(d.keyOf(in.value)), Count: sign}
	if d.keepsValues {
		e.Value = in.value
	}
	d.take(p, e)
}

func (d *distinct) merge(p, from *part, sign int64) {
	for e := range from.read().Keys.all() {
		d.take(p, e.times(sign))
	}
	for e := range d.store.members(from.read().Seen) {
		d.take(p, e.times(sign))
	}
}

// largeSet is the size from which counting a set at its end costs less than looking each value up on disk.
const largeSet = 4096

func (d *distinct) result(p *part, call *plan.AggregateCall) (row.Value, error) {
	if seen := p.read().Seen; seen != nil && seen.Uncounted {
		d.store.count(seen)
		p.Count = seen.Size
	}
	return d.function.result(p, call)
}

func (d *distinct) take(p *part, e entry) {
	if d.mode == onlyAdds {
		if d.insert(p, e) {
			d.function.add(p, input{value: e.Value, tie: e.Value}, 1)
		}
		return
	}
	held := d.store.change(p.seen(), e)
	switch in, before := (input{value: held.Value, tie: held.Value}), held.Count-e.Count; {
	case before <= 0 && held.Count > 0:
		d.function.add(p, in, 1)
	case before > 0 && held.Count <= 0:
		d.function.add(p, in, -1)
	}
}

// insert adds to a set from which nothing is removed, and reports whether the entry is known to be new.
func (d *distinct) insert(p *part, e entry) (isNew bool) {
	seen := p.read().Seen
	isCountedOnce := !d.keepsValues && d.oneResult
	isLarge := seen.spilled() && seen.Size > largeSet
	switch {
	case d.fitsKeySet(p):
		d.key = append(d.key[:0], e.Key...)
		return d.insertKey(p)
	case isCountedOnce && isLarge && !seen.Blocks:
		d.store.insertUnread(seen, e)
		return false
	}
	return d.insertInBag(p.seen(), e)
}

func (d *distinct) insertInteger(p *part, v row.Value) (isNew bool) {
	if d.fitsKeySet(p) {
		d.key = v.AppendCanonical(d.key[:0])
		return d.insertKey(p)
	}
	return d.store.insertInteger(p.seen(), v.Int())
}

func (d *distinct) insertInBag(b *bag, e entry) (isNew bool) {
	if b.Blocks {
		if n, isInteger := integerIn(e.Key); isInteger {
			return d.store.insertInteger(b, n)
		}
	}
	return d.store.insert(b, e)
}

func (d *distinct) fitsKeySet(p *part) bool { return !d.keepsValues && p.read().Seen == nil }

// insertKey adds d.key to a part's keys, and moves those to a bag once they are too many.
func (d *distinct) insertKey(p *part) (isNew bool) {
	keys := &p.more().Keys
	d.key = slices.Grow(d.key, len("\n"))
	isNew = keys.insert(d.key)
	if len(*keys) > maxInline {
		// A block must be read to be changed, which a set that is counted only once can do without.
		p.seen().Blocks = !d.oneResult
		for e := range keys.all() {
			d.insertInBag(p.seen(), e)
		}
		*keys = nil
	}
	return isNew
}
