package statebackend

import (
	"unsafe"

	"github.com/weirstream/weir/statebackend/internal/filter"
	"github.com/weirstream/weir/statebackend/internal/hashed"
)

// departure is an entry that leaves once its write is committed.
type departure struct {
	slot, ticket uint32
	bytes        int64
}

// evictor is a layout that chooses its own victims, and keeps its own account of them.
type evictor[P any] interface {
	spare(e *hashed.Entry[P]) bool
	evicted(e *hashed.Entry[P])
}

// evict moves the hand over one chunk.
func (s *shelf[P]) evict() {
	if s.hot.Len() == 0 {
		return
	}
	chunk := s.clock.Advance(s.hot.Chunks())
	trimmer, _ := s.layout.(trimmer[P])
	s.hot.Visit(chunk, func(e *hashed.Entry[P]) {
		guests := s.b.guests.BytesIn(unsafe.Pointer(e))
		switch {
		case trimmer != nil && e.Size-guests > 2*s.b.bufferBytes && e.Flags&present != 0:
			if e.Flags&dirty != 0 {
				s.write(e)
			}
			s.b.sync()
			trimmer.trim(e)
		case e.Flags&leaving != 0, guests > 0:
		case s.evictor != nil:
			if e.Flags&present == 0 || !s.evictor.spare(e) {
				s.dismiss(e)
			}
		case !s.pinned(e) && !s.clock.Reprieve(&e.Flags, s.hot.Len()):
			s.dismiss(e)
		}
	})
}

// pinned reports whether user code may be holding e's payload.
func (s *shelf[P]) pinned(e *hashed.Entry[P]) bool {
	return s.b.inCall && e.Hash>>32 == s.b.hash>>32
}

func (s *shelf[P]) dismiss(e *hashed.Entry[P]) {
	if e.Flags&dirty != 0 {
		s.write(e)
	}
	if s.b.store.Committed(e.Ticket) {
		s.release(e)
	} else {
		s.depart(e)
	}
}

func (s *shelf[P]) depart(e *hashed.Entry[P]) {
	if e.Flags&leaving != 0 {
		return
	}
	e.Flags |= leaving
	bytes := e.Size + s.hot.Footprint(0)
	s.departures = append(s.departures, departure{e.Slot(), e.Ticket, bytes})
	s.b.leaving += bytes
	if e.Ticket == s.b.store.NextTicket() {
		s.b.leavingUnsent += bytes
	}
}

// reap lets go of entries whose writes are committed, unless they were used meanwhile.
func (s *shelf[P]) reap(most int) (more bool) {
	unpinned := s.evictor != nil
	for ; len(s.departures) > 0 && s.b.store.Committed(s.departures[0].ticket); most-- {
		if most == 0 {
			return true
		}
		d := s.departures[0]
		s.departures = s.departures[1:]
		s.b.leaving -= d.bytes
		e := s.hot.At(d.slot)
		if e == nil || e.Flags&leaving == 0 {
			continue
		}
		e.Flags &^= leaving
		switch {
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
func (s *shelf[P]) release(e *hashed.Entry[P]) {
	if e.Flags&present != 0 {
		s.counts.evictions++
		s.b.evicted++
		if s.evictor != nil {
			s.evictor.evicted(e)
		} else {
			s.noteCold(e.Hash)
		}
	}
	s.remove(e)
}

func (s *shelf[P]) noteCold(hash uint64) {
	// A state that has outgrown the hot tier mostly goes on growing.
	expected := 8 * s.hot.Len()
	s.remember(&s.cold, hash, expected)
	if s.surveying != nil {
		s.remember(&s.surveying.cold, hash, expected)
	}
	s.ghosts.Add(hash, s.counts.evictions)
}

// remember adds to a filter, and gives the filter up if it would take too much memory.
func (s *shelfBase) remember(f **filter.Filter, hash uint64, expected int) {
	if *f == nil {
		return
	}
	before := (*f).Bytes()
	added := (*f).Add(hash, expected, s.b.account.Share.Load()/8)
	if added {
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
