// Package hashed is the hash map of the hot tier.
//
// Entries lie in small chunks and never move. Neither they nor the index hold pointers of the
// map's own, so the garbage collector sees only those in the payloads. The index is split into
// shards that grow one by one, so no insertion takes a time that a task would notice.
//
// A [Map] belongs to one goroutine.
package hashed

import (
	"math/bits"
	"unsafe"
)

const (
	// ChunkLen is the number of slots in a chunk.
	ChunkLen = 64
	inlineID = 30
	longID   = 0xff
	// indexBytes is what an entry takes in the index, on average.
	indexBytes = 16
)

// Entry is a payload with its id. The map sets Hash, and leaves the other exported fields to its user.
type Entry[P any] struct {
	Hash    uint64
	Time    int64
	Size    int64
	Ticket  uint32
	slot    uint32
	Flags   uint8
	idLen   uint8
	id      [inlineID]byte
	Payload P
}

// Slot returns the number under which [Map.At] finds e.
func (e *Entry[P]) Slot() uint32 { return e.slot }

type chunkInfo struct {
	used  uint64
	marks [2]uint64
	// long holds the ids that do not fit their entries.
	long *[ChunkLen]string
}

// Map maps ids to entries. Its zero value is empty.
type Map[P any] struct {
	index  index
	chunks []*[ChunkLen]Entry[P]
	infos  []chunkInfo
	// roomy lists the chunks that have a free slot, the next one to fill last.
	roomy []uint32
	count int
}

// Len returns the number of entries.
func (m *Map[P]) Len() int { return m.count }

// Chunks returns the number of chunks, some of which may be empty.
func (m *Map[P]) Chunks() int { return len(m.chunks) }

// Footprint returns the memory that an entry with an id of this length takes, without what its payload refers to.
func (m *Map[P]) Footprint(idLen int) int64 {
	size := int64(unsafe.Sizeof(Entry[P]{})) + indexBytes
	if idLen > inlineID {
		size += int64(idLen) + int64(unsafe.Sizeof("")) + 8
	}
	return size
}

// ID returns e's id, which must not be changed and lasts as long as e.
func (m *Map[P]) ID(e *Entry[P]) []byte {
	if e.idLen != longID {
		return e.id[:e.idLen]
	}
	id := m.infos[e.slot/ChunkLen].long[e.slot%ChunkLen]
	return unsafe.Slice(unsafe.StringData(id), len(id))
}

// Find returns the entry with this hash and id, or nil.
func (m *Map[P]) Find(hash uint64, id []byte) *Entry[P] {
	if m.count == 0 {
		return nil
	}
	cells := m.index.shard(hash).cells
	if len(cells) == 0 {
		return nil
	}
	mask := uint64(len(cells) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		c := cells[i]
		if c == 0 {
			return nil
		}
		if c.tag() == uint32(hash) {
			e := &m.chunks[c.slot()/ChunkLen][c.slot()%ChunkLen]
			if e.Hash == hash && string(m.ID(e)) == string(id) {
				return e
			}
		}
	}
}

// Warm pulls into the CPU's cache what finding these hashes will look at first. Taken
// together, the waits for memory overlap. The result means nothing, and keeps the loads alive.
func (m *Map[P]) Warm(hashes []uint64) (junk uint64) {
	if m.count == 0 {
		return 0
	}
	for _, hash := range hashes {
		if cells := m.index.shard(hash).cells; len(cells) > 0 {
			junk += uint64(cells[hash&uint64(len(cells)-1)])
		}
	}
	for _, hash := range hashes {
		if cells := m.index.shard(hash).cells; len(cells) > 0 {
			if c := cells[hash&uint64(len(cells)-1)]; c != 0 && c.tag() == uint32(hash) {
				junk += m.chunks[c.slot()/ChunkLen][c.slot()%ChunkLen].Hash
			}
		}
	}
	return junk
}

// Insert adds an entry that the map does not hold yet.
func (m *Map[P]) Insert(hash uint64, id []byte) *Entry[P] {
	if len(m.roomy) == 0 {
		m.roomy = append(m.roomy, uint32(len(m.chunks)))
		m.chunks = append(m.chunks, nil)
		m.infos = append(m.infos, chunkInfo{})
	}
	chunk := m.roomy[len(m.roomy)-1]
	if m.chunks[chunk] == nil {
		m.chunks[chunk] = new([ChunkLen]Entry[P])
	}
	info := &m.infos[chunk]
	at := uint32(bits.TrailingZeros64(^info.used))
	info.used |= 1 << at
	if ^info.used == 0 {
		m.roomy = m.roomy[:len(m.roomy)-1]
	}
	e := &m.chunks[chunk][at]
	e.Hash, e.slot = hash, chunk*ChunkLen+at
	if len(id) <= inlineID {
		e.idLen = uint8(copy(e.id[:], id))
	} else {
		if info.long == nil {
			info.long = new([ChunkLen]string)
		}
		e.idLen, info.long[at] = longID, string(id)
	}
	m.index.add(hash, e.slot)
	m.count++
	return e
}

// Remove takes e out and zeroes it.
func (m *Map[P]) Remove(e *Entry[P]) {
	m.index.remove(e.Hash, e.slot)
	chunk, at := e.slot/ChunkLen, e.slot%ChunkLen
	info := &m.infos[chunk]
	if ^info.used == 0 {
		m.roomy = append(m.roomy, chunk)
	}
	info.used &^= 1 << at
	info.marks[0] &^= 1 << at
	info.marks[1] &^= 1 << at
	if e.idLen == longID {
		info.long[at] = ""
	}
	*e = Entry[P]{}
	m.count--
}

// At returns the entry in a slot, or nil if the slot is free.
func (m *Map[P]) At(slot uint32) *Entry[P] {
	if m.infos[slot/ChunkLen].used&(1<<(slot%ChunkLen)) == 0 {
		return nil
	}
	return &m.chunks[slot/ChunkLen][slot%ChunkLen]
}

// Mark puts e into one of two sets, 0 or 1.
func (m *Map[P]) Mark(e *Entry[P], set uint8) {
	m.infos[e.slot/ChunkLen].marks[set&1] |= 1 << (e.slot % ChunkLen)
}

// Unmark takes e out of a set.
func (m *Map[P]) Unmark(e *Entry[P], set uint8) {
	m.infos[e.slot/ChunkLen].marks[set&1] &^= 1 << (e.slot % ChunkLen)
}

// FirstMarked returns an entry of the chunk that is in the set, or nil.
func (m *Map[P]) FirstMarked(chunk int, set uint8) *Entry[P] {
	marks := m.infos[chunk].marks[set&1]
	if marks == 0 {
		return nil
	}
	return &m.chunks[chunk][bits.TrailingZeros64(marks)]
}

// Visit calls visit for each entry of a chunk. visit may remove entries.
func (m *Map[P]) Visit(chunk int, visit func(*Entry[P])) {
	for rest := m.infos[chunk].used; rest != 0; rest = (rest & (rest - 1)) & m.infos[chunk].used {
		visit(&m.chunks[chunk][bits.TrailingZeros64(rest)])
	}
}

// Shrink gives back the memory of empty chunks.
func (m *Map[P]) Shrink() {
	for _, chunk := range m.roomy {
		if m.infos[chunk].used == 0 {
			m.chunks[chunk], m.infos[chunk].long = nil, nil
		}
	}
}
