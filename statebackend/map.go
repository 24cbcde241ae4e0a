package statebackend

import (
	"unsafe"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend/internal/guest"
	"github.com/weirstream/weir/statebackend/internal/hashed"
	"github.com/weirstream/weir/statebackend/internal/sorted"
)

const (
	// smallMap is the length up to which a map is simply gone through.
	smallMap = 32
	// maxLoans is how many values of a Map one call may change in place. Beyond that, memory comes first.
	maxLoans = 1024
)

// Map holds an ordered map per key and namespace, with a row for each item. It takes ownership
// of what it is given, and may be changed while it is iterated.
type Map[K, V any] struct {
	shelf[hotMap[K, V]]
	coder   coder[V]
	keys    codec.Key[K]
	scratch []byte
	// moves counts the changes that move items, and trims those after which the cold tier has news.
	moves, trims uint64
	// loans counts the items lent in the call loanCall.
	loans, loanCall uint64
	expireFrom      sorted.Key
	// runBytes is how much Approach last read, and runWasUsed says that a later call found its key among that.
	runBytes   int64
	runWasUsed bool
}

// item is a map entry. Its flags say whether it is dirty (in either bit), present, stored and lent.
type item[K, V any] struct {
	key   K
	value V
	stamp int64
	size  uint32
	// lentIn is the call that may still change the value in place.
	lentIn uint32
	flags  uint8
}

// hotMap is a map, or if partial the items of it that were lately read or written.
type hotMap[K, V any] struct {
	items   sorted.Map[item[K, V]]
	changes *mapChanges[K]
	// coldLast, if it is known, is a key beyond which a partial map has all its items in memory.
	coldLast *sorted.Key
	// gap, if one is known, is two keys between which the same holds.
	gap     *keyGap
	pending int32
	partial bool
	// cleared says that the cold tier's rows are yet to be deleted.
	cleared bool
	// unlisted says that changes does not list all dirty items.
	unlisted bool
	// tried is how hard it has been tried to load the map whole.
	tried effort
}

type effort uint8

const (
	forLookup effort = iota + 1
	forLoop
)

// mapChanges spares the write of a map a search. Few small maps need one.
type mapChanges[K any] struct {
	dirty []sorted.Key
	// deleted holds stored keys that were taken out of a whole map. A partial one keeps absent items instead.
	deleted []K
}

func (h *hotMap[K, V]) listed() *mapChanges[K] {
	if h.changes == nil {
		h.changes = &mapChanges[K]{}
	}
	return h.changes
}

// A keyGap is the keys between two, without either.
type keyGap struct{ after, before sorted.Key }

func (g *keyGap) holds(key sorted.Key) bool {
	return g != nil && key.Compare(g.after) > 0 && key.Compare(g.before) < 0
}

// hotAt reports whether a partial map is known to lack nothing from key on.
func (h *hotMap[K, V]) hotAt(key sorted.Key) bool {
	return h.coldLast != nil && key.Compare(*h.coldLast) > 0
}

// NewMap declares a Map.
func NewMap[K, V any](b *Backend, spec Spec, k codec.Key[K], c codec.Codec[V]) *Map[K, V] {
	m := &Map[K, V]{keys: k}
	m.coder = newCoder(c, &m.shelfBase)
	m.declare(b, spec, checkpoint.StateInfo{Kind: "Map", MapKey: &k.Info, Value: c.Info}, m.coder.mutable(), m)
	return m
}

// Get returns the stored value. Changes made to it in place during this call are kept.
func (m *Map[K, V]) Get(k K) (value V, found bool) {
	e := m.open(false)
	if e == nil {
		return value, false
	}
	it := m.locate(e, k)
	found = it != nil && it.Value.flags&present != 0 && !m.hidden(it.Value.stamp)
	if found {
		value = it.Value.value
		if lends, refreshes := m.coder.mutable(), m.refreshes(it.Value.stamp); lends || refreshes {
			it = m.edit(e, k, it)
			if refreshes {
				it.Value.stamp = m.restamp(it.Value.stamp)
			}
			m.changed(e, it, lends)
		} else if int64(it.Value.size) >= m.b.guestBytes {
			m.host(e, it.Key)
		}
	}
	m.b.makeRoom()
	return value, found
}

// Put sets an item.
func (m *Map[K, V]) Put(k K, v V) {
	e := m.open(true)
	var it *sorted.Item[item[K, V]]
	if m.life.EventTime {
		it = m.locate(e, k) // for its stamp
	}
	it = m.edit(e, k, it)
	it.Value.value = v
	m.finish(e, it)
}

// Update lets change edit an item's value in place. An absent one starts as zero. change must not use this Map.
func (m *Map[K, V]) Update(k K, change func(value *V, found bool)) {
	e := m.open(true)
	it := m.edit(e, k, m.locate(e, k))
	found := it.Value.flags&present != 0
	if found && m.hidden(it.Value.stamp) {
		var zero V
		it.Value.value, found = zero, false
	}
	m.b.editing++
	change(&it.Value.value, found)
	m.b.editing--
	m.finish(e, it)
}

// Delete removes an item.
func (m *Map[K, V]) Delete(k K) {
	if e := m.open(false); e != nil {
		m.delete(e, k)
		m.b.makeRoom()
	}
}

// Clear removes all items, without reading them.
func (m *Map[K, V]) Clear() {
	e := m.open(false)
	if e == nil || e.Flags&present == 0 {
		return
	}
	m.touch(e)
	old := e.Payload
	tooManyToDelete := old.partial || old.items.Len() > smallMap
	clearsRows := e.Flags&stored != 0 && tooManyToDelete
	e.Payload = hotMap[K, V]{cleared: old.cleared || clearsRows}
	if h := &e.Payload; !h.cleared && e.Flags&stored != 0 {
		if old.changes != nil {
			h.listed().deleted = old.changes.deleted
		}
		for it := range old.items.All() {
			if it.Value.flags&stored != 0 {
				h.listed().deleted = append(h.listed().deleted, it.Value.key)
			}
		}
	}
	m.moves++
	m.resize(e, 0)
	m.discard(e)
}

// open returns the current entry. Unless told to create one, it returns nil for a map that is surely empty.
func (m *Map[K, V]) open(create bool) *hashed.Entry[hotMap[K, V]] {
	e := m.find()
	if e != nil {
		return e
	}
	if mayBeCold := m.mayBeCold(m.hash); mayBeCold {
		e = m.create(true)
		e.Payload.partial, e.Flags = true, e.Flags|present
	} else if create {
		e = m.create(false)
	}
	return e
}

// view returns k's place in the order. It lasts until the next call.
func (m *Map[K, V]) view(k K) sorted.Key {
	m.scratch = m.keys.Append(m.scratch[:0], k)
	return sorted.View(m.scratch)
}

// locate returns the item for k, which may be an absent one, or nil.
func (m *Map[K, V]) locate(e *hashed.Entry[hotMap[K, V]], k K) *sorted.Item[item[K, V]] {
	h := &e.Payload
	if at, found := h.items.Seek(m.view(k)); found {
		return h.items.At(at)
	}
	switch {
	case !h.partial || h.hotAt(m.view(k)) || h.gap.holds(m.view(k)):
		return nil
	case h.tried < forLookup:
		m.load(e, forLookup)
		return m.locate(e, k)
	}
	return m.loadItem(e, k)
}

// edit touches the map and returns k's item, which it creates if need be. located is that item, or nil if it is not known.
func (m *Map[K, V]) edit(e *hashed.Entry[hotMap[K, V]], k K, located *sorted.Item[item[K, V]]) *sorted.Item[item[K, V]] {
	m.touch(e) // which moves no items
	if located != nil {
		return located
	}
	h, key := &e.Payload, m.view(k)
	at, found := h.items.Seek(key)
	if found {
		return h.items.At(at)
	}
	m.moves++
	it := h.items.Insert(at, key)
	it.Value.key = k
	if h.partial {
		it.Value.flags = stored
	}
	return it
}

// finish completes a write to an item.
func (m *Map[K, V]) finish(e *hashed.Entry[hotMap[K, V]], it *sorted.Item[item[K, V]]) {
	if it.Value.flags&present == 0 {
		it.Value.stamp = eventtime.None
	}
	it.Value.stamp = m.restamp(it.Value.stamp)
	it.Value.flags |= present
	e.Flags |= present
	m.changed(e, it, false)
	m.b.makeRoom()
}

func (m *Map[K, V]) sizeOf(e *hashed.Entry[hotMap[K, V]], it *sorted.Item[item[K, V]]) uint32 {
	return uint32(m.overheadOf(it) + m.coder.measure(&it.Value.value, m.hot.ID(e)))
}

// overheadOf is what an item takes beside what its value refers to.
func (m *Map[K, V]) overheadOf(it *sorted.Item[item[K, V]]) int64 {
	// Pages have room to spare, and a long key is held twice.
	return int64(unsafe.Sizeof(*it))*11/8 + 2*int64(it.Key.HeapSize())
}

func (m *Map[K, V]) measure(e *hashed.Entry[hotMap[K, V]], it *sorted.Item[item[K, V]]) {
	m.resizeItem(e, it, m.sizeOf(e, it))
}

func (m *Map[K, V]) resizeItem(e *hashed.Entry[hotMap[K, V]], it *sorted.Item[item[K, V]], size uint32) {
	m.resize(e, e.Size+int64(size)-int64(it.Value.size))
	it.Value.size = size
}

// remeasure follows a change. What it puts off is measured when it is written.
func (m *Map[K, V]) remeasure(e *hashed.Entry[hotMap[K, V]], it *sorted.Item[item[K, V]]) {
	if it.Value.flags&present == 0 {
		m.resizeItem(e, it, uint32(m.overheadOf(it)))
		return
	}
	if size, measured := m.coder.remeasure(&it.Value.value, int64(it.Value.size), m.hot.ID(e)); measured {
		m.resizeItem(e, it, uint32(m.overheadOf(it)+size))
	} else {
		it.Value.flags |= lent
	}
	if int64(it.Value.size) >= m.b.guestBytes {
		m.host(e, it.Key)
	}
}

// host keeps a large item in memory while it is in use.
func (m *Map[K, V]) host(e *hashed.Entry[hotMap[K, V]], key sorted.Key) {
	known := m.b.welcome(unsafe.Pointer(e), key)
	if known {
		return
	}
	m.b.seat(guest.Guest{Entry: unsafe.Pointer(e), Item: key, Size: func() int64 {
		if at, found := e.Payload.items.Seek(key); found {
			return int64(e.Payload.items.At(at).Value.size)
		}
		return 0
	}})
}

// changed marks an item of a touched map dirty.
func (m *Map[K, V]) changed(e *hashed.Entry[hotMap[K, V]], it *sorted.Item[item[K, V]], lends bool) {
	h := &e.Payload
	m.remeasure(e, it)
	if lends {
		if m.loanCall != m.b.call {
			m.loans, m.loanCall = 0, m.b.call
		}
		it.Value.flags |= lent
		if it.Value.lentIn != uint32(m.b.call) && m.loans < maxLoans {
			it.Value.lentIn = uint32(m.b.call)
			m.loans++
		}
	}
	if it.Value.flags&dirty != 0 {
		return
	}
	// Writing first leaves this item dirty, whatever the caller goes on to do with it.
	m.notePending(e, it.Value.size)
	m.touch(e)
	it.Value.flags |= dirty
	h.unlisted = h.unlisted || h.items.Len() <= smallMap
	if !h.unlisted {
		h.listed().dirty = append(h.listed().dirty, it.Key)
	}
}

func (m *Map[K, V]) notePending(e *hashed.Entry[hotMap[K, V]], size uint32) {
	h := &e.Payload
	tracked := h.pending <= maxPendingBytes || m.writeAhead(e)
	if !tracked {
		h.pending, h.unlisted = 0, true
		if h.changes != nil {
			h.changes.dirty = nil
		}
	}
	h.pending = min(h.pending+int32(min(size, maxPendingBytes)), 2*maxPendingBytes)
}

func (m *Map[K, V]) delete(e *hashed.Entry[hotMap[K, V]], k K) {
	h := &e.Payload
	at, found := h.items.Seek(m.view(k))
	isDeleted := found && h.items.At(at).Value.flags&present == 0
	isAbsent := !found && !h.partial
	if isDeleted || isAbsent {
		return
	}
	if h.partial {
		it := m.edit(e, k, nil)
		it.Value = item[K, V]{key: k, size: it.Value.size, flags: it.Value.flags&dirty | stored}
		m.changed(e, it, false)
		return
	}
	m.touch(e)
	switch it := &h.items.At(at).Value; {
	case it.flags&dirty != 0 && it.flags&stored == 0 && h.unlisted:
		h.pending = max(0, h.pending-int32(min(it.size, maxPendingBytes)))
	case it.flags&stored != 0:
		m.notePending(e, uint32(unsafe.Sizeof(*it)))
		m.touch(e)
		h.listed().deleted = append(h.listed().deleted, k)
	}
	m.resize(e, e.Size-int64(h.items.At(at).Value.size))
	h.items.Delete(at)
	m.moves++
	if h.items.Len() == 0 {
		m.discard(e)
	}
}
