package cold

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/row"
)

type operation uint8

const (
	opPut operation = iota
	opReplace
	opDelete
	opClear
)

// change is one operation. Its key and value lie together in the buffer's data.
type change struct {
	// head is the start of the key after its group, which settles most comparisons without a look at the data.
	head                     [2]uint64
	offset, keyLen, valueLen uint32
	group                    uint16
	op                       operation
}

const changeBytes = 32

// Buffer collects changes in any key order. A later change to a row wins.
type Buffer struct {
	data    []byte
	changes []change
}

// Len returns the bytes collected.
func (b *Buffer) Len() int64 { return int64(len(b.data) + changeBytes*len(b.changes)) }

func (b *Buffer) add(op operation, key, value []byte) {
	var head [16]byte
	copy(head[:], key[2:])
	if len(b.changes) == cap(b.changes) {
		b.changes = slices.Grow(b.changes, len(b.changes)+1)
	}
	b.changes = append(b.changes, change{
		[2]uint64{binary.BigEndian.Uint64(head[:]), binary.BigEndian.Uint64(head[8:])},
		uint32(len(b.data)), uint32(len(key)), uint32(len(value)), uint16(row.Group(key)), op,
	})
	if need := len(key) + len(value); cap(b.data)-len(b.data) < need {
		b.data = slices.Grow(b.data, max(need, len(b.data))) // append alone grows by a quarter, and so copies five times as much
	}
	b.data = append(append(b.data, key...), value...)
}

// Put sets a row. replaces says that it likely exists, which tells the store how much garbage it holds.
func (b *Buffer) Put(key, value []byte, replaces bool) {
	if replaces {
		b.add(opReplace, key, value)
	} else {
		b.add(opPut, key, value)
	}
}

// Delete removes a row.
func (b *Buffer) Delete(key []byte) { b.add(opDelete, key, nil) }

// Clear removes all rows of a map or list, which start with prefix.
func (b *Buffer) Clear(prefix []byte) { b.add(opClear, prefix, nil) }

func (b *Buffer) key(c change) []byte { return b.data[c.offset:][:c.keyLen] }

func (b *Buffer) value(c change) []byte { return b.data[c.offset+c.keyLen:][:c.valueLen] }

// sorted returns the changes that count, in key order, in place of scratch. A clear comes before
// the rows that were put after it.
func (b *Buffer) sorted(groups keygroup.Range, scratch []change) []change {
	// Dealing into key groups first leaves runs that are short enough to sort within the CPU's cache.
	ends := make([]int, groups.Len()+1)
	for _, c := range b.changes {
		ends[int(c.group)-groups.Start+1]++
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	all := slices.Grow(scratch[:0], len(b.changes))[:len(b.changes)]
	for _, c := range b.changes {
		end := &ends[int(c.group)-groups.Start]
		all[*end] = c
		*end++
	}
	start := 0
	for _, end := range ends[:groups.Len()] {
		slices.SortFunc(all[start:end], func(x, y change) int {
			if x.head[0] != y.head[0] {
				return cmp.Compare(x.head[0], y.head[0])
			}
			if x.head[1] != y.head[1] {
				return cmp.Compare(x.head[1], y.head[1])
			}
			if order := bytes.Compare(b.key(x), b.key(y)); order != 0 {
				return order
			}
			return cmp.Compare(y.offset, x.offset)
		})
		start = end
	}
	return b.dropOverruled(all)
}

// dropOverruled takes changes in key order, the latest of a key first.
func (b *Buffer) dropOverruled(all []change) []change {
	kept := all[:0]
	var wipe change
	for _, c := range all {
		key := b.key(c)
		repeats := len(kept) > 0 && kept[len(kept)-1].head == c.head && bytes.Equal(key, b.key(kept[len(kept)-1]))
		switch {
		case wipe.op == opClear && c.offset < wipe.offset && bytes.HasPrefix(key, b.key(wipe)):
			continue
		case c.op == opClear:
			// A map key may be empty, so a later put of this very key may be there already, and must follow.
			wipe = c
			if repeats {
				c, kept[len(kept)-1] = kept[len(kept)-1], c
			}
		case repeats:
			continue
		}
		kept = append(kept, c)
	}
	return kept
}
