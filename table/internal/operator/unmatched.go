package operator

import (
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/jobgraph"
)

// Unmatched tells of removals that had found no addition by a checkpoint, and were dropped.
type Unmatched struct {
	step string
	env  *graph.Env
}

// NewUnmatched returns that of one task.
func NewUnmatched(s *stream.Setup, w Wiring) Unmatched {
	return Unmatched{w.Step, jobgraph.TaskOf(s).Env}
}

// Drop counts some under a key, and warns of them.
func (u Unmatched) Drop(count int64, key row.Key) {
	u.env.Counters.Unmatched += count
	warning.Recurring("UnmatchedRemovals", u.step,
		"Step %q was asked to remove rows that it does not have, such as under the key %s, and dropped those removals. "+
			"That happens when a ttl has forgotten the rows, or when the job began after they were added.",
		u.step, row.Excerpt(string(key)))
}
