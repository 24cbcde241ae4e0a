package row

const (
	slabValues = 256
	// largeRow is the bytes of a row that should not be kept alive by its neighbours.
	largeRow = 1024
)

// A Slab hands out the values of many small rows from one allocation. A row that stays alive keeps the others
// with it, so it suits only rows that travel and are not stored. It belongs to one goroutine.
type Slab struct{ free []Value }

// Take returns so many nulls.
func (s *Slab) Take(width int) []Value {
	if len(s.free) < width {
		s.free = make([]Value, max(slabValues, width))
	}
	values := s.free[:width:width]
	s.free = s.free[width:]
	return values
}

// Settle takes the values of the last Take once they are filled, and returns them. Those of a large row move
// to an allocation of their own.
func (s *Slab) Settle(values []Value) []Value {
	bytes := 0
	for i := range values {
		bytes += len(values[i].text)
	}
	if bytes < largeRow {
		return values
	}
	own := append([]Value(nil), values...)
	clear(values)
	return own
}
