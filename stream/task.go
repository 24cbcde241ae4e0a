package stream

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/stream/internal/link"
	"github.com/weirstream/weir/worker/graph"
)

// A task is one of a step's parallel instances.
type task struct {
	step *step
	// env is nil while a setup function runs to describe its step.
	env   *graph.Env
	state *statebackend.Backend
	// time is the event time of the current record or timer.
	time  int64
	doing activity
	bad   func(BadRecord, int64) // nil when nothing reads bad records
	// warnOfLateAt is when a late record that is dropped is next worth a warning.
	warnOfLateAt int64
	// onTimer is indexed by [statebackend.Domain].
	onTimer [2]func(at int64) error
	// ownsTimers says that they close windows, and are not the user's to touch.
	ownsTimers bool
	// operator is set in a step that has a setup function.
	operator *graph.Operator
	// waits is nil in a step without hooks that emit. inBatch says that a record or timer has come since a batch ended.
	waits   *waiting
	inBatch bool
	// visited is scratch space for a key that is entered.
	visited []byte
}

// activity says which of the user's functions is running, and so what it may do.
type activity uint8

const (
	idle     activity = iota // setup, or a hook that cannot emit
	updating                 // a broadcast update
	hooked                   // a hook that can emit
	unkeyed                  // a record without a key
	keyed                    // a record or timer with a key
	visiting                 // a hook that has entered a key
)

func newTask(s *step, env *graph.Env) *task {
	t := &task{step: s, env: env, state: env.State, time: eventtime.None}
	if len(env.Outputs[badPort]) > 0 {
		t.bad = emitter[BadRecord](t, badPort)
	}
	return t
}

// enter lays any panic at this step's door until leave is called with its result.
func (t *task) enter() (caller *graph.Node) {
	caller, *t.env.Running = *t.env.Running, t.step.node
	return caller
}

func (t *task) leave(caller *graph.Node) { *t.env.Running = caller }

// run calls user code that is not on the path of records.
func (t *task) run(doing activity, at int64, f func() error) {
	caller := t.enter()
	t.doing, t.time = doing, at
	check(f())
	t.doing = idle
	t.leave(caller)
}

func (t *task) needKey(what string) {
	if t.doing < keyed {
		panic(noKeyError(what))
	}
}

type noKeyError string

func (e noKeyError) Error() string {
	return string(e) + " can be used only while a keyed step handles a record or a timer, or has entered a key"
}

func (t *task) needEmit() {
	if t.doing < hooked {
		panic(errCannotEmit)
	}
}

var errCannotEmit = errors.New("a step can emit only while it handles a record or a timer, " +
	"or in a hook that is given its Context")

// check fails the task.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

// reject counts a bad record, and fails the task unless something reads it.
func (t *task) reject(bad BadRecord) {
	t.env.Counters.Bad++
	if t.bad == nil {
		advice := fmt.Sprintf("mend the input, or send the bad records of %q to a sink (in YAML, with from: [%[1]s.errors])",
			t.step.node.Name)
		panic(fmt.Errorf("%s: %s; %s", cmp.Or(bad.Origin, "a record"), bad.Error, cmp.Or(t.step.node.Advice, advice)))
	}
	t.bad(bad, eventtime.None)
}

// emitter returns the function that hands a record to everything that reads a port.
func emitter[T any](t *task, port int) func(T, int64) {
	var readers []func(T, int64)
	for _, inlet := range t.env.Outputs[port] {
		readers = append(readers, inlet.(func(T, int64)))
	}
	switch len(readers) {
	case 0:
		return func(T, int64) {}
	case 1:
		return copying(t, readers[0])
	}
	return copying(t, func(v T, at int64) {
		for _, read := range readers {
			read(v, at)
		}
	})
}

// copying keeps records apart from state that is changed in place.
func copying[T any](t *task, next func(T, int64)) func(T, int64) {
	if !t.step.mutable {
		return next
	}
	clone := codec.CloneFor[T]()
	if clone == nil {
		return next
	}
	return func(v T, at int64) { next(clone(v), at) }
}

// unkeyedOperator makes the operator of a step with one input and no key.
func unkeyedOperator[T any](inlet func(T, int64)) *graph.Operator {
	return &graph.Operator{
		Inlets:  []graph.Inlet{inlet},
		Consume: func(_ int, batch graph.Batch) { drain(batch, inlet) },
	}
}

func drain[T any](batch graph.Batch, inlet func(T, int64)) {
	b := batch.(*link.Batch[T])
	for i := range b.Values {
		inlet(b.Values[i], b.Times[i])
	}
}

// instant converts a time that may be zero, which means none.
func instant(t time.Time) int64 {
	if t.IsZero() {
		return eventtime.None
	}
	return eventtime.FromTime(t)
}

// hook wraps user code that has no record and cannot emit.
func (t *task) hook(f func() error) func() {
	return func() { t.run(idle, eventtime.None, f) }
}
