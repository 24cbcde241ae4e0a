package stream

import (
	"fmt"
	"reflect"
	"slices"
	"time"
)

// An Output is a step's end of a side output.
type Output[T any] struct {
	task *task
	emit func(T, int64)
}

// Emit passes on a record with the current event time.
func (o *Output[T]) Emit(v T) { o.task.needEmit(); o.emit(v, o.task.time) }

// EmitAt passes on a record with another event time. See [Context.EmitAt].
func (o *Output[T]) EmitAt(v T, at time.Time) { o.task.needEmit(); o.emit(v, instant(at)) }

// SideOutput declares a further output of the step, which [Side] reads.
func SideOutput[T any](s *Setup, name string) *Output[T] {
	t := s.declaring()
	index := t.step.sidePort(name)
	switch {
	case !validName.MatchString(name):
		panic(fmt.Errorf("%q is not a valid name for a side output; %s", name, nameRule))
	case t.env == nil && index >= 0:
		panic(fmt.Errorf("side output %q is declared twice; give each its own name", name))
	case t.env == nil:
		t.step.ports = append(t.step.ports, port{name: name, carries: reflect.TypeFor[T]()})
		t.step.node.Ports++
		return &Output[T]{task: t}
	case index < 0 || t.step.ports[index].carries != reflect.TypeFor[T]():
		panic(errUnsteadySetup)
	}
	return &Output[T]{task: t, emit: emitter[T](t, index)}
}

// LateOutput declares where the step puts records that came too late for it; see [Context.IsLate].
// They are counted as late, and [Late] reads them.
func LateOutput[T any](s *Setup) *Output[T] {
	t := s.declaring()
	declared := &t.step.ports[latePort].carries
	if t.env == nil && *declared == nil {
		*declared = reflect.TypeFor[T]()
	}
	if *declared != reflect.TypeFor[T]() {
		panic(fmt.Errorf("a step has one late output, and this one's carries %v already", *declared))
	}
	if t.env == nil {
		return &Output[T]{task: t}
	}
	return &Output[T]{task: t, emit: lateEmitter[T](t)}
}

// Side returns a side output of the step that made out: stream.Side[Payment](alerts, "large").
func Side[T, Out any](out Stream[Out], name string) Stream[T] {
	return sideStream[T](out.flow, fmt.Sprintf("side output %q", name), "declare it with stream.SideOutput",
		func(s *step) int { return s.sidePort(name) })
}

// Late returns the late records of the source, window or step that made out: stream.Late[Payment](totals).
// Late records that nothing reads are counted and dropped.
func Late[T, Out any](out Stream[Out]) Stream[T] {
	return sideStream[T](out.flow, "late output", "declare it with stream.LateOutput", func(*step) int { return latePort })
}

// Bad returns the records that the source or step that made s rejects, without event time.
// Unless something reads them, the first one fails the job.
func (s Stream[T]) Bad() Stream[BadRecord] {
	bad := sideStream[BadRecord](s.flow, "bad records", "", func(*step) int { return badPort })
	bad.flow.timed = false
	return bad
}

func (s *step) sidePort(name string) int {
	return slices.IndexFunc(s.ports, func(p port) bool { return p.name == name && name != "" })
}

func sideStream[T any](of flow, what, wayOut string, find func(*step) int) Stream[T] {
	if of.job == nil {
		panic(fmt.Errorf("a stream that was never assigned has no %s; get one from stream.Read", what))
	}
	// After a mistake the stream has no outlets, so that the rest of the job can still be checked.
	side := flow{job: of.job, timed: of.timed}
	s := of.origin
	if s == nil {
		of.job.Fail(fmt.Errorf("the union or side output%s has no %s; ask the stream that the step itself returned", of.after(), what))
		return Stream[T]{side}
	}
	switch index := find(s); {
	case index < 0 || s.ports[index].carries == nil:
		s.mistake("it has no %s; %s", what, wayOut)
	case s.ports[index].carries != reflect.TypeFor[T]():
		s.mistake("its %s carries %v, but is read as %v", what, s.ports[index].carries, reflect.TypeFor[T]())
	default:
		side.outlets = []outlet{{node: s.node, port: index}}
	}
	return Stream[T]{side}
}
