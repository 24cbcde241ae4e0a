package statebackend

import (
	"iter"

	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/row"
	"github.com/weirstream/weir/statebackend/internal/sorted"
	"github.com/weirstream/weir/statebackend/internal/table"
)

// Range yields copies of the items with from <= key < to, in key order. A nil bound is open.
// It sees changes made to later keys meanwhile.
func (m *Map[K, V]) Range(from, to *K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.each(from, to, m.coder.mutable(), yield) }
}

// PeekRange is Range without the copying, for a caller that changes nothing in place.
func (m *Map[K, V]) PeekRange(from, to *K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.each(from, to, false, yield) }
}

// Empty reports whether the map has no item.
func (m *Map[K, V]) Empty() bool {
	var c mapCursor[K, V]
	return !m.start(&c, nil, nil) || m.next(&c) == nil
}

func (m *Map[K, V]) each(from, to *K, copies bool, yield func(K, V) bool) {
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
		if copies {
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

// readRows decodes rows of a map until they take that much memory.
func (m *Map[K, V]) readRows(e *table.Entry[hotMap[K, V]], lower, upper []byte, most int64) (items []sorted.Item[item[K, V]], done bool) {
	m.counts.coldReads++
	id := m.table.ID(e)
	done = true
	must(m.b.store.Scan(lower, upper, func(at cold.Cursor) (bool, error) {
		if most <= 0 {
			done = false
			return false, nil
		}
		data, err := at.ValueAndErr()
		if err != nil {
			return false, err
		}
		tail := at.Key()[row.PrefixLen+len(id):]
		items = append(items, sorted.Item[item[K, V]]{Key: sorted.View(tail).Clone()})
		it := &items[len(items)-1]
		if it.Value.key, err = m.keys.Decode(tail); err != nil {
			return false, m.errorAt(id, err)
		}
		it.Value.stamp, err = m.coder.decode(data, &it.Value.value, id)
		it.Value.flags, it.Value.size = present|stored, m.sizeOf(e, it)
		most -= int64(it.Value.size)
		return true, err
	}))
	return items, done
}

// load makes a partial map whole, if it is small enough for what it is wanted for.
func (m *Map[K, V]) load(e *table.Entry[hotMap[K, V]], purpose effort) {
	h, most := &e.Payload, m.b.loadLimit()
	if h.tried = purpose; purpose == forLookup {
		most = min(most, 2<<10)
	}
	prefix := m.prefixOf(nil, e)
	rows, done := m.readRows(e, prefix, row.After(prefix), most)
	if !done {
		return
	}
	for i := range rows {
		if at, found := h.items.Seek(rows[i].Key); !found {
			h.items.Insert(at, rows[i].Key).Value = rows[i].Value
			m.resize(e, e.Size+int64(rows[i].Value.size))
		}
	}
	var absent []sorted.Key
	for it := range h.items.All() {
		if it.Value.flags&present == 0 {
			absent = append(absent, it.Key)
		}
	}
	for _, key := range absent {
		at, _ := h.items.Seek(key)
		it := h.items.At(at).Value
		if it.flags&dirty != 0 {
			h.listed().deleted = append(h.listed().deleted, it.key)
		}
		m.resize(e, e.Size-int64(it.size))
		h.items.Delete(at)
	}
	m.moves++
	if h.partial = false; h.items.Len() == 0 {
		e.Flags &^= present
	}
}

// loadItem reads one item of a partial map, and keeps it even if it is absent.
func (m *Map[K, V]) loadItem(e *table.Entry[hotMap[K, V]], k K) *sorted.Item[item[K, V]] {
	m.counts.coldReads++
	m.moves++
	items, key := &e.Payload.items, m.view(k)
	at, _ := items.Seek(key)
	it := items.Insert(at, key)
	it.Value.key = k
	must(m.b.store.Get(m.itemKey(e, k), func(data []byte) (err error) {
		it.Value.flags = present | stored
		it.Value.stamp, err = m.coder.decode(data, &it.Value.value, m.table.ID(e))
		return err
	}))
	m.measure(e, it)
	return it
}

func (m *Map[K, V]) itemKey(e *table.Entry[hotMap[K, V]], k K) []byte {
	m.b.rowKey = m.keys.Append(m.rowKey(e), k)
	return m.b.rowKey
}

func (m *Map[K, V]) writeRows(e *table.Entry[hotMap[K, V]]) (partly bool) {
	h := &e.Payload
	var changes mapChanges[K]
	if h.changes != nil {
		changes = *h.changes
	}
	if h.cleared {
		m.b.buffer.Clear(m.rowKey(e))
	}
	for _, k := range changes.deleted {
		m.b.buffer.Delete(m.itemKey(e, k))
	}
	unlisted := h.unlisted
	h.changes, h.pending, h.cleared, h.unlisted = nil, 0, false, false
	if unlisted {
		for it := range h.items.All() {
			m.writeItem(e, it)
		}
	}
	for _, key := range changes.dirty {
		if at, found := h.items.Seek(key); found && !unlisted {
			m.writeItem(e, h.items.At(at))
		}
	}
	return h.changes != nil
}

func (m *Map[K, V]) writeItem(e *table.Entry[hotMap[K, V]], sortedItem *sorted.Item[item[K, V]]) {
	b, it := m.b, &sortedItem.Value
	switch {
	case it.flags&dirty == 0:
		return
	case b.inCall && it.lentIn == uint32(b.call) && e.Flags&b.dirtyNow != 0 && m.pinned(e):
		changes := e.Payload.listed()
		changes.dirty = append(changes.dirty, sortedItem.Key)
		return
	case it.flags&present == 0:
		b.buffer.Delete(m.itemKey(e, it.key))
	default:
		if it.flags&lent != 0 {
			m.measure(e, sortedItem)
		}
		b.rowValue = m.coder.encode(b.rowValue[:0], &it.value, it.stamp, m.table.ID(e))
		b.put(m.itemKey(e, it.key), b.rowValue, it.flags&stored != 0 && !e.Payload.partial)
	}
	it.flags = it.flags&^(dirty|lent) | stored
	e.Flags |= stored
}

func (m *Map[K, V]) trim(e *table.Entry[hotMap[K, V]]) {
	old := e.Payload
	e.Payload = hotMap[K, V]{partial: true, tried: forLoop, changes: old.changes}
	var size int64
	if old.changes != nil { // the items that are on loan
		for _, key := range old.changes.dirty {
			from, _ := old.items.Seek(key)
			if to, found := e.Payload.items.Seek(key); !found {
				it := old.items.At(from).Value
				e.Payload.items.Insert(to, key).Value = it
				size += int64(it.size)
			}
		}
	}
	m.moves++
	m.trims++
	m.resize(e, size)
}

func (m *Map[K, V]) adopt(e *table.Entry[hotMap[K, V]], _ func() ([]byte, error)) error {
	e.Payload.partial, e.Flags = true, e.Flags|present
	return nil
}

func (m *Map[K, V]) expireIn(e *table.Entry[hotMap[K, V]], horizon int64) (done bool) {
	const most = 4096
	items := &e.Payload.items
	at, _ := items.Seek(m.expireFrom)
	var expired []K
	for n := 0; n < most && items.At(at) != nil; n, at = n+1, items.Next(at) {
		if it := &items.At(at).Value; it.flags&present != 0 && m.expiry.Expired(it.stamp, horizon) {
			expired = append(expired, it.key)
		}
	}
	m.expireFrom, done = sorted.Key{}, true
	if it := items.At(at); it != nil {
		m.expireFrom, done = it.Key, false
	}
	for _, k := range expired {
		m.delete(e, k)
	}
	return done
}
