package statebackend

import (
	"slices"
	"unsafe"

	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
	"github.com/weirstream/weir/statebackend/internal/hashed"
	"github.com/weirstream/weir/statebackend/internal/sorted"
)

// readRows decodes rows of a map until they take that much memory.
func (m *Map[K, V]) readRows(
	e *hashed.Entry[hotMap[K, V]], span cold.Span, most int64,
) (items []sorted.Item[item[K, V]], done bool) {
	m.counts.coldReads++
	id := m.hot.ID(e)
	done = true
	must(m.b.store.Walk(span, func(at cold.Cursor) (bool, error) {
		tail := at.Key()[coldrow.PrefixLen+len(id):]
		items = append(items, sorted.Item[item[K, V]]{Key: sorted.View(tail).Clone()})
		it := &items[len(items)-1]
		var err error
		it.Value.key, err = m.keys.Decode(tail)
		if err != nil {
			return false, m.errorAt(id, err)
		}
		// The hot tier overrules a row, which may be large.
		if _, hot := e.Payload.items.Seek(it.Key); !hot {
			var data []byte
			data, err = at.ValueAndErr()
			if err != nil {
				return false, err
			}
			it.Value.stamp, err = m.coder.decode(data, &it.Value.value, id)
		}
		it.Value.flags, it.Value.size = present|stored, m.sizeOf(e, it)
		most -= int64(it.Value.size)
		// Looking for one more row may mean passing any number of deleted ones.
		done = most > 0
		return done, err
	}))
	return items, done
}

// load makes a partial map whole, if it is small enough for what it is wanted for.
func (m *Map[K, V]) load(e *hashed.Entry[hotMap[K, V]], purpose effort) {
	h, most := &e.Payload, m.b.loadLimit()
	h.tried = purpose
	if purpose == forLookup {
		most = min(most, 2<<10)
	}
	prefix := m.prefixOf(nil, e)
	rows, done := m.readRows(e, cold.Span{Lower: prefix, Upper: coldrow.After(prefix)}, most)
	if !done {
		return
	}
	m.keepRows(e, rows)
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
	h.partial = false
	if h.items.Len() == 0 {
		e.Flags &^= present
	}
}

// keepRows makes items of the rows that have none.
func (m *Map[K, V]) keepRows(e *hashed.Entry[hotMap[K, V]], rows []sorted.Item[item[K, V]]) {
	items := &e.Payload.items
	for i := range rows {
		if at, found := items.Seek(rows[i].Key); !found {
			items.Insert(at, rows[i].Key).Value = rows[i].Value
			m.resize(e, e.Size+int64(rows[i].Value.size))
		}
	}
}

// longestRun is the most bytes that [Map.Approach] reads at once.
const longestRun = 64 << 10

// Approach says that the items around k are about to be read. While its calls sweep forward through a map that
// has outgrown memory, it fetches ever longer runs, so that most of those reads need no cold tier.
func (m *Map[K, V]) Approach(k K) {
	e := m.open(false)
	if e == nil || !e.Payload.partial {
		return
	}
	h, key := &e.Payload, m.view(k).Clone()
	if h.hotAt(key) || h.gap.holds(key) {
		m.runWasUsed = true
		return
	}
	if m.runWasUsed {
		m.runBytes = min(2*m.runBytes, longestRun, m.b.loadLimit())
	} else {
		m.runBytes /= 2
	}
	const fewRows = 512
	m.runBytes, m.runWasUsed = max(m.runBytes, fewRows), false
	prefix := m.prefixOf(nil, e)
	span := cold.Span{Lower: m.keys.Append(slices.Clone(prefix), k), Upper: coldrow.After(prefix)}
	rows, isRest := m.readRows(e, span, m.runBytes)
	m.keepRows(e, rows)
	m.moves++
	if isRest {
		h.coldLast = &key
	} else {
		h.gap = &keyGap{after: key, before: rows[len(rows)-1].Key}
	}
	m.b.makeRoom()
}

// loadItem reads one item of a partial map, and keeps it even if it is absent.
func (m *Map[K, V]) loadItem(e *hashed.Entry[hotMap[K, V]], k K) *sorted.Item[item[K, V]] {
	m.counts.coldReads++
	m.moves++
	items, key := &e.Payload.items, m.view(k)
	at, _ := items.Seek(key)
	it := items.Insert(at, key)
	it.Value.key = k
	must(m.b.store.Get(m.itemKey(e, k), func(data []byte) (err error) {
		it.Value.flags = present | stored
		it.Value.stamp, err = m.coder.decode(data, &it.Value.value, m.hot.ID(e))
		return err
	}))
	m.measure(e, it)
	return it
}

func (m *Map[K, V]) itemKey(e *hashed.Entry[hotMap[K, V]], k K) []byte {
	m.b.rowKey = m.keys.Append(m.rowKey(e), k)
	return m.b.rowKey
}

func (m *Map[K, V]) writeRows(e *hashed.Entry[hotMap[K, V]]) (partly bool) {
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

func (m *Map[K, V]) writeItem(e *hashed.Entry[hotMap[K, V]], sortedItem *sorted.Item[item[K, V]]) {
	b, it := m.b, &sortedItem.Value
	switch {
	case it.flags&dirty == 0:
		return
	case e.Flags&b.dirtyNow != 0 && m.staysDirty(e, sortedItem):
		changes := e.Payload.listed()
		changes.dirty = append(changes.dirty, sortedItem.Key)
		return
	case it.flags&present == 0:
		b.buffer.Delete(m.itemKey(e, it.key))
	default:
		if it.flags&lent != 0 {
			m.measure(e, sortedItem)
		}
		b.rowValue = m.coder.encode(b.rowValue[:0], &it.value, it.stamp, m.hot.ID(e))
		b.put(m.itemKey(e, it.key), b.rowValue, it.flags&stored != 0 && !e.Payload.partial)
	}
	it.flags = it.flags&^(dirty|lent) | stored
	e.Flags |= stored
}

// staysDirty reports whether a write that no cut needs leaves an item out, since it is about to change again.
func (m *Map[K, V]) staysDirty(e *hashed.Entry[hotMap[K, V]], it *sorted.Item[item[K, V]]) bool {
	onLoan := m.b.inCall && it.Value.lentIn == uint32(m.b.call) && m.pinned(e)
	return onLoan || it.Value.flags&present != 0 && m.b.guests.Find(unsafe.Pointer(e), it.Key) != nil
}

func (m *Map[K, V]) trim(e *hashed.Entry[hotMap[K, V]]) {
	old := e.Payload
	e.Payload = hotMap[K, V]{partial: true, tried: forLoop, changes: old.changes, coldLast: old.coldLast}
	if last := old.items.At(old.items.Last()); last != nil && (!old.partial || old.hotAt(last.Key)) {
		key := last.Key
		e.Payload.coldLast = &key
	}
	var size int64
	keep := func(key sorted.Key) {
		from, held := old.items.Seek(key)
		if to, kept := e.Payload.items.Seek(key); held && !kept {
			it := old.items.At(from).Value
			e.Payload.items.Insert(to, key).Value = it
			size += int64(it.size)
		}
	}
	if old.changes != nil { // the items that stay dirty
		for _, key := range old.changes.dirty {
			keep(key)
		}
	}
	for _, g := range m.b.guests {
		if g.Entry == unsafe.Pointer(e) {
			keep(g.Item)
		}
	}
	m.moves++
	m.trims++
	m.resize(e, size)
}

func (m *Map[K, V]) loadRow(e *hashed.Entry[hotMap[K, V]], _ func() ([]byte, error)) error {
	e.Payload.partial, e.Flags = true, e.Flags|present
	return nil
}

func (m *Map[K, V]) expireIn(e *hashed.Entry[hotMap[K, V]], horizon int64) (done bool) {
	const most = 4096
	items := &e.Payload.items
	at, _ := items.Seek(m.expireFrom)
	var expired []K
	for n := 0; n < most && items.At(at) != nil; n, at = n+1, items.Next(at) {
		if it := &items.At(at).Value; it.flags&present != 0 && m.life.Expiry.Expired(it.stamp, horizon) {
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
