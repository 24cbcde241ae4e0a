package task

import (
	"slices"

	"github.com/weirstream/weir/worker/graph"
)

// trigger passes a barrier on now or, if the source is inside a transaction, once that has ended.
func (f *sourceFeed) trigger(barrier graph.Barrier) {
	f.deferred = &barrier
	f.passDeferred()
}

func (f *sourceFeed) passDeferred() {
	if f.deferred == nil || f.inTransaction() {
		return
	}
	barrier := *f.deferred
	f.deferred = nil
	f.task.Checkpoint(barrier)
}

func (f *sourceFeed) inTransaction() bool {
	isUnfinished := func(s *split) bool { return !s.betweenTransactions }
	return f.source.Log != nil && (f.queue.len() > 0 || slices.ContainsFunc(f.open, isUnfinished))
}

// stopped reports whether the job is held, and the barrier of that hold has passed.
func (f *sourceFeed) stopped() bool { return f.held && f.deferred == nil }
