package stream

import (
	"errors"
	"fmt"

	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/statebackend"
)

// A declaration checks one state while a setup function runs. Its mistakes
// end that function, since there is no handle to go on with.
type declaration struct {
	task *task
	name string
}

func declare(s *Setup, name string) declaration {
	if !validName.MatchString(name) {
		panic(fmt.Errorf("%q is not a valid name for a state; %s", name, nameRule))
	}
	return declaration{task: s.declaring(), name: name}
}

func (d declaration) check(err error) {
	if err != nil {
		panic(fmt.Errorf("state %q: %w", d.name, err))
	}
}

func (d declaration) require(ok bool, mistake string) {
	if !ok {
		d.check(errors.New(mistake))
	}
}

// keyedSpec describes a keyed state. An empty kind is the backend's own.
func (d declaration) keyedSpec(kind string, options []StateOption) statebackend.Spec {
	d.require(d.task.step.node.Key != nil, "it is kept by key; put stream.KeyBy before the step, or use stream.OperatorList")
	spec := statebackend.Spec{Name: d.name, Kind: kind}
	for _, option := range options {
		if option.apply != nil {
			d.check(option.apply(&spec))
		}
	}
	d.require(!spec.TTL.EventTime || d.task.step.timed, "its TTL runs on event time, which the step's input lacks; read the source with stream.EventTime")
	if spec.TTL.EventTime {
		d.task.noteWaiting()
	}
	return spec
}

// valuesOf returns the codec of a state that user code reads, and notes whether that code could change it in place.
func valuesOf[T any](d declaration) codec.Codec[T] {
	values := storedAs[T](d)
	if d.task.env == nil && values.Clone != nil {
		d.task.step.mutable = true
	}
	return values
}

func storedAs[T any](d declaration) codec.Codec[T] {
	values, err := codec.For[T]()
	d.check(err)
	return values
}

func keysOf[K any](d declaration) codec.Key[K] {
	keys, err := codec.KeyFor[K]()
	d.check(err)
	return keys
}
