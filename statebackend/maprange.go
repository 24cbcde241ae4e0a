package statebackend

import (
	"iter"

	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
	"github.com/weirstream/weir/statebackend/internal/hashed"
	"github.com/weirstream/weir/statebackend/internal/sorted"
)

// Range yields copies of the items with from <= key < to, in key order. A nil bound is open.
// It sees changes made to later keys meanwhile.
func (m *Map[K, V]) Range(from, to *K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.each(&mapCursor[K, V]{}, from, to, yield) }
}

// Backward is [Map.Range] from the greatest key to the least.
func (m *Map[K, V]) Backward(from, to *K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		m.each(&mapCursor[K, V]{backward: true, passed: to != nil}, to, from, yield)
	}
}

// BackwardFrom is [Map.Backward] for the keys that are not greater than start.
func (m *Map[K, V]) BackwardFrom(start K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.each(&mapCursor[K, V]{backward: true}, &start, nil, yield) }
}

// Floor returns a copy of the item with the greatest key that is not greater than k.
func (m *Map[K, V]) Floor(k K) (key K, value V, found bool) {
	for key, value := range m.BackwardFrom(k) {
		return key, value, true
	}
	return key, value, false
}

// Empty reports whether the map has no item.
func (m *Map[K, V]) Empty() bool {
	var c mapCursor[K, V]
	return !m.start(&c, nil, nil) || m.next(&c) == nil
}

func (m *Map[K, V]) each(c *mapCursor[K, V], first, end *K, yield func(K, V) bool) {
	started := m.start(c, first, end)
	if !started {
		return
	}
	var space [48]byte
	id, hash, visit := append(space[:0], m.id...), m.hash, m.b.visit
	for it := m.next(c); it != nil; it = m.next(c) {
		k, v := it.key, it.value
		if m.refreshes(it.stamp) {
			stamp, hot := m.restamp(it.stamp), m.edit(c.entry, k, nil)
			hot.Value.value, hot.Value.stamp, hot.Value.flags = v, stamp, hot.Value.flags|present
			m.changed(c.entry, hot, false)
			m.b.makeRoom()
		}
		if m.coder.mutable() {
			v = m.coder.Clone(v)
		}
		if !yield(k, v) {
			return
		}
		m.needVisit(visit)
		if m.moves != c.moves {
			c.entry = m.hot.Find(hash, id)
			if c.entry == nil {
				return
			}
			m.reseek(c)
		}
	}
}

// mapCursor merges a map's hot items with its rows. It holds nothing of Pebble's while user code runs.
type mapCursor[K, V any] struct {
	entry        *hashed.Entry[hotMap[K, V]]
	backward     bool
	moves, trims uint64
	// last is where the cursor stands, if it hasKey, and key its decoded form. passed says that it is not to be shown.
	last           sorted.Key
	key            K
	hasKey, passed bool
	// end is where the cursor stops, if it is bounded. As a lower bound it is shown, and as an upper one not.
	end     sorted.Key
	endKey  K
	bounded bool
	at      sorted.Position
	// cold holds the rows that were read ahead, and readBytes how much the last read took.
	cold      []sorted.Item[item[K, V]]
	coldDone  bool
	readBytes int64
}

// order is negative if the cursor comes to a before b.
func (c *mapCursor[K, V]) order(a, b sorted.Key) int {
	if c.backward {
		return b.Compare(a)
	}
	return a.Compare(b)
}

func (c *mapCursor[K, V]) beyondEnd(key sorted.Key) bool {
	return c.bounded && (key.Compare(c.end) < 0) == c.backward
}

// start reports false if there is surely nothing to show.
func (m *Map[K, V]) start(c *mapCursor[K, V], first, end *K) bool {
	c.entry = m.open(false)
	if c.entry == nil {
		return false
	}
	if h := &c.entry.Payload; h.partial && h.tried < forLoop {
		m.load(c.entry, forLoop)
	}
	if m.b.modest && c.entry.Size > m.b.bufferBytes {
		m.b.modest = false // a large map that is read is worth the whole share
	}
	if first != nil {
		c.last, c.key, c.hasKey = m.view(*first).Clone(), *first, true
	}
	if end != nil {
		c.end, c.endKey, c.bounded = m.view(*end).Clone(), *end, true
	}
	m.reseek(c)
	return !c.hasKey || !c.beyondEnd(c.last)
}

func (m *Map[K, V]) reseek(c *mapCursor[K, V]) {
	items := &c.entry.Payload.items
	at, found := items.Seek(c.last)
	switch {
	case c.backward && !c.hasKey:
		at = items.Last()
	case c.backward && (c.passed || !found):
		at = items.Previous(at)
	case found && c.passed:
		at = items.Next(at)
	}
	if c.trims != m.trims {
		c.cold, c.coldDone = nil, false
	}
	c.at, c.moves, c.trims = at, m.moves, m.trims
}

// next returns the next item to show, or nil.
func (m *Map[K, V]) next(c *mapCursor[K, V]) *item[K, V] {
	for h := &c.entry.Payload; ; {
		it, order := h.items.At(c.at), -1
		if h.partial {
			if len(c.cold) == 0 && !c.coldDone && c.needsRows(it) {
				m.readAhead(c)
			}
			if len(c.cold) > 0 {
				order = 1
				if it != nil {
					order = c.order(it.Key, c.cold[0].Key)
				}
			}
		}
		if order > 0 {
			it = &c.cold[0]
		}
		if it == nil || c.beyondEnd(it.Key) {
			return nil
		}
		if order >= 0 {
			c.cold = c.cold[1:]
		}
		switch {
		case order > 0:
		case c.backward:
			c.at = h.items.Previous(c.at)
		default:
			c.at = h.items.Next(c.at)
		}
		c.last, c.key, c.hasKey, c.passed = it.Key, it.Value.key, true, true
		if it.Value.flags&present != 0 && !m.hidden(it.Value.stamp) {
			return &it.Value
		}
	}
}

// needsRows reports whether the cold tier may have an item before next, which is the next hot one or nil.
func (c *mapCursor[K, V]) needsRows(next *sorted.Item[item[K, V]]) bool {
	h := &c.entry.Payload
	startsInGap := next != nil && c.hasKey && h.gap.holds(c.last)
	if startsInGap && (h.gap.holds(next.Key) || next.Key == h.gap.before) {
		return false
	}
	if c.backward {
		return next == nil || !h.hotAt(next.Key)
	}
	return !c.hasKey || !h.hotAt(c.last)
}

func (m *Map[K, V]) readAhead(c *mapCursor[K, V]) {
	lower := m.prefixOf(nil, c.entry)
	upper := coldrow.After(lower)
	near, far := &lower, &upper
	if c.backward {
		near, far = far, near
	}
	if c.bounded {
		*far = m.keys.Append(m.prefixOf(nil, c.entry), c.endKey)
	}
	if c.hasKey {
		*near = m.keys.Append(m.prefixOf(nil, c.entry), c.key)
		if c.passed != c.backward {
			*near = append(*near, 0) // just above the key
		}
	}
	// Many loops want only the first item, or the first few.
	if c.readBytes == 0 {
		c.readBytes = 1
	} else {
		c.readBytes = min(max(4*c.readBytes, 4<<10), 64<<10)
	}
	c.cold, c.coldDone = m.readRows(c.entry, cold.Span{Lower: lower, Upper: upper, Backward: c.backward}, c.readBytes)
	if !c.backward {
		c.noteGap()
	}
}

// noteGap remembers the keys for which a read has just found no row, since new keys tend to come one after another.
func (c *mapCursor[K, V]) noteGap() {
	switch h := &c.entry.Payload; {
	case len(c.cold) > 0:
		h.gap = &keyGap{after: c.last, before: c.cold[0].Key}
	case !c.bounded && h.coldLast == nil:
		last := c.last
		h.coldLast = &last
	}
}
