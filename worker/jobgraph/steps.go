package jobgraph

import (
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/worker/graph"
)

// Task is what a stream.Setup stands for.
type Task struct {
	// Env is nil while a setup function runs only to describe its step.
	Env   *graph.Env
	State *statebackend.Backend
	// Time points to the event time of the current record or timer.
	Time *int64
}

// newOption and taskOf are untyped for the same reason as compiler.
var newOption, taskOf any

// RegisterSteps is for package stream alone.
func RegisterSteps[Option, Setup any](option func(adjust func(*graph.Node)) Option, task func(*Setup) Task) {
	newOption, taskOf = option, task
}

// StepOption returns an option that adjusts its step's node. Option is stream.StepOption.
func StepOption[Option any](adjust func(*graph.Node)) Option {
	return newOption.(func(func(*graph.Node)) Option)(adjust)
}

// TaskOf returns the task that is being set up. Setup is stream.Setup.
func TaskOf[Setup any](s *Setup) Task { return taskOf.(func(*Setup) Task)(s) }
