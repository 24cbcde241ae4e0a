package statebackend

import (
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

// prefetchWidth is how many reads wait for storage at once. Fetching further ahead would gain
// nothing, and a small disk would drop the first blocks before their turn.
const prefetchWidth = 64

// cachedEntries is the size up to which a shelf is likely in the CPU's cache anyway.
const cachedEntries = 1 << 15

// Prefetch readies the state of some of a batch's n keys, from the first on, so that their waits for
// storage, or for memory, overlap. It returns the index at which to call it again.
func (b *Backend) Prefetch(first, n int, key func(i int) (key []byte, hash uint64)) (next int) {
	if b.store == nil {
		return n
	}
	next = min(first+prefetchWidth, n)
	if !b.store.Local() {
		began := time.Now()
		b.fetchAhead(first, next, key)
		b.prefetchTime += time.Since(began)
	}
	if first == 0 {
		b.warm(n, key)
	}
	return next
}

func (b *Backend) warm(n int, key func(i int) (key []byte, hash uint64)) {
	b.hashes = b.hashes[:0]
	for _, s := range b.shelves[len(b.timers):] {
		if s.entries() < cachedEntries || len(s.base().namespace) > 0 {
			continue
		}
		for i := len(b.hashes); i < n; i++ {
			_, hash := key(i)
			b.hashes = append(b.hashes, hash)
		}
		s.warm(b.hashes)
	}
}

// TakePrefetchTime returns how long [Backend.Prefetch] has waited for storage since the last call.
func (b *Backend) TakePrefetchTime() (waited time.Duration) {
	waited, b.prefetchTime = b.prefetchTime, 0
	return waited
}

func (s *shelf[P]) warm(hashes []uint64) {
	s.b.junk += s.hot.Warm(hashes)
	if s.cold != nil {
		s.b.junk += s.cold.Warm(hashes)
	}
}

func (b *Backend) fetchAhead(from, to int, key func(i int) (key []byte, hash uint64)) {
	var reads errgroup.Group
	reads.SetLimit(prefetchWidth)
	seen := make(map[uint64]bool, to-from)
	for i := from; i < to; i++ {
		key, hash := key(i)
		if seen[hash] {
			continue
		}
		seen[hash] = true
		id := append(coldrow.AppendField(nil, key), 0)
		for _, s := range b.shelves[len(b.timers):] {
			base := s.base()
			namespaced := len(base.namespace) > 0
			if base.complete() {
				continue
			}
			if !namespaced && (s.holds(hash, id) || !base.mayBeCold(hash)) {
				continue
			}
			rowKey := append(coldrow.AppendPrefix(nil, b.groupOf(hash), base.info.ID), id...)
			reads.Go(func() error { return b.readFirst(rowKey, base.pointRows && !namespaced) })
		}
	}
	must(reads.Wait())
}

// readFirst reads one row, or the first of a key in any namespace, to bring its blocks near.
func (b *Backend) readFirst(rowKey []byte, exact bool) error {
	if exact {
		return b.store.Get(rowKey, func([]byte) error { return nil })
	}
	prefix := rowKey[:len(rowKey)-1]
	return b.store.Scan(prefix, coldrow.After(prefix), func(at cold.Cursor) (bool, error) {
		_, err := at.ValueAndErr()
		return false, err
	})
}
