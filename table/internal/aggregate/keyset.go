package aggregate

import (
	"bytes"
	"iter"
	"slices"
)

// A keySet is a small set of keys that only grows, in a tenth of the memory that a [bag] would take.
// It holds them in order, each followed by a line end, which no key contains. It is part of the stored format.
type keySet []byte

// insert reports whether the key is new.
func (s *keySet) insert(key []byte) (isNew bool) {
	low, high := 0, len(*s)
	for low < high {
		start := (low + high) / 2
		for start > low && (*s)[start-1] != '\n' {
			start--
		}
		end := start + bytes.IndexByte((*s)[start:], '\n')
		switch order := bytes.Compare((*s)[start:end], key); {
		case order == 0:
			return false
		case order < 0:
			low = end + 1
		default:
			high = start
		}
	}
	*s = slices.Insert(*s, low, append(key, '\n')...)
	return true
}

func (s keySet) all() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for line := range bytes.Lines(s) {
			if !yield(entry{Key: string(line[:len(line)-1]), Count: 1}) {
				return
			}
		}
	}
}
