package endpoints

import (
	"sync"
	"sync/atomic"

	"github.com/weirstream/weir/table/row"
)

// handful is how many spares a decoder takes at once.
const handful = 128

// spares has the memory of the rows that a source has passed on, for its decoders to fill again.
// There are never more than it once had in flight. It is safe for concurrent use.
type spares struct {
	// wanted stays false for a source whose rows come from elsewhere.
	wanted atomic.Bool
	mu     sync.Mutex
	rows   [][]row.Value
}

// takeBack takes rows that every step is done with.
func (s *spares) takeBack(spent []row.Row) {
	if !s.wanted.Load() {
		return
	}
	for i := range spent {
		values := &spent[i].Values
		*values = (*values)[:cap(*values)]
		clear(*values)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range spent {
		s.rows = append(s.rows, spent[i].Values)
	}
}

// A supply gives one decoder the memory for its rows.
type supply struct {
	spares *spares
	width  int
	rows   [][]row.Value
}

// take returns a row of nulls.
func (s *supply) take() []row.Value {
	if len(s.rows) == 0 {
		s.refill()
	}
	last := len(s.rows) - 1
	values := s.rows[last]
	s.rows[last], s.rows = nil, s.rows[:last]
	return values
}

func (s *supply) refill() {
	all := s.spares
	all.wanted.Store(true)
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.rows) == 0 {
		s.rows = append(s.rows, make([]row.Value, s.width))
		return
	}
	rest := max(len(all.rows)-handful, 0)
	s.rows = append(s.rows, all.rows[rest:]...)
	clear(all.rows[rest:])
	all.rows = all.rows[:rest]
}
