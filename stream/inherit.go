package stream

import (
	"context"
	"time"

	"github.com/weirstream/weir/worker/graph"
)

// An Inheritor is a [Committer] that can take over the Open output of another job. A job that starts from a
// copy of a checkpoint which holds Open tokens is refused unless its sink is one.
type Inheritor interface {
	// Inherit makes the records that the tokens stand for visible in this sink's own output, unless the job
	// that wrote them has committed them. That job may still run, so its output must stay as it is.
	// Inherit is called between a restore's Commit and Abort, and must be idempotent.
	Inherit(ctx context.Context, heir Attempt, tokens [][]byte) error
}

// Weir's own sinks also have these methods; see [graph.Sink].
type (
	destined interface{ Destination() string }
	stager   interface {
		OldestUncommitted(ctx context.Context, step string, attempt uint64) (what string, since time.Time, err error)
	}
)

// connectInheritance gives the lead what a sink offers to a job that starts from another's checkpoint.
func connectInheritance[T any](node *graph.Node, sink Sink[T]) {
	if inheritor, ok := sink.(Inheritor); ok {
		node.Sink.Inherit = func(ctx context.Context, heir graph.Attempt, tokens [][]byte) error {
			return inheritor.Inherit(ctx, sinkAttempt(node.Name, heir), tokens)
		}
	}
	if s, ok := sink.(destined); ok {
		node.Sink.Destination = s.Destination
	}
	if s, ok := sink.(stager); ok {
		node.Sink.OldestUncommitted = func(ctx context.Context, attempt uint64) (string, time.Time, error) {
			return s.OldestUncommitted(ctx, node.Name, attempt)
		}
	}
}
