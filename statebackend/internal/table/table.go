// Package table is the hash table of the hot tier.
//
// Entries lie in small chunks and never move. Neither they nor the index hold pointers of the
// table's own, so the garbage collector sees only those in the payloads. The index is split into
// shards that grow one by one, so no insertion takes a time that a task would notice.
//
// A [Table] belongs to one goroutine.
package table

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

// Entry is a payload with its id. The table sets Hash, and leaves the other exported fields to its user.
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

// Slot returns the number under which [Table.At] finds e.
func (e *Entry[P]) Slot() uint32 { return e.slot }

type chunkInfo struct {
	used  uint64
	marks [2]uint64
	// long holds the ids that do not fit their entries.
	long *[ChunkLen]string
}

// Table maps ids to entries. Its zero value is empty.
type Table[P any] struct {
	index  index
	chunks []*[ChunkLen]Entry[P]
	infos  []chunkInfo
	// roomy lists the chunks that have a free slot, the next one to fill last.
	roomy []uint32
	count int
}

// Len returns the number of entries.
func (t *Table[P]) Len() int { return t.count }

// Chunks returns the number of chunks, some of which may be empty.
func (t *Table[P]) Chunks() int { return len(t.chunks) }

// Footprint returns the memory that an entry with an id of this length takes, without what its payload refers to.
func (t *Table[P]) Footprint(idLen int) int64 {
	size := int64(unsafe.Sizeof(Entry[P]{})) + indexBytes
	if idLen > inlineID {
		size += int64(idLen) + int64(unsafe.Sizeof("")) + 8
	}
	return size
}

// ID returns e's id, which must not be changed and lasts as long as e.
func (t *Table[P]) ID(e *Entry[P]) []byte {
	if e.idLen != longID {
		return e.id[:e.idLen]
	}
	id := t.infos[e.slot/ChunkLen].long[e.slot%ChunkLen]
	return unsafe.Slice(unsafe.StringData(id), len(id))
}

// Find returns the entry with this hash and id, or nil.
func (t *Table[P]) Find(hash uint64, id []byte) *Entry[P] {
	if t.count == 0 {
		return nil
	}
	cells := t.index.shard(hash).cells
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
			e := &t.chunks[c.slot()/ChunkLen][c.slot()%ChunkLen]
			if e.Hash == hash && string(t.ID(e)) == string(id) {
				return e
			}
		}
	}
}

// Warm pulls into the CPU's cache what finding these hashes will look at first. Taken
// together, the waits for memory overlap. The result means nothing, and keeps the loads alive.
func (t *Table[P]) Warm(hashes []uint64) (junk uint64) {
	if t.count == 0 {
		return 0
	}
	for _, hash := range hashes {
		if cells := t.index.shard(hash).cells; len(cells) > 0 {
			junk += uint64(cells[hash&uint64(len(cells)-1)])
		}
	}
	for _, hash := range hashes {
		if cells := t.index.shard(hash).cells; len(cells) > 0 {
			if c := cells[hash&uint64(len(cells)-1)]; c != 0 && c.tag() == uint32(hash) {
				junk += t.chunks[c.slot()/ChunkLen][c.slot()%ChunkLen].Hash
			}
		}
	}
	return junk
}

// Insert adds an entry that the table does not hold yet.
func (t *Table[P]) Insert(hash uint64, id []byte) *Entry[P] {
	if len(t.roomy) == 0 {
		t.roomy = append(t.roomy, uint32(len(t.chunks)))
		t.chunks = append(t.chunks, nil)
		t.infos = append(t.infos, chunkInfo{})
	}
	chunk := t.roomy[len(t.roomy)-1]
	if t.chunks[chunk] == nil {
		t.chunks[chunk] = new([ChunkLen]Entry[P])
	}
	info := &t.infos[chunk]
	at := uint32(bits.TrailingZeros64(^info.used))
	if info.used |= 1 << at; ^info.used == 0 {
		t.roomy = t.roomy[:len(t.roomy)-1]
	}
	e := &t.chunks[chunk][at]
	e.Hash, e.slot = hash, chunk*ChunkLen+at
	if len(id) <= inlineID {
		e.idLen = uint8(copy(e.id[:], id))
	} else {
		if info.long == nil {
			info.long = new([ChunkLen]string)
		}
		e.idLen, info.long[at] = longID, string(id)
	}
	t.index.add(hash, e.slot)
	t.count++
	return e
}

// Remove takes e out and zeroes it.
func (t *Table[P]) Remove(e *Entry[P]) {
	t.index.remove(e.Hash, e.slot)
	chunk, at := e.slot/ChunkLen, e.slot%ChunkLen
	info := &t.infos[chunk]
	if ^info.used == 0 {
		t.roomy = append(t.roomy, chunk)
	}
	info.used &^= 1 << at
	info.marks[0] &^= 1 << at
	info.marks[1] &^= 1 << at
	if e.idLen == longID {
		info.long[at] = ""
	}
	*e = Entry[P]{}
	t.count--
}

// At returns the entry in a slot, or nil if the slot is free.
func (t *Table[P]) At(slot uint32) *Entry[P] {
	if t.infos[slot/ChunkLen].used&(1<<(slot%ChunkLen)) == 0 {
		return nil
	}
	return &t.chunks[slot/ChunkLen][slot%ChunkLen]
}

// Mark puts e into one of two sets, 0 or 1.
func (t *Table[P]) Mark(e *Entry[P], set uint8) {
	t.infos[e.slot/ChunkLen].marks[set&1] |= 1 << (e.slot % ChunkLen)
}

// Unmark takes e out of a set.
func (t *Table[P]) Unmark(e *Entry[P], set uint8) {
	t.infos[e.slot/ChunkLen].marks[set&1] &^= 1 << (e.slot % ChunkLen)
}

// FirstMarked returns an entry of the chunk that is in the set, or nil.
func (t *Table[P]) FirstMarked(chunk int, set uint8) *Entry[P] {
	marks := t.infos[chunk].marks[set&1]
	if marks == 0 {
		return nil
	}
	return &t.chunks[chunk][bits.TrailingZeros64(marks)]
}

// Visit calls visit for each entry of a chunk. visit may remove entries.
func (t *Table[P]) Visit(chunk int, visit func(*Entry[P])) {
	for rest := t.infos[chunk].used; rest != 0; rest = (rest & (rest - 1)) & t.infos[chunk].used {
		visit(&t.chunks[chunk][bits.TrailingZeros64(rest)])
	}
}

// Shrink gives back the memory of empty chunks.
func (t *Table[P]) Shrink() {
	for _, chunk := range t.roomy {
		if t.infos[chunk].used == 0 {
			t.chunks[chunk], t.infos[chunk].long = nil, nil
		}
	}
}
