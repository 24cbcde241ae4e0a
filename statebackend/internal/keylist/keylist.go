// Package keylist holds copies of many keys in order, in little memory. A list never changes once it is made.
package keylist

import (
	"bytes"
	"iter"
	"math/bits"
	"slices"

	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

// A List has no pointer for each key, since there may be millions.
type List struct {
	// fields has each key after its length, and starts says where.
	fields []byte
	starts []int
}

// Of goes through keys twice, so that it allocates no more than it needs.
func Of(keys iter.Seq[[]byte]) *List {
	count, size := 0, 0
	for key := range keys {
		lengthBytes := 1 + bits.Len(uint(len(key)))/7
		count, size = count+1, size+lengthBytes+len(key)
	}
	l := &List{fields: make([]byte, 0, size), starts: make([]int, 0, count)}
	for key := range keys {
		l.starts = append(l.starts, len(l.fields))
		l.fields = coldrow.AppendField(l.fields, key)
	}
	slices.SortFunc(l.starts, func(a, b int) int { return bytes.Compare(l.at(a), l.at(b)) })
	return l
}

func (l *List) at(start int) []byte {
	key, _, _ := coldrow.CutField(l.fields[start:])
	return key
}

// Bytes returns the memory that the list takes.
func (l *List) Bytes() int64 { return int64(cap(l.fields) + cap(l.starts)*bits.UintSize/8) }

// All yields the keys in order.
func (l *List) All(yield func([]byte) bool) {
	for _, start := range l.starts {
		if !yield(l.at(start)) {
			return
		}
	}
}

// Has reports whether the list holds the key.
func (l *List) Has(key []byte) bool {
	_, found := slices.BinarySearchFunc(l.starts, key, func(start int, key []byte) int {
		return bytes.Compare(l.at(start), key)
	})
	return found
}
