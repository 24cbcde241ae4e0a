package stream

import (
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/jobgraph"
)

// Weir's own operators need more of a step than the API shows.
func init() {
	jobgraph.RegisterSteps(
		func(adjust func(*graph.Node)) StepOption { return StepOption{func(s *step) { adjust(s.node) }} },
		func(s *Setup) jobgraph.Task { return jobgraph.Task{Env: s.declaring().env, State: s.task.state} },
	)
}
