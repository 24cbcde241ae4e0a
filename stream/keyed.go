package stream

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/stream/internal/link"
	"github.com/weirstream/weir/worker/graph"
)

// A Keyed stream brings all records of one key to the same task, where a step can keep state and timers for that key.
type Keyed[K, T any] struct {
	stream Stream[T]
	keyOf  func(T) K
	keys   *codec.Key[K]
}

// KeyBy partitions a stream. A key is a string, number, bool or time, or a struct or array of
// those, and must depend on the record alone.
func KeyBy[K, T any](in Stream[T], key func(T) K) Keyed[K, T] {
	if in.flow.job == nil {
		panic(errors.New("stream.KeyBy was given a stream that was never assigned; get one from stream.Read"))
	}
	keys, err := codec.KeyFor[K]()
	if err == nil && key == nil {
		err = errors.New("its key function is nil")
	}
	if err != nil {
		in.flow.job.Fail(fmt.Errorf("stream.KeyBy%s: %w", in.flow.after(), err))
	}
	return Keyed[K, T]{stream: in, keyOf: key, keys: &keys}
}

// after places a call that has no name of its own.
func (f flow) after() string {
	if len(f.outlets) == 0 {
		return ""
	}
	return fmt.Sprintf(" after %q", f.outlets[0].node.Name)
}

// Key returns the key of the current record or timer, in a step that reads k.
func (k Keyed[K, T]) Key(ctx AnyContext) K {
	t := k.task(ctx)
	t.needKey("the key")
	key, err := k.keys.Decode(t.state.Key())
	check(err)
	return key
}

// task returns the task of a step that has keys like k's.
func (k Keyed[K, T]) task(ctx AnyContext) *task {
	t := ctx.current()
	if t.step.keyType != reflect.TypeFor[K]() {
		panic(fmt.Errorf("the step asked for a key of type %v, but is not keyed by one", reflect.TypeFor[K]()))
	}
	return t
}

func (k Keyed[K, T]) carries(T) {}

func (k Keyed[K, T]) feed() feed {
	if k.keys == nil {
		return feed{}
	}
	return feed{
		flow: k.stream.flow, route: graph.Keyed, key: &k.keys.Info, keyType: reflect.TypeFor[K](),
		link: func() (graph.Link, error) {
			values, err := codec.For[T]()
			return link.Keyed(values, *k.keys, k.keyOf), err
		},
	}
}
