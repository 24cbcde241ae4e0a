package aggregate

import (
	"slices"
	"sort"
	"strings"
	"unsafe"

	"github.com/weirstream/weir/table/row"
)

// maxInline is the size in bytes past which a bag's entries move out of their group.
const maxInline = 32 << 10

// An entry is a member of a bag. Its fields are part of the stored format.
type entry struct {
	_ struct{} `cbor:",toarray"`
	// Key, and then the JSON of Record, tell entries apart and order them.
	Key    string
	Count  int64
	Value  row.Value
	Record row.Value
}

func (e *entry) size() int {
	return int(unsafe.Sizeof(*e)) + len(e.Key) + e.Value.HeapSize() + e.Record.HeapSize()
}

// times returns the entry with its count multiplied.
func (e entry) times(factor int64) entry {
	e.Count *= factor
	return e
}

// A bag is an ordered multiset, whose counts may be negative. It holds its entries itself while they are few,
// and then keeps them in a [store]. A nil bag is empty. Its fields are part of the stored format.
type bag struct {
	// Tag tells the bags of one group apart.
	Tag int `cbor:"tag"`
	// Reversed turns the order of records round.
	Reversed bool    `cbor:"reversed"`
	Entries  []entry `cbor:"entries"`
	Bytes    int     `cbor:"bytes"`
	// Size adds up the positive counts, and Owed the negative ones.
	Size int64 `cbor:"size"`
	Owed int64 `cbor:"owed"`
	// Uncounted says that Size may include repeats, since [store.insertUnread] has been at work.
	Uncounted bool `cbor:"uncounted"`
	// Blocks says that integers share their entries; see [blockMark].
	Blocks bool `cbor:"blocks"`
	// Home is the namespace of the entries in the store, and empty while they are here.
	Home string `cbor:"home"`
	// Floor is a place in the store that no positive entry lies before. It spares reads a walk over deletions.
	Floor string `cbor:"floor"`
	// Cutoff is a Key past which no entry can be among those that [store.admit] keeps.
	Cutoff string `cbor:"cutoff"`
}

func (b *bag) len() int64 {
	if b == nil {
		return 0
	}
	return b.Size
}

func (b *bag) owes() bool { return b != nil && b.Owed > 0 }

func (b *bag) empty() bool { return b.len() == 0 && !b.owes() }

func (b *bag) spilled() bool { return b != nil && b.Home != "" }

func (b *bag) hasBlocks() bool { return b != nil && b.Blocks }

func (b *bag) heapSize() int {
	if b == nil {
		return 0
	}
	return int(unsafe.Sizeof(*b)) + b.Bytes + len(b.Floor) + len(b.Cutoff)
}

func (b *bag) compare(x, y *entry) int {
	if order := strings.Compare(x.Key, y.Key); order != 0 {
		return order
	}
	if b.Reversed {
		x, y = y, x
	}
	return row.CompareJSON(x.Record, y.Record)
}

func (b *bag) find(e *entry) (at int, found bool) {
	return sort.Find(len(b.Entries), func(i int) int { return b.compare(e, &b.Entries[i]) })
}

// recount notes that an entry's count has changed.
func (b *bag) recount(before, after int64) {
	b.Size += max(after, 0) - max(before, 0)
	b.Owed += max(-after, 0) - max(-before, 0)
}

// changeInline is [store.change] for a bag that holds its entries.
func (b *bag) changeInline(e entry) (held entry) {
	at, found := b.find(&e)
	if !found {
		held = e.detached()
		b.Entries = slices.Insert(b.Entries, at, held)
		b.Bytes += held.size()
		return held
	}
	b.Entries[at].Count += e.Count
	held = b.Entries[at]
	if held.Count == 0 {
		b.Entries = slices.Delete(b.Entries, at, at+1)
		b.Bytes -= held.size()
	}
	return held
}

func (e entry) detached() entry {
	e.Value, e.Record = e.Value.Detached(), e.Record.Detached()
	return e
}
