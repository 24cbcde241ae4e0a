package stream

import (
	"errors"
	"slices"

	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/stream/internal/link"
	"github.com/weirstream/weir/worker/graph"
)

// A Stream is the records that a source or step emits. Any number of steps may read it, and each gets all of them.
type Stream[T any] struct{ flow flow }

// A flow is a stream without its type.
type flow struct {
	job     *Job
	outlets []outlet
	// origin owns the stream's side outputs. It is nil for a union or a side output.
	origin *step
	timed  bool
}

type outlet struct {
	node      *graph.Node
	port      int
	rebalance bool
}

// An Input is a [Stream] or a [Keyed] stream.
type Input[T any] interface {
	feed() feed
	// carries lets the compiler infer T.
	carries(T)
}

func (s Stream[T]) carries(T) {}

func (s Stream[T]) feed() feed { return s.routed(graph.Forward) }

// routed makes a feed without keys. Its links tell Forward from Rebalance by the number of their targets.
func (s Stream[T]) routed(route graph.Route) feed {
	return feed{flow: s.flow, route: route, link: func() (graph.Link, error) {
		values, err := codec.For[T]()
		if route == graph.Broadcast {
			return link.Broadcast(values), err
		}
		return link.InTurn(values), err
	}}
}

func mainOutput[T any](s *step) Stream[T] {
	return Stream[T]{flow{job: s.job, outlets: []outlet{{node: s.node, port: mainPort}}, origin: s, timed: s.timed}}
}

// Union merges streams in no particular order. Its watermark is the lowest of theirs.
func Union[T any](first Stream[T], others ...Stream[T]) Stream[T] {
	merged := first.flow
	for _, other := range others {
		if other.flow.job != merged.job {
			panic(errors.New("stream.Union was given a stream of another job, or one that was never assigned"))
		}
		merged.outlets = slices.Concat(merged.outlets, other.flow.outlets)
		merged.timed = merged.timed && other.flow.timed
		merged.origin = nil
	}
	return Stream[T]{merged}
}

// Rebalance deals records out evenly among the tasks of the next step. It spreads
// costly work when a source has fewer splits than the job has tasks.
func Rebalance[T any](in Stream[T]) Stream[T] {
	in.flow.outlets = slices.Clone(in.flow.outlets)
	for i := range in.flow.outlets {
		in.flow.outlets[i].rebalance = true
	}
	return in
}
