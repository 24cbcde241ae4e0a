// Package broadcast lets the tasks of a worker share one ordered map, which one of them changes.
//
// The writer changes a draft, and the others read frozen versions of it. No task sees a change from
// beyond a barrier that it has yet to pass, and a version is kept only while a task may read it.
//
// A [Shared] map and a [Registry] are safe for concurrent use. A [View] belongs to one task, and reads without locks.
package broadcast

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weirstream/weir/statebackend/internal/sorted"
)

// Shared is the map. Its zero value must be started before a view of it is used.
type Shared[V any] struct {
	draft  sorted.Map[V]
	latest atomic.Pointer[version[V]]

	mu    sync.Mutex
	views []*View[V]
}

// version is the map at some time after a barrier. before is the last version from before that barrier.
type version[V any] struct {
	items   *sorted.Map[V]
	barrier uint64
	before  atomic.Pointer[version[V]]
}

// Start takes over the first items, which were never frozen. It is called once.
func (s *Shared[V]) Start(items sorted.Map[V]) {
	s.draft = items
	s.latest.Store(&version[V]{items: s.draft.Freeze()})
}

// View is one task's access to a shared map.
type View[V any] struct {
	shared *Shared[V]
	writes bool
	// unpublished says that the draft differs from the latest version.
	unpublished bool
	// passed is the last barrier that this task has passed.
	passed atomic.Uint64
}

// Join opens the view. Only one view of a map writes.
func (v *View[V]) Join(shared *Shared[V], writes bool) {
	v.shared, v.writes = shared, writes
	shared.mu.Lock()
	defer shared.mu.Unlock()
	shared.views = append(shared.views, v)
}

// Leave closes the view, so that no version is kept for it.
func (v *View[V]) Leave() {
	v.shared.mu.Lock()
	v.shared.views = slices.DeleteFunc(v.shared.views, func(other *View[V]) bool { return other == v })
	v.shared.mu.Unlock()
	v.shared, v.writes = nil, false
}

// Items returns the newest version that holds nothing from beyond a barrier that this task has yet to pass.
func (v *View[V]) Items() *sorted.Map[V] {
	if v.writes {
		return &v.shared.draft
	}
	at := v.shared.latest.Load()
	for at.barrier > v.passed.Load() {
		at = at.before.Load()
	}
	return at.items
}

// Latest returns the newest frozen version, which any goroutine may read.
func (v *View[V]) Latest() *sorted.Map[V] { return v.shared.latest.Load().items }

// Touch must come with each change that the writer makes to its Items.
func (v *View[V]) Touch() { v.unpublished = true }

// Pass notes a barrier. The writer's changes up to it become a version.
func (v *View[V]) Pass(barrier uint64) {
	v.freeze()
	v.passed.Store(barrier)
}

// Publish shows the writer's changes to the other views, and drops the versions that none can read.
func (v *View[V]) Publish() {
	if !v.writes {
		return
	}
	keepsOlder := v.shared.latest.Load().before.Load() != nil
	if !v.unpublished && !keepsOlder {
		return
	}
	v.shared.mu.Lock()
	oldest, alone := v.passed.Load(), len(v.shared.views) == 1
	for _, other := range v.shared.views {
		oldest = min(oldest, other.passed.Load())
	}
	v.shared.mu.Unlock()
	if !alone {
		v.freeze()
	}
	at := v.shared.latest.Load()
	for at != nil && at.barrier > oldest {
		at = at.before.Load()
	}
	if at != nil {
		at.before.Store(nil)
	}
}

func (v *View[V]) freeze() {
	if !v.unpublished {
		return
	}
	barrier, before := v.passed.Load(), v.shared.latest.Load()
	if before.barrier == barrier {
		before = before.before.Load()
	}
	frozen := &version[V]{items: v.shared.draft.Freeze(), barrier: barrier}
	frozen.before.Store(before)
	v.shared.latest.Store(frozen)
	v.unpublished = false
}
