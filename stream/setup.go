package stream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend"
)

// Setup is where a step declares its state, side outputs and hooks.
//
// A setup function runs once while the job is built, to learn what it declares, and then once for each task
// of each attempt. It must declare the same every time. Leave I/O and reading of state to [Setup.OnOpen].
type Setup struct {
	task *task
	// context is the step's *Context[Out].
	context any
	done    bool

	onOpen, onCheckpoint []func() error
	onClose              []func()
}

var errUnsteadySetup = errors.New("its setup function declared other state or outputs than when the job was built; it must declare the same every time")

// declaring returns the task, unless the time for declarations is over.
func (s *Setup) declaring() *task {
	if s.done {
		panic(errors.New("state, outputs and hooks must be declared in the setup function itself, not in a function that it returns"))
	}
	return s.task
}

// Task returns which of how many tasks is being set up. While the job is built, that is 0 of 1.
func (s *Setup) Task() (index, count int) {
	if s.task.env == nil {
		return 0, 1
	}
	return s.task.env.Task, s.task.env.Tasks
}

// OnOpen has f called once state is restored, before the task's first record. The context ends with the attempt.
func (s *Setup) OnOpen(f func(ctx context.Context) error) {
	t := s.hooking(f != nil, "OnOpen")
	s.onOpen = append(s.onOpen, func() error { return f(t.env.Context) })
}

// OnCheckpoint has f called just before the task's state is cut for a checkpoint.
// It may update operator state, and cannot emit; [BeforeCheckpoint] can.
func (s *Setup) OnCheckpoint(f func() error) {
	s.hooking(f != nil, "OnCheckpoint")
	s.onCheckpoint = append(s.onCheckpoint, f)
}

// OnClose has f called when the attempt ends, for whatever reason, even if the task never opened.
func (s *Setup) OnClose(f func()) {
	s.hooking(f != nil, "OnClose")
	s.onClose = append(s.onClose, f)
}

// OnTimer handles the timers of [Context.SetTimer], in order of time, each with its key current.
func OnTimer[Out any](s *Setup, f func(ctx *Context[Out], at time.Time) error) {
	onTimer(s, statebackend.EventTime, "OnTimer", f)
	s.task.noteWaiting()
}

// OnProcessingTimer handles the timers of [Context.SetProcessingTimer], each with its key current.
func OnProcessingTimer[Out any](s *Setup, f func(ctx *Context[Out], at time.Time) error) {
	onTimer(s, statebackend.ProcessingTime, "OnProcessingTimer", f)
}

func onTimer[Out any](s *Setup, domain statebackend.Domain, hook string, f func(*Context[Out], time.Time) error) {
	t := s.hooking(f != nil, hook)
	switch {
	case t.step.node.Key == nil:
		panic(errors.New("timers belong to keys; put stream.KeyBy before the step"))
	case t.onTimer[domain] != nil:
		panic(fmt.Errorf("it calls %s twice; handle all timers of one kind in one function", hook))
	}
	ctx := contextOf[Out](s, hook)
	t.onTimer[domain] = func(at int64) error { return f(ctx, eventtime.ToTime(at)) }
}

func contextOf[Out any](s *Setup, hook string) *Context[Out] {
	ctx, ok := s.context.(*Context[Out])
	if !ok {
		panic(fmt.Errorf("its %s function takes a %T, but the step has a %T", hook, ctx, s.context))
	}
	return ctx
}

func (s *Setup) hooking(given bool, hook string) *task {
	if !given {
		panic(fmt.Errorf("its %s function is nil", hook))
	}
	return s.declaring()
}

func inOrder(hooks []func() error) func() error {
	return func() error {
		for _, hook := range hooks {
			if err := hook(); err != nil {
				return err
			}
		}
		return nil
	}
}
