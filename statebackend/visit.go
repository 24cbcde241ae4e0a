package statebackend

import (
	"bytes"
	"fmt"
	"iter"
	"time"

	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
	"github.com/weirstream/weir/statebackend/internal/filter"
	"github.com/weirstream/weir/statebackend/internal/hashed"
	"github.com/weirstream/weir/statebackend/internal/keylist"
	"github.com/weirstream/weir/statebackend/internal/ttl"
)

// Visit makes a key current that no record or timer has brought. It refuses a key of another task.
func (b *Backend) Visit(key []byte) {
	hash := keygroup.Hash(key)
	if !b.groups.Contains(b.groupOf(hash)) {
		panic(fmt.Errorf("the key %s belongs to another task; enter only keys whose records this task has had",
			b.describeKey(key)))
	}
	b.visit++
	b.SetKey(key, hash, max(b.watermark, ttl.BeforeAnyWatermark))
}

// needVisit keeps a loop from going on after its key was left, when its entry may be gone from memory.
func (s *shelfBase) needVisit(visit uint64) {
	if s.b.visit != visit {
		panic(fmt.Errorf("a key was entered within a loop over state %q; end the loop first", s.info.Name))
	}
}

// Keys yields each key that has a value, and makes it current. See [shelf.keys].
func (v *Value[T]) Keys() iter.Seq[[]byte] {
	return v.keys(func() bool { _, found := v.Peek(); return found })
}

// Keys yields each key that has an item, and makes it current. See [shelf.keys].
func (m *Map[K, V]) Keys() iter.Seq[[]byte] {
	return m.shelf.keys(func() bool { return !m.Empty() })
}

// Keys yields each key that has an element, and makes it current. See [shelf.keys].
func (l *List[T]) Keys() iter.Seq[[]byte] {
	return l.keys(func() bool {
		for range l.PeekAll() {
			return true
		}
		return false
	})
}

// keys goes through a state that uses no namespaces: first the keys in memory, then the others, a page at a time.
// occupied must look the current key up. The loop may change any state; a key that it adds may or may not be yielded.
func (s *shelf[P]) keys(occupied func() bool) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		show := func(key []byte) bool {
			s.b.heedShare()
			s.b.Visit(key)
			return !occupied() || yield(key)
		}
		hot, complete := keylist.Of(s.hotKeys), s.complete()
		// The list counts against the budget, but must leave the hot tier room to work in.
		charged := min(hot.Bytes(), s.b.limit/2)
		s.b.used += charged
		defer func() { s.b.used -= charged }()
		var census *survey
		if !complete {
			census = s.beginCensus()
			defer s.abandonCensus(census)
		}
		for key := range hot.All {
			if !show(key) {
				return
			}
		}
		if complete {
			return
		}
		for key := range s.coldKeys {
			if !hot.Has(key) && !show(key) {
				return
			}
		}
		if s.surveying == census && !s.b.engine.switches.noHotTier {
			s.endSurvey()
		}
	}
}

// beginCensus has a pass over all keys double as a survey: each comes into memory, and is noted if it leaves again.
// So once a step has cleared what it visited, the next pass reads nothing from the cold tier.
func (s *shelfBase) beginCensus() *survey {
	s.abandonCensus(s.surveying)
	s.surveying = &survey{cold: &filter.Filter{}, started: time.Now()}
	return s.surveying
}

func (s *shelfBase) abandonCensus(census *survey) {
	if census != nil && s.surveying == census {
		s.forget(&census.cold)
		s.surveying = nil
	}
}

// hotKeys yields the keys in memory. Nothing may change meanwhile.
func (s *shelf[P]) hotKeys(yield func([]byte) bool) {
	more := true
	for chunk := range s.hot.Chunks() {
		s.hot.Visit(chunk, func(e *hashed.Entry[P]) {
			if more && e.Flags&present != 0 {
				key, _, _ := coldrow.CutField(s.hot.ID(e))
				more = yield(key)
			}
		})
	}
}

// coldKeys yields the keys that have rows. It holds nothing of Pebble's while it yields.
func (s *shelfBase) coldKeys(yield func([]byte) bool) {
	for group := s.b.groups.Start; group < s.b.groups.End; group++ {
		prefix := coldrow.AppendPrefix(nil, group, s.info.ID)
		for from := prefix; from != nil; {
			var page [][]byte
			page, from = s.readKeys(from, coldrow.After(prefix))
			for _, key := range page {
				if !yield(key) {
					return
				}
			}
		}
	}
}

// readKeys returns the keys of some rows, and where those of further keys start, or nil.
func (s *shelfBase) readKeys(lower, upper []byte) (keys [][]byte, next []byte) {
	const pageBytes = 16 << 10
	s.counts.coldReads++
	read := 0
	must(s.b.store.Scan(lower, upper, func(at cold.Cursor) (bool, error) {
		parsed, err := coldrow.ParseKey(at.Key())
		if err != nil {
			return false, err
		}
		if len(keys) == 0 || !bytes.Equal(parsed.Key, keys[len(keys)-1]) {
			keys = append(keys, bytes.Clone(parsed.Key))
		}
		read += len(at.Key())
		if read >= pageBytes {
			next = coldrow.After(at.Key()[:coldrow.PrefixLen+len(parsed.ID)])
		}
		return next == nil, nil
	}))
	return keys, next
}
