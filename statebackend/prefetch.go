package statebackend

import (
	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/row"
)

// prefetchWidth is how many reads wait for storage at once.
const prefetchWidth = 64

// Prefetch readies the state of a batch's n keys, so that their round trips to storage overlap.
// It returns at once while all state is local.
func (b *Backend) Prefetch(n int, key func(i int) (key []byte, hash uint64)) {
	if b.store == nil || b.store.Local() {
		return
	}
	var reads errgroup.Group
	reads.SetLimit(prefetchWidth)
	seen := make(map[uint64]bool, n)
	for i := range n {
		key, hash := key(i)
		if seen[hash] {
			continue
		}
		seen[hash] = true
		id := append(row.AppendField(nil, key), 0)
		for _, s := range b.shelves[len(b.timers):] {
			base := s.base()
			namespaced := len(base.namespace) > 0
			if base.complete() || !namespaced && (s.holds(hash, id) || !base.mayBeCold(hash)) {
				continue
			}
			rowKey := append(row.AppendPrefix(nil, b.groupOf(hash), base.info.ID), id...)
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
	return b.store.Scan(prefix, row.After(prefix), func(at cold.Cursor) (bool, error) {
		_, err := at.ValueAndErr()
		return false, err
	})
}
