package statebackend

import (
	"cmp"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
	"github.com/weirstream/weir/statebackend/internal/eviction"
	"github.com/weirstream/weir/statebackend/internal/filter"
	"github.com/weirstream/weir/statebackend/internal/hashed"
	"github.com/weirstream/weir/statebackend/internal/ttl"
)

// The flags of an entry. The items of a map use the first three and lent.
const (
	// dirtyEven and dirtyOdd mark a change that is not written yet, by the epoch that made it.
	dirtyEven uint8 = 1 << iota
	dirtyOdd
	// present is off in an entry that only records an absence.
	present
	// stored says that the cold tier may have rows for the entry, so that removing it takes a write.
	stored
	// lent says that user code may have changed the value since it was last measured.
	lent
	// referenced and the bit after it are the eviction clock's.
	referenced = eviction.Referenced
	// leaving marks an entry that goes once its write is committed.
	leaving uint8 = 1 << 7

	dirty = dirtyEven | dirtyOdd
)

// anyShelf is what a Backend does with a shelf of any payload.
type anyShelf interface {
	base() *shelfBase
	entries() int
	drain(most int) (written int)
	evict()
	reap(most int) (more bool)
	expire() (more bool)
	survey() (more bool, err error)
	shrink()
	warm(hashes []uint64)
	holds(hash uint64, id []byte) bool
}

// layout is how one kind of state turns entries into rows and back.
type layout[P any] interface {
	// writeRows buffers e's changes. If e belongs to the current call, it may leave some out, and says so.
	writeRows(e *hashed.Entry[P]) (partly bool)
}

// stateLayout is the layout of a declared state, as opposed to timers.
type stateLayout[P any] interface {
	layout[P]
	// loadRow fills a new entry from its first row.
	loadRow(e *hashed.Entry[P], value func() ([]byte, error)) error
	// expireIn removes what had expired in e at horizon, or some of it.
	expireIn(e *hashed.Entry[P], horizon int64) (done bool)
}

// trimmer is a layout whose entries may outgrow memory.
type trimmer[P any] interface {
	// trim drops from e what the cold tier has. All writes are committed.
	trim(e *hashed.Entry[P])
}

// shelfBase is the part of a shelf that does not depend on its payload.
type shelfBase struct {
	b    *Backend
	info *checkpoint.StateInfo
	life ttl.Lifetime
	// pointRows says that an entry is one row.
	pointRows bool
	// largeRereads counts the large values that came from the cold tier.
	largeRereads int

	// namespace is encoded, and nil when it is empty.
	namespace     []byte
	namespaceHash uint64
	// id and hash are those of the current key and namespace, as of the call numbered call.
	id, idSpace []byte
	hash, call  uint64

	// cold knows the entries that only the cold tier has. While it is empty the shelf is complete,
	// and a miss means "absent". It is nil when anything may be there.
	cold        *filter.Filter
	surveying   *survey
	surveyAfter time.Time
	bytes       int64
	counts      counts

	clock  eviction.Clock
	ghosts eviction.Ghosts
	// departures wait, in order, for their writes to be committed.
	departures []departure
}

type counts struct{ hits, misses, coldReads, evictions int64 }

// shelf is the hot tier of one state.
type shelf[P any] struct {
	shelfBase
	hot    hashed.Map[P]
	layout layout[P]
	// One of these is the same as layout: evictor for timers, and otherwise state.
	state   stateLayout[P]
	evictor evictor[P]
	// entry is the one for id, or nil.
	entry *hashed.Entry[P]
	// drainAt is the chunk that the drain of the old epoch has reached.
	drainAt int
	// expireAt is the slot that the cleanup has reached, while it is expiring.
	expiring bool
	expireAt uint32
}

func (s *shelfBase) base() *shelfBase { return s }
func (s *shelf[P]) entries() int      { return s.hot.Len() }
func (s *shelf[P]) shrink()           { s.hot.Shrink() }

func (s *shelf[P]) declare(b *Backend, spec Spec, info checkpoint.StateInfo, mutable bool, l stateLayout[P]) {
	switch {
	case b.task.Key == nil:
		panic(fmt.Errorf("step %q has no key, so it cannot keep keyed state %q; key its input, or use operator state", b.task.Step, spec.Name))
	case spec.TTL.Duration < 0:
		panic(fmt.Errorf("state %q of step %q has a time to live of %v; make it positive", spec.Name, b.task.Step, spec.TTL.Duration))
	}
	info.Name, info.Kind = spec.Name, cmp.Or(spec.Kind, info.Kind)
	s.b, s.info = b, b.declare(info, mutable)
	s.layout, s.state = l, l
	s.life = ttl.New(spec.TTL)
	b.shelves = append(b.shelves, s)
}

// SetNamespace copies namespace, which holds until the next call, whatever the key.
func (s *shelfBase) SetNamespace(namespace []byte) {
	s.call, s.namespace, s.namespaceHash = 0, s.namespace[:0], hashNamespace(namespace)
	if len(namespace) > 0 {
		s.namespace = coldrow.AppendField(s.namespace, namespace)
	}
}

// hashNamespace leaves the high half of a key's hash alone, which gives the key group.
func hashNamespace(namespace []byte) uint64 {
	if len(namespace) == 0 {
		return 0
	}
	return xxh3.Hash(namespace) >> 32
}

// find returns the hot entry of the current key and namespace, or nil.
func (s *shelf[P]) find() *hashed.Entry[P] {
	if s.call != s.b.call {
		s.lookUp()
	}
	return s.entry
}

func (s *shelf[P]) lookUp() {
	b := s.b
	if len(b.id) == 0 {
		panic(fmt.Errorf("keyed state %q was used with no current key; use it while a record or a timer is processed", s.info.Name))
	}
	s.call, s.id, s.hash = b.call, b.id, b.hash^s.namespaceHash
	if len(s.namespace) > 0 {
		s.idSpace = append(append(s.idSpace[:0], b.id[:len(b.id)-1]...), s.namespace...)
		s.id = s.idSpace
	}
	s.entry = s.hot.Find(s.hash, s.id)
	if s.entry != nil {
		s.entry.Flags |= referenced
		s.counts.hits++
	} else {
		s.counts.misses++
	}
}

func (s *shelf[P]) holds(hash uint64, id []byte) bool { return s.hot.Find(hash, id) != nil }

// mayBeCold reports whether the cold tier may have what the hot tier lacks.
func (s *shelfBase) mayBeCold(hash uint64) bool { return s.cold == nil || s.cold.MayHold(hash) }

func (s *shelfBase) complete() bool { return s.cold != nil && s.cold.Empty() }

func (s *shelf[P]) insert(hash uint64, id []byte) *hashed.Entry[P] {
	s.account(s.hot.Footprint(len(id)))
	return s.hot.Insert(hash, id)
}

// create adds the entry that find missed. It is flagged as stored if the cold tier may have it.
func (s *shelf[P]) create(mayBeCold bool) *hashed.Entry[P] {
	s.entry = s.insert(s.hash, s.id)
	if mayBeCold {
		s.entry.Flags = stored
		s.b.returned++
		// A hot tier of twice the size would still have had it, which is the measure of what more memory is worth.
		if s.ghosts.Recent(s.hash, s.counts.evictions, s.hot.Len()) {
			s.b.account.Regrets.Add(1)
			s.entry.Flags |= referenced
		}
	}
	return s.entry
}

func (s *shelf[P]) remove(e *hashed.Entry[P]) {
	if e == s.entry {
		s.entry = nil
	}
	s.clock.Forget(e.Flags)
	s.account(-e.Size - s.hot.Footprint(len(s.hot.ID(e))))
	s.hot.Remove(e)
}

func (s *shelfBase) account(bytes int64) {
	s.bytes += bytes
	s.b.used += bytes
}

// resize records how many bytes e's payload refers to.
func (s *shelf[P]) resize(e *hashed.Entry[P], size int64) {
	s.account(size - e.Size)
	e.Size = size
}

// touch must come before any change to e, and before user code gets a way to make one.
func (s *shelf[P]) touch(e *hashed.Entry[P]) {
	if e.Flags&s.b.dirtyNow == 0 {
		s.markDirty(e)
	}
}

func (s *shelf[P]) markDirty(e *hashed.Entry[P]) {
	if e.Flags&dirty != 0 {
		s.write(e) // the last cut needs it as it is
	}
	e.Flags |= s.b.dirtyNow
	s.hot.Mark(e, s.b.dirtyNow>>1)
}

// write buffers the changes of a dirty entry.
func (s *shelf[P]) write(e *hashed.Entry[P]) {
	s.b.openBuffer()
	partly := s.layout.writeRows(e)
	e.Ticket = s.b.store.NextTicket()
	if partly {
		return
	}
	s.hot.Unmark(e, e.Flags&dirty>>1)
	e.Flags &^= dirty
	if e.Flags&present == 0 {
		s.depart(e)
	}
}

// discard makes a touched entry absent.
func (s *shelf[P]) discard(e *hashed.Entry[P]) {
	e.Flags &^= present
	if e.Flags&stored == 0 {
		s.remove(e)
	}
}

// drain writes entries of the old epoch. It writes fewer than most only when none is left.
func (s *shelf[P]) drain(most int) (written int) {
	old := (s.b.dirtyNow ^ dirty) >> 1
	for written < most && s.drainAt < s.hot.Chunks() {
		e := s.hot.FirstMarked(s.drainAt, old)
		if e == nil {
			s.drainAt++
			continue
		}
		// A large entry counts for more, so that a slice stays short.
		written += 1 + int(min(e.Size, maxPendingBytes)>>8)
		s.write(e)
	}
	if written < most {
		s.drainAt = 0
	}
	return written
}

// prefixOf appends what the keys of e's rows start with.
func (s *shelf[P]) prefixOf(dst []byte, e *hashed.Entry[P]) []byte {
	return append(coldrow.AppendPrefix(dst, s.b.groupOf(e.Hash), s.info.ID), s.hot.ID(e)...)
}

// rowKey is prefixOf in the backend's scratch space.
func (s *shelf[P]) rowKey(e *hashed.Entry[P]) []byte {
	s.b.rowKey = s.prefixOf(s.b.rowKey[:0], e)
	return s.b.rowKey
}

// writeAhead writes a map or list that has many changes, so that no later write of it takes long.
// It reports false if nothing may ever be written, so that they are not worth tracking.
func (s *shelf[P]) writeAhead(e *hashed.Entry[P]) (tracked bool) {
	switch b := s.b; {
	case !b.writesAhead():
		return false
	case b.draining != nil:
		b.drain(16)
	case b.editing == 0:
		s.write(e)
	}
	return true
}
