// Package sorted is an ordered map made of pages, which costs little when small and can be frozen cheaply.
//
// A [Map] belongs to one goroutine. A frozen copy never changes, and any goroutine may read it.
package sorted

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"unsafe"
)

const pageLen = 128

// Key is a string from a set in which none starts with another, as canonical keys are.
// A short one needs no allocation. The zero Key sorts first.
type Key struct {
	head uint64
	rest string
}

// View returns a key that lasts while b is unchanged. A map copies the keys that it keeps.
func View(b []byte) Key {
	if len(b) > 8 {
		return Key{head: binary.BigEndian.Uint64(b), rest: unsafe.String(&b[8], len(b)-8)}
	}
	var head uint64
	for i, c := range b {
		head |= uint64(c) << (56 - 8*i)
	}
	return Key{head: head}
}

// Clone returns a key that lasts.
func (k Key) Clone() Key { return Key{k.head, strings.Clone(k.rest)} }

// Compare orders keys as their bytes.
func (k Key) Compare(other Key) int {
	if k.head != other.head {
		return cmp.Compare(k.head, other.head)
	}
	return strings.Compare(k.rest, other.rest)
}

// HeapSize returns the bytes that k refers to.
func (k Key) HeapSize() int { return len(k.rest) }

// Item is a key with its value.
type Item[V any] struct {
	Key   Key
	Value V
}

type page[V any] struct {
	items []Item[V]
	// version is that of the map when it made items. Only then may it change them.
	version uint64
}

// Map is an ordered map. Its zero value is empty.
type Map[V any] struct {
	pages   []page[V] // none is empty
	count   int
	version uint64
}

// Position is a place in a map. It lasts until the next insertion or deletion.
type Position struct{ page, item int }

// Len returns the number of items.
func (m *Map[V]) Len() int { return m.count }

// Seek returns the position of the first item at or after k, and whether that item has the key k.
func (m *Map[V]) Seek(k Key) (at Position, found bool) {
	if len(m.pages) == 0 {
		return at, false
	}
	for last := len(m.pages) - 1; at.page < last; {
		mid := (at.page + last) / 2
		if items := m.pages[mid].items; items[len(items)-1].Key.Compare(k) < 0 {
			at.page = mid + 1
		} else {
			last = mid
		}
	}
	items := m.pages[at.page].items
	for end := len(items); at.item < end; {
		mid := (at.item + end) / 2
		if items[mid].Key.Compare(k) < 0 {
			at.item = mid + 1
		} else {
			end = mid
		}
	}
	return at, at.item < len(items) && items[at.item].Key == k
}

// At returns the item at a position, or nil at the end. It must not be changed in a map that was ever frozen.
func (m *Map[V]) At(at Position) *Item[V] {
	if at.page >= len(m.pages) || at.item >= len(m.pages[at.page].items) {
		return nil
	}
	return &m.pages[at.page].items[at.item]
}

// Next returns the position after that of an item.
func (m *Map[V]) Next(at Position) Position {
	if at.item+1 < len(m.pages[at.page].items) {
		return Position{at.page, at.item + 1}
	}
	return Position{page: at.page + 1}
}

// Previous returns the position before one that [Map.Seek] or a move returned, or the end if there is none.
func (m *Map[V]) Previous(at Position) Position {
	switch {
	case at.item > 0:
		return Position{at.page, at.item - 1}
	case at.page > 0:
		return Position{at.page - 1, len(m.pages[at.page-1].items) - 1}
	}
	return Position{page: len(m.pages)}
}

// Last returns the position of the last item, or the end if there is none.
func (m *Map[V]) Last() Position { return m.Previous(Position{page: len(m.pages)}) }

func (m *Map[V]) own(index int) *page[V] {
	p := &m.pages[index]
	if p.version != m.version {
		p.items, p.version = slices.Clone(p.items), m.version
	}
	return p
}

// Edit returns the value at a position, to be changed.
func (m *Map[V]) Edit(at Position) *V { return &m.own(at.page).items[at.item].Value }

// Insert adds k with a zero value where [Map.Seek] did not find it.
func (m *Map[V]) Insert(at Position, k Key) *Item[V] {
	k = k.Clone()
	m.count++
	if len(m.pages) == 0 || at.item == pageLen {
		// Keys that arrive in order leave full pages behind.
		m.pages = append(m.pages, page[V]{items: []Item[V]{{Key: k}}, version: m.version})
		return &m.pages[len(m.pages)-1].items[0]
	}
	if items := m.pages[at.page].items; len(items) == pageLen {
		const half = pageLen / 2
		m.pages[at.page] = page[V]{slices.Clone(items[:half]), m.version}
		m.pages = slices.Insert(m.pages, at.page+1, page[V]{slices.Clone(items[half:]), m.version})
		if at.item > half {
			at = Position{at.page + 1, at.item - half}
		}
	}
	p := m.own(at.page)
	p.items = slices.Insert(p.items, at.item, Item[V]{Key: k})
	return &p.items[at.item]
}

// Delete removes the item at a position.
func (m *Map[V]) Delete(at Position) {
	m.count--
	p := m.own(at.page)
	if at.item == 0 && len(m.pages) > 1 {
		// A long queue is mostly taken from its front, where nothing need move.
		p.items[0], p.items = Item[V]{}, p.items[1:]
	} else {
		p.items = slices.Delete(p.items, at.item, at.item+1)
	}
	switch {
	case len(p.items) == 0:
		m.pages = slices.Delete(m.pages, at.page, at.page+1)
	case cap(p.items) > 8 && len(p.items)*4 < cap(p.items):
		p.items = slices.Clone(p.items)
	}
}

// Freeze returns a copy that later changes to m leave alone. The two share their unchanged pages.
func (m *Map[V]) Freeze() *Map[V] {
	m.version++
	return &Map[V]{pages: slices.Clone(m.pages), count: m.count}
}

// Append takes over the pages of other, whose keys lie beyond the map's. Neither was ever frozen.
func (m *Map[V]) Append(other *Map[V]) {
	m.pages = append(m.pages, other.pages...)
	m.count += other.count
}

// All yields the items in order. Their values may be changed meanwhile, but none inserted or deleted.
func (m *Map[V]) All() iter.Seq[*Item[V]] {
	return func(yield func(*Item[V]) bool) {
		for _, p := range m.pages {
			for i := range p.items {
				if !yield(&p.items[i]) {
					return
				}
			}
		}
	}
}

// Pages returns the number of pages.
func (m *Map[V]) Pages() int { return len(m.pages) }

// Page returns the items of a page. Pages of frozen maps are equal if they start at the same address.
func (m *Map[V]) Page(index int) []Item[V] { return m.pages[index].items }
