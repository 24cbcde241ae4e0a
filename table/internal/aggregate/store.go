package aggregate

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/worker/window"
)

// maxPlace is the most bytes of an entry that decide its place in the store. Entries that agree in all of them
// lie side by side, and are put in order when they are read.
const maxPlace = 1 << 10

// A store changes and reads the bags of the current key, and keeps the entries of those that have spilled.
type store struct {
	entries *statebackend.Map[string, entry]
	// pane is that of the group being changed, after which a bag that spills is named.
	pane    int64
	scratch []byte
	recent  recent
}

func newStore(state *statebackend.Backend) *store {
	return &store{entries: window.NewMap[string, entry](state, entriesState)}
}

func (s *store) at(home string) *statebackend.Map[string, entry] {
	s.scratch = append(s.scratch[:0], home...)
	s.entries.SetNamespace(s.scratch)
	return s.entries
}

func (s *store) home(tag int) string {
	return string(binary.BigEndian.AppendUint32(new(window.PaneName).Of(s.pane), uint32(tag)))
}

// place returns an entry's key in the store.
func (s *store) place(b *bag, e *entry) string {
	if e.Record.IsNull() && len(e.Key) <= maxPlace {
		return e.Key
	}
	s.scratch = append(s.scratch[:0], e.Key...)
	if !e.Record.IsNull() {
		s.scratch = e.Record.AppendJSON(s.scratch)
	}
	if b.Reversed {
		invert(s.scratch[len(e.Key):])
	}
	return string(shortened(s.scratch, maxPlace))
}

// shortened cuts data that is too long, in place, and ends it with a digest of the whole.
func shortened(data []byte, length int) []byte {
	if len(data) <= length {
		return data
	}
	digest := sha256.Sum256(data)
	return append(data[:length], digest[:16]...)
}

func invert(data []byte) {
	for i := range data {
		data[i] = ^data[i]
	}
}

// put stores an entry, without its Key if that is its place.
func (s *store) put(b *bag, place string, e entry) {
	if e.Key == place {
		e.Key = ""
	}
	s.at(b.Home).Put(place, e)
}

// get returns the bag's entry that equals e, whose count is 0 if there is none.
func (s *store) get(b *bag, e entry) (held entry) {
	if b.spilled() {
		place := s.place(b, &e)
		held, _ = s.at(b.Home).Get(place)
		held.Key = e.Key
	} else if at, found := b.find(&e); found {
		held = b.Entries[at]
	}
	return held
}

// change adds e's count to that of the entry that equals it, and returns that entry with its new count.
func (s *store) change(b *bag, e entry) (held entry) {
	if b.spilled() {
		held = s.changeSpilled(b, e)
	} else {
		held = b.changeInline(e)
	}
	b.recount(held.Count-e.Count, held.Count)
	switch {
	case b.empty():
		b.Home, b.Floor = "", ""
	case b.Bytes > maxInline && len(b.Entries) > 1:
		s.spill(b)
	}
	return held
}

// exchange puts an entry, whose value has memory of its own, in the place of one with the same key and count.
func (s *store) exchange(b *bag, held, e entry) {
	if len(b.Entries) == 1 {
		b.Entries[0], b.Bytes = e, e.size()
		return
	}
	s.change(b, held.times(-1))
	s.change(b, e)
}

// insert adds an entry to a bag that is a set, which is never read in order. It reports whether the entry is new.
func (s *store) insert(b *bag, e entry) (isNew bool) {
	switch {
	case s.get(b, e).Count > 0:
		return false
	case b.spilled():
		s.put(b, s.place(b, &e), e.detached())
		b.Size++
	default:
		s.change(b, e)
	}
	return true
}

// insertUnread is [store.insert] for a set that has spilled, without the read that tells whether the entry is new.
func (s *store) insertUnread(b *bag, e entry) {
	s.put(b, s.place(b, &e), e)
	b.Size, b.Uncounted = b.Size+1, true
}

// count makes the Size of a set exact again.
func (s *store) count(b *bag) {
	b.Size, b.Uncounted = 0, false
	for range s.all(b) {
		b.Size++
	}
}

func (s *store) changeSpilled(b *bag, e entry) entry {
	place := s.place(b, &e)
	held, found := s.at(b.Home).Get(place)
	if !found {
		held = e.detached().times(0)
	}
	held.Key = e.Key
	held.Count += e.Count
	if held.Count == 0 {
		s.entries.Delete(place)
		return held
	}
	b.Floor = min(b.Floor, place)
	s.put(b, place, held)
	return held
}

func (s *store) spill(b *bag) {
	entries := b.Entries
	b.Home, b.Entries, b.Bytes = s.home(b.Tag), nil, 0
	s.at(b.Home).Clear() // A group that has expired may have left some.
	for i := range entries {
		s.put(b, s.place(b, &entries[i]), entries[i])
	}
}

// free removes a bag's entries from the store.
func (s *store) free(b *bag) {
	if b.spilled() {
		s.at(b.Home).Clear()
	}
}

// all yields every entry, in no certain order. The loop may change other bags.
func (s *store) all(b *bag) iter.Seq[entry] {
	if b == nil {
		return func(func(entry) bool) {}
	}
	if !b.spilled() {
		return slices.Values(b.Entries)
	}
	return func(yield func(entry) bool) {
		for place, e := range s.at(b.Home).Range(nil, nil) {
			e.Key = cmp.Or(e.Key, place)
			if !yield(e) {
				return
			}
		}
	}
}

// ordered yields the entries whose count is positive, in order. It may change the bag's Floor.
func (s *store) ordered(b *bag) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		switch {
		case b.len() == 0:
		case b.spilled():
			s.orderedSpilled(b, yield)
		default:
			for _, e := range b.Entries {
				if e.Count > 0 && !yield(e) {
					return
				}
			}
		}
	}
}

func (s *store) orderedSpilled(b *bag, yield func(entry) bool) {
	var tied []entry
	var tiedAt string
	release := func() (more bool) {
		slices.SortFunc(tied, func(x, y entry) int { return b.compare(&x, &y) })
		more = !slices.ContainsFunc(tied, func(e entry) bool { return !yield(e) })
		tied = tied[:0]
		return more
	}
	floor, first := b.Floor, true
	for place, e := range s.at(b.Home).Range(&floor, nil) {
		if e.Count < 0 {
			continue
		}
		e.Key = cmp.Or(e.Key, place)
		start := place[:min(len(place), maxPlace)]
		if first {
			b.Floor, first = start, false
		}
		if start != tiedAt && !release() {
			return
		}
		tied, tiedAt = append(tied, e), start
		if start == place && !release() {
			return
		}
	}
	release()
}

// admit adds an entry to a bag of which only the first few matter, and from which nothing is removed.
func (s *store) admit(b *bag, e entry, limit int64) {
	isFull := !b.spilled() && b.Size >= limit
	isPastLast := isFull && b.compare(&e, &b.Entries[len(b.Entries)-1]) >= 0
	if isPastLast || b.Cutoff != "" && e.Key > b.Cutoff {
		return
	}
	if b.spilled() {
		s.change(b, e)
	} else {
		s.admitInline(b, e, limit)
	}
	// Trimming reads all that is kept, so it waits until as much again has come.
	if b.Size > 2*limit {
		s.trimSpilled(b, limit)
	}
}

func (s *store) admitInline(b *bag, e entry, limit int64) {
	b.changeInline(e)
	for b.Size += e.Count; b.Size > limit; {
		last := b.Entries[len(b.Entries)-1]
		last.Count = -min(last.Count, b.Size-limit)
		b.changeInline(last)
		b.Size += last.Count
	}
	if b.Bytes > maxInline && len(b.Entries) > 1 {
		s.spill(b)
	}
}

func (s *store) trimSpilled(b *bag, limit int64) {
	room := limit
	for e := range s.ordered(b) {
		kept := min(e.Count, room)
		room -= kept
		if kept > 0 {
			b.Cutoff = e.Key
		}
		e.Count = kept - e.Count
		if e.Count < 0 {
			s.change(b, e)
		}
	}
}

// forgive removes the entries whose count is negative.
func (s *store) forgive(b *bag) {
	if !b.owes() {
		return
	}
	entries := s.all(b)
	if !b.spilled() {
		entries = slices.Values(slices.Clone(b.Entries))
	}
	for e := range entries {
		if e.Count < 0 {
			s.change(b, e.times(-1))
		}
		if !b.owes() {
			return
		}
	}
}
