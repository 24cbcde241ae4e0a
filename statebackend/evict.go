package statebackend

import (
	"unsafe"

	"github.com/weirstream/weir/statebackend/internal/filter"
	"github.com/weirstream/weir/statebackend/internal/table"
)

// eviction is a clock with two segments. A new entry is on probation for one lap of the hand, and
// is protected if it was used again by then. A scan therefore pushes out only its own entries.
type eviction struct {
	hand, laps int
	protected  int
	// departures wait, in order, for their writes to be committed.
	departures []departure
	ghosts     []ghost
}

type departure struct {
	slot, ticket uint32
	bytes        int64
}

// agingLaps is how often protected entries must prove their use while their segment has room.
const agingLaps = 8

// evictor is a layout that chooses its own victims, and keeps its own account of them.
type evictor[P any] interface {
	spare(e *table.Entry[P]) bool
	evicted(e *table.Entry[P])
}

// evict moves the hand over one chunk.
func (s *shelf[P]) evict() {
	if s.table.Len() == 0 {
		return
	}
	if s.hand++; s.hand >= s.table.Chunks() {
		s.hand = 0
		s.laps++
	}
	chooser, _ := s.layout.(evictor[P])
	trimmer, _ := s.layout.(trimmer[P])
	s.table.Visit(s.hand, func(e *table.Entry[P]) {
		guests := s.b.guestsIn(unsafe.Pointer(e))
		switch {
		case trimmer != nil && e.Size-guests > 2*s.b.bufferBytes && e.Flags&present != 0:
			if e.Flags&dirty != 0 {
				s.write(e)
			}
			s.b.sync()
			trimmer.trim(e)
		case e.Flags&leaving != 0, guests > 0:
		case chooser != nil:
			if e.Flags&present == 0 || !chooser.spare(e) {
				s.dismiss(e)
			}
		case !s.pinned(e) && !s.reprieve(e):
			s.dismiss(e)
		}
	})
}

// pinned reports whether user code may be holding e's payload.
func (s *shelf[P]) pinned(e *table.Entry[P]) bool {
	return s.b.inCall && e.Hash>>32 == s.b.hash>>32
}

func (s *shelf[P]) reprieve(e *table.Entry[P]) bool {
	switch used := e.Flags&referenced != 0; {
	case e.Flags&protected == 0:
		if !used {
			return false
		}
		e.Flags ^= protected | referenced
		s.protected++
	case 4*s.protected < 3*s.table.Len() && s.laps%agingLaps != 0:
	case used:
		e.Flags &^= referenced
	default:
		e.Flags &^= protected
		s.protected--
	}
	return true
}

func (s *shelf[P]) dismiss(e *table.Entry[P]) {
	if e.Flags&dirty != 0 {
		s.write(e)
	}
	if s.b.store.Committed(e.Ticket) {
		s.release(e)
	} else {
		s.depart(e)
	}
}

func (s *shelf[P]) depart(e *table.Entry[P]) {
	if e.Flags&leaving != 0 {
		return
	}
	e.Flags |= leaving
	bytes := e.Size + s.table.Footprint(0)
	s.departures = append(s.departures, departure{e.Slot(), e.Ticket, bytes})
	s.b.leaving += bytes
	if e.Ticket == s.b.store.NextTicket() {
		s.b.leavingUnsent += bytes
	}
}

// reap lets go of entries whose writes are committed, unless they were used meanwhile.
func (s *shelf[P]) reap(most int) (more bool) {
	_, unpinned := s.layout.(evictor[P])
	for ; len(s.departures) > 0 && s.b.store.Committed(s.departures[0].ticket); most-- {
		if most == 0 {
			return true
		}
		d := s.departures[0]
		s.departures = s.departures[1:]
		s.b.leaving -= d.bytes
		e := s.table.At(d.slot)
		if e == nil || e.Flags&leaving == 0 {
			continue
		}
		switch e.Flags &^= leaving; {
		case e.Flags&dirty != 0, e.Flags&present != 0 && e.Flags&referenced != 0:
		case s.b.store.Committed(e.Ticket) && (unpinned || !s.pinned(e)):
			if e.Flags&present == 0 || s.b.evicts {
				s.release(e)
			}
		case e.Flags&present == 0:
			e.Ticket = s.b.openBuffer()
			s.depart(e)
		}
	}
	if len(s.departures) == 0 {
		s.departures = nil
	}
	return false
}

// release removes an entry about which the cold tier is right.
func (s *shelf[P]) release(e *table.Entry[P]) {
	if e.Flags&present != 0 {
		s.counts.evictions++
		s.b.evicted++
		if chooser, ok := s.layout.(evictor[P]); ok {
			chooser.evicted(e)
		} else {
			s.noteCold(e.Hash)
		}
	}
	s.remove(e)
}

func (s *shelf[P]) noteCold(hash uint64) {
	// A state that has outgrown the hot tier mostly goes on growing.
	expected := 8 * s.table.Len()
	s.remember(&s.cold, hash, expected)
	if s.surveying != nil {
		s.remember(&s.surveying.cold, hash, expected)
	}
	if hash%ghostSample == 0 {
		if s.ghosts == nil {
			s.ghosts = make([]ghost, ghostCount)
		}
		s.ghosts[hash/ghostSample%ghostCount] = ghost{uint32(hash >> 32), uint32(s.counts.evictions)}
	}
}

// remember adds to a filter, and gives the filter up if it would take too much memory.
func (s *shelfBase) remember(f **filter.Filter, hash uint64, expected int) {
	if *f == nil {
		return
	}
	before := (*f).Bytes()
	if (*f).Add(hash, expected, s.b.share.Load()/8) {
		s.b.used += (*f).Bytes() - before
	} else {
		s.forget(f)
	}
}

func (s *shelfBase) forget(f **filter.Filter) {
	if *f != nil {
		s.b.used -= (*f).Bytes()
	}
	*f = nil
}

// ghost is the trace of one in ghostSample evicted entries.
type ghost struct{ tag, evictions uint32 }

const ghostSample, ghostCount = 64, 8192

// cameBack reports whether a hot tier of twice the size would still have had this entry, which
// is the engine's measure of what more memory is worth to the task.
func (s *shelfBase) cameBack(hash uint64, entries int) bool {
	if s.ghosts == nil || hash%ghostSample != 0 {
		return false
	}
	g := s.ghosts[hash/ghostSample%ghostCount]
	if g.tag != uint32(hash>>32) || int(uint32(s.counts.evictions)-g.evictions) > entries {
		return false
	}
	s.b.regrets.Add(1)
	return true
}
