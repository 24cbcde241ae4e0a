package stream

import (
	"errors"
	"iter"
)

// KeyedState is a [ValueState], [MapState], [ListState] or [AggregatingState].
type KeyedState interface {
	keys() iter.Seq[[]byte]
}

func (v *ValueState[T]) keys() iter.Seq[[]byte]             { return v.value.Keys() }
func (m *MapState[K, V]) keys() iter.Seq[[]byte]            { return m.entries.Keys() }
func (l *ListState[T]) keys() iter.Seq[[]byte]              { return l.list.Keys() }
func (a *AggregatingState[In, Out]) keys() iter.Seq[[]byte] { return a.state.keys() }

// Enter makes key current, so that its state and timers can be used, until the next key is entered or the hook returns.
// It is for the functions of [OnBatchEnd], [BeforeCheckpoint], [OnEnd] and [OnWake], and for this task's own keys.
// What the state of the key before has returned must no longer be changed in place.
func (k Keyed[K, T]) Enter(ctx AnyContext, key K) {
	t := k.visiting(ctx)
	t.visited = k.keys.Append(t.visited[:0], key)
	t.state.Visit(t.visited)
	t.doing = visiting
}

// Keys enters, one after another and in no particular order, each of this task's keys that has something in state.
// It may be used where [Keyed.Enter] may. It takes time by the number of those keys, which need not fit in memory.
// The loop may change any state; a key that it adds may or may not be entered.
func (k Keyed[K, T]) Keys(ctx AnyContext, state KeyedState) iter.Seq[K] {
	return func(yield func(K) bool) {
		t := k.visiting(ctx)
		for encoded := range state.keys() {
			key, err := k.keys.Decode(encoded)
			check(err)
			t.doing = visiting
			if !yield(key) {
				break
			}
		}
		t.doing = hooked
	}
}

func (k Keyed[K, T]) visiting(ctx AnyContext) *task {
	t := k.task(ctx)
	if t.doing != hooked && t.doing != visiting {
		panic(errors.New("a key can be entered only in a function of OnBatchEnd, BeforeCheckpoint, OnEnd or OnWake"))
	}
	return t
}
