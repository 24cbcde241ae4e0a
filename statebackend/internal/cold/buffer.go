package cold

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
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

const (
	changeBytes = 32
	// pageBytes is the size of a page of data. An offset is a page's number and a place in that page.
	pageBytes   = 1 << 18
	pageChanges = 1 << 10
	// MaxBufferBytes keeps a buffer of twice this size well within the range of an offset.
	MaxBufferBytes = 256 << 20
)

// Buffer collects changes in any key order. A later change to a row wins.
// It grows by pages, since copying a large slice would stall the task.
type Buffer struct {
	data    [][]byte
	changes [][]change
	count   int
	bytes   int64
}

// Len returns the bytes collected.
func (b *Buffer) Len() int64 { return b.bytes }

// lastPage returns the last of pages, after adding one if that has no room for n more. It reuses
// pages from before a reset. The very first grows as slices do, since most buffers stay small.
func lastPage[T any](pages *[][]T, n, size int) *[]T {
	if last := len(*pages) - 1; last >= 0 && len((*pages)[last])+n <= size {
		return &(*pages)[last]
	}
	*pages = slices.Grow(*pages, 1)[:len(*pages)+1]
	page := &(*pages)[len(*pages)-1]
	*page = (*page)[:0]
	isOversized, isMissing := cap(*page) > 2*size, *page == nil && len(*pages) > 1
	if isOversized || isMissing {
		*page = make([]T, 0, size)
	}
	return page
}

func (b *Buffer) reset() {
	b.data, b.changes, b.count, b.bytes = b.data[:0], b.changes[:0], 0, 0
}

func (b *Buffer) add(op operation, key, value []byte) {
	var head [16]byte
	copy(head[:], key[2:])
	data, changes := lastPage(&b.data, len(key)+len(value), pageBytes), lastPage(&b.changes, 1, pageChanges)
	*changes = append(*changes, change{
		head:   [2]uint64{binary.BigEndian.Uint64(head[:]), binary.BigEndian.Uint64(head[8:])},
		offset: uint32((len(b.data)-1)*pageBytes + len(*data)), keyLen: uint32(len(key)), valueLen: uint32(len(value)),
		group: uint16(coldrow.Group(key)), op: op,
	})
	*data = append(append(*data, key...), value...)
	b.count++
	b.bytes += int64(changeBytes + len(key) + len(value))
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

func (b *Buffer) at(c change) []byte    { return b.data[c.offset/pageBytes][c.offset%pageBytes:] }
func (b *Buffer) key(c change) []byte   { return b.at(c)[:c.keyLen] }
func (b *Buffer) value(c change) []byte { return b.at(c)[c.keyLen:][:c.valueLen] }

// sorted returns the changes that count, in key order, in place of scratch. A clear comes before
// the rows that were put after it.
func (b *Buffer) sorted(groups keygroup.Range, scratch []change) []change {
	// Dealing into key groups first leaves runs that are short enough to sort within the CPU's cache.
	ends := make([]int, groups.Len()+1)
	for _, page := range b.changes {
		for _, c := range page {
			ends[int(c.group)-groups.Start+1]++
		}
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	all := slices.Grow(scratch[:0], b.count)[:b.count]
	for _, page := range b.changes {
		for _, c := range page {
			end := &ends[int(c.group)-groups.Start]
			all[*end] = c
			*end++
		}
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
