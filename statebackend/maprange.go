package statebackend

import (
	"iter"

	"github.com/weirstream/weir/statebackend/internal/row"
	"github.com/weirstream/weir/statebackend/internal/sorted"
	"github.com/weirstream/weir/statebackend/internal/table"
)

// Range yields copies of the items with from <= key < to, in key order. A nil bound is open.
// It sees changes made to later keys meanwhile.
func (m *Map[K, V]) Range(from, to *K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.each(from, to, yield) }
}

// Empty reports whether the map has no item.
func (m *Map[K, V]) Empty() bool {
	var c mapCursor[K, V]
	return !m.start(&c, nil, nil) || m.next(&c) == nil
}

func (m *Map[K, V]) each(from, to *K, yield func(K, V) bool) {
	var c mapCursor[K, V]
	if !m.start(&c, from, to) {
		return
	}
	var space [48]byte
	id, hash := append(space[:0], m.id...), m.hash
	for it := m.next(&c); it != nil; it = m.next(&c) {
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
		if m.moves != c.moves {
			if c.entry = m.table.Find(hash, id); c.entry == nil {
				return
			}
			m.reseek(&c)
		}
	}
}

// mapCursor merges a map's hot items with its rows. It holds nothing of Pebble's while user code runs.
type mapCursor[K, V any] struct {
	entry        *table.Entry[hotMap[K, V]]
	moves, trims uint64
	// last is the key last passed, or before that the lower bound; key is its decoded form, if it has one.
	last, end         sorted.Key
	key, endKey       K
	hasKey, passed    bool
	bounded, coldDone bool
	at                sorted.Position
	cold              []sorted.Item[item[K, V]]
}

func (m *Map[K, V]) start(c *mapCursor[K, V], from, to *K) bool {
	if c.entry = m.open(false); c.entry == nil {
		return false
	}
	if h := &c.entry.Payload; h.partial && h.tried < forLoop {
		m.load(c.entry, forLoop)
	}
	if from != nil {
		c.last, c.key, c.hasKey = m.view(*from).Clone(), *from, true
	}
	if to != nil {
		c.end, c.endKey, c.bounded = m.view(*to).Clone(), *to, true
	}
	m.reseek(c)
	return !c.bounded || c.last.Compare(c.end) < 0
}

func (m *Map[K, V]) reseek(c *mapCursor[K, V]) {
	items := &c.entry.Payload.items
	at, found := items.Seek(c.last)
	if c.at = at; found && c.passed {
		c.at = items.Next(at)
	}
	if c.trims != m.trims {
		c.cold, c.coldDone = nil, false
	}
	c.moves, c.trims = m.moves, m.trims
}

// next returns the next item to show, or nil.
func (m *Map[K, V]) next(c *mapCursor[K, V]) *item[K, V] {
	for h := &c.entry.Payload; ; {
		it, order := h.items.At(c.at), -1
		if h.partial {
			if len(c.cold) == 0 && !c.coldDone {
				m.readAhead(c)
			}
			if len(c.cold) > 0 {
				if order = 1; it != nil {
					order = it.Key.Compare(c.cold[0].Key)
				}
			}
		}
		if order > 0 {
			it = &c.cold[0]
		}
		if it == nil || c.bounded && it.Key.Compare(c.end) >= 0 {
			return nil
		}
		if order >= 0 {
			c.cold = c.cold[1:]
		}
		if order <= 0 {
			c.at = h.items.Next(c.at)
		}
		c.last, c.key, c.hasKey, c.passed = it.Key, it.Value.key, true, true
		if it.Value.flags&present != 0 && !m.hidden(it.Value.stamp) {
			return &it.Value
		}
	}
}

func (m *Map[K, V]) readAhead(c *mapCursor[K, V]) {
	lower := m.prefixOf(nil, c.entry)
	upper := row.After(lower)
	if c.bounded {
		upper = m.keys.Append(m.prefixOf(nil, c.entry), c.endKey)
	}
	if c.hasKey {
		lower = m.keys.Append(lower, c.key)
	}
	// Many loops want only the first few items.
	most := int64(2 << 10)
	if c.passed {
		lower, most = append(lower, 0), 64<<10
	}
	c.cold, c.coldDone = m.readRows(c.entry, lower, upper, most)
}
