package join

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/weirstream/weir/table/internal/operator"
)

// place is where a row stands in its side's map. It is part of the stored format.
type place struct {
	// Time is zero where a removal finds its row by the values alone.
	Time int64
	// ID is that of the row's values, or comes from a [serial].
	ID operator.ID
}

func (p place) identity() operator.ID {
	for i := range 8 {
		p.ID[i] ^= byte(p.Time >> (8 * i))
	}
	return p.ID
}

// A serial makes IDs that differ from those of every other task and attempt.
type serial struct{ origin, count uint64 }

func newSerial() serial { return serial{origin: rand.Uint64()} }

func (s *serial) next() (id operator.ID) {
	s.count++
	binary.BigEndian.PutUint64(id[:8], s.origin)
	binary.BigEndian.PutUint64(id[8:], s.count)
	return id
}
