package aggregate

import (
	"iter"
	"math/bits"
	"strconv"
	"strings"

	"github.com/weirstream/weir/table/row"
)

// A bag with Blocks is a set that only grows, and keeps 64 neighbouring integers in one entry, since IDs often lie close.
// That entry's Key is the first of them and then blockMark, which no other key ends with. Its Value has a bit for each.
// This is part of the stored format.
const (
	blockMark = "+"
	blockLen  = 64
)

// integerIn returns the integer that a key spells, if it spells one.
func integerIn(key string) (n int64, isInteger bool) {
	v, isNumber := row.ParseNumber(key)
	return v.Int(), isNumber && v.Kind() == row.Int && key == strconv.FormatInt(v.Int(), 10)
}

// insertInteger adds to a bag with Blocks, and reports whether the integer is new.
func (s *store) insertInteger(b *bag, n int64) (isNew bool) {
	s.scratch = append(strconv.AppendInt(s.scratch[:0], n&^(blockLen-1), 10), blockMark...)
	block, bit := entry{Key: string(s.scratch), Count: 1}, int64(1)<<(n&(blockLen-1))
	held := s.get(b, block)
	if held.Value.Int()&bit != 0 {
		return false
	}
	block.Value = row.OfInt(held.Value.Int() | bit)
	switch {
	case held.Count == 0 && !b.spilled():
		s.change(b, block)
	case b.spilled():
		s.put(b, block.Key, block)
		b.Size += 1 - held.Count
	default:
		at, _ := b.find(&block)
		b.Entries[at] = block
	}
	return true
}

// members yields the entries of a set, with one for each integer of a block.
func (s *store) members(b *bag) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for e := range s.all(b) {
			for key := range keysIn(e.Key, e.Value.Int()) {
				member := e
				if key != e.Key {
					member = entry{Key: key, Count: 1}
				}
				if !yield(member) {
					return
				}
			}
		}
	}
}

// keysIn yields the keys of a block's integers, and any other key as it is.
func keysIn(key string, mask int64) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, isBlock := strings.CutSuffix(key, blockMark)
		if !isBlock {
			yield(key)
			return
		}
		first := must(strconv.ParseInt(start, 10, 64))
		for rest := uint64(mask); rest != 0; rest &= rest - 1 {
			if !yield(strconv.FormatInt(first+int64(bits.TrailingZeros64(rest)), 10)) {
				return
			}
		}
	}
}
