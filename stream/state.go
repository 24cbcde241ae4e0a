package stream

import (
	"iter"

	"github.com/weirstream/weir/statebackend"
)

const keyedState = "keyed state"

// ValueState holds one value for each key. Its methods act on the current key's.
type ValueState[T any] struct {
	task  *task
	value *statebackend.Value[T]
}

// Value declares a [ValueState].
func Value[T any](s *Setup, name string, options ...StateOption) *ValueState[T] {
	return declareValue[T](declare(s, name), "", options)
}

func declareValue[T any](d declaration, kind string, options []StateOption) *ValueState[T] {
	return &ValueState[T]{d.task, statebackend.NewValue(d.task.state, d.keyedSpec(kind, options), valuesOf[T](d))}
}

// Get returns the value, or the zero value and false. What it refers to may be changed in place
// until the current call ends, and must not be kept beyond that.
func (v *ValueState[T]) Get() (T, bool) { v.task.needKey(keyedState); return v.value.Get() }

// Set stores a value, which from then on belongs to the state.
func (v *ValueState[T]) Set(value T) { v.task.needKey(keyedState); v.value.Set(value) }

// Update lets change edit the value in place, starting from the zero value if there is none.
// It saves a lookup over Get and Set. change must not use this state itself.
func (v *ValueState[T]) Update(change func(value *T)) {
	v.update(func(value *T, _ bool) { change(value) })
}

func (v *ValueState[T]) update(change func(value *T, found bool)) {
	v.task.needKey(keyedState)
	v.value.Update(change)
}

// Clear removes the value.
func (v *ValueState[T]) Clear() { v.task.needKey(keyedState); v.value.Clear() }

// MapState holds an ordered map for each key. Entries are stored one by one, so a map may outgrow memory.
type MapState[K, V any] struct {
	task    *task
	entries *statebackend.Map[K, V]
}

// MapOf declares a [MapState]. K is any type that [KeyBy] takes.
func MapOf[K, V any](s *Setup, name string, options ...StateOption) *MapState[K, V] {
	d := declare(s, name)
	return &MapState[K, V]{d.task, statebackend.NewMap(d.task.state, d.keyedSpec("", options), keysOf[K](d), valuesOf[V](d))}
}

func (m *MapState[K, V]) current() *statebackend.Map[K, V] {
	m.task.needKey(keyedState)
	return m.entries
}

// Get returns an entry's value, on the terms of [ValueState.Get].
func (m *MapState[K, V]) Get(key K) (V, bool) { return m.current().Get(key) }

// Set stores an entry, whose value from then on belongs to the state.
func (m *MapState[K, V]) Set(key K, value V) { m.current().Put(key, value) }

// Update edits an entry's value in place, on the terms of [ValueState.Update].
func (m *MapState[K, V]) Update(key K, change func(value *V)) {
	m.current().Update(key, func(value *V, _ bool) { change(value) })
}

// Delete removes an entry, if it is there.
func (m *MapState[K, V]) Delete(key K) { m.current().Delete(key) }

// Clear removes all entries.
func (m *MapState[K, V]) Clear() { m.current().Clear() }

// IsEmpty reports whether there is no entry.
func (m *MapState[K, V]) IsEmpty() bool { return m.current().Empty() }

// All yields copies of the entries in key order, without loading them all. The loop may set and delete entries.
func (m *MapState[K, V]) All() iter.Seq2[K, V] { return m.current().Range(nil, nil) }

// From is [MapState.All] from the first key that is not less than start.
func (m *MapState[K, V]) From(start K) iter.Seq2[K, V] { return m.current().Range(&start, nil) }

// Range is [MapState.All] for the keys from start up to, but without, end.
func (m *MapState[K, V]) Range(start, end K) iter.Seq2[K, V] { return m.current().Range(&start, &end) }

// Backward is [MapState.All] from the greatest key to the least.
func (m *MapState[K, V]) Backward() iter.Seq2[K, V] { return m.current().Backward(nil, nil) }

// BackwardFrom is [MapState.Backward] from the greatest key that is not greater than start.
func (m *MapState[K, V]) BackwardFrom(start K) iter.Seq2[K, V] {
	return m.current().BackwardFrom(start)
}

// BackwardRange yields the entries of [MapState.Range], last first.
func (m *MapState[K, V]) BackwardRange(start, end K) iter.Seq2[K, V] {
	return m.current().Backward(&start, &end)
}

// Floor returns a copy of the entry with the greatest key that is not greater than key, or false if there is none.
func (m *MapState[K, V]) Floor(key K) (K, V, bool) { return m.current().Floor(key) }

// ListState holds a list for each key. It grows without being read, and may outgrow memory.
type ListState[T any] struct {
	task *task
	list *statebackend.List[T]
}

// List declares a [ListState].
func List[T any](s *Setup, name string, options ...StateOption) *ListState[T] {
	d := declare(s, name)
	return &ListState[T]{d.task, statebackend.NewList(d.task.state, d.keyedSpec("", options), valuesOf[T](d))}
}

func (l *ListState[T]) current() *statebackend.List[T] {
	l.task.needKey(keyedState)
	return l.list
}

// Append adds an element, which from then on belongs to the state.
func (l *ListState[T]) Append(value T) { l.current().Append(value) }

// All yields copies of the elements that the list holds when the loop begins, oldest first. Replace and Clear end the loop.
func (l *ListState[T]) All() iter.Seq[T] { return l.current().All() }

// Replace makes values the list's only elements.
func (l *ListState[T]) Replace(values []T) { l.current().Set(values) }

// Clear removes all elements.
func (l *ListState[T]) Clear() { l.current().Clear() }
