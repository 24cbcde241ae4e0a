package stream

import (
	"slices"

	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/jobgraph"
)

// Weir's own operators need more of a step than the API shows.
func init() {
	jobgraph.RegisterSteps(
		func(adjust func(*graph.Node)) StepOption {
			return StepOption{func(s *step) {
				adjust(s.node)
				s.timed = !slices.ContainsFunc(s.node.Inputs, s.job.lacksTime)
			}}
		},
		func(s *Setup) jobgraph.Task {
			return jobgraph.Task{Env: s.declaring().env, State: s.task.state, Time: &s.task.time}
		},
	)
}

// lacksTime reports whether an input leaves its step without event time.
func (j *Job) lacksTime(in graph.Input) bool {
	isTimed := func(s *step) bool { return s.node == in.From && s.timed && in.Port != badPort }
	return in.CarriesWatermark() && !slices.ContainsFunc(j.steps, isTimed)
}
