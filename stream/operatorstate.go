package stream

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/weirstream/weir/statebackend"
)

// OperatorListState is a list that belongs to a task, not to a key, and lives in memory.
// It can be used from [Setup.OnOpen] on, and copies what it takes and yields.
type OperatorListState[T any] struct {
	list *statebackend.OperatorList[T]
}

// OperatorList declares a list whose elements are dealt out evenly when the number of tasks changes.
func OperatorList[T any](s *Setup, name string) *OperatorListState[T] {
	d := declare(s, name)
	return &OperatorListState[T]{statebackend.NewOperatorList(d.task.state, name, storedAs[T](d))}
}

// UnionList declares a list in which every task restores the elements of all tasks.
// Each must replace them by its own share before the next checkpoint, or they multiply.
func UnionList[T any](s *Setup, name string) *OperatorListState[T] {
	d := declare(s, name)
	return &OperatorListState[T]{statebackend.NewUnionList(d.task.state, name, storedAs[T](d))}
}

// Append adds an element.
func (l *OperatorListState[T]) Append(value T) { l.list.Append(value) }

// All yields the elements, oldest first.
func (l *OperatorListState[T]) All() iter.Seq[T] { return l.list.All() }

// Len returns the number of elements.
func (l *OperatorListState[T]) Len() int { return l.list.Len() }

// Replace makes values the list's only elements.
func (l *OperatorListState[T]) Replace(values []T) { l.list.Set(values) }

// Clear removes all elements.
func (l *OperatorListState[T]) Clear() { l.list.Clear() }

// Raw declares state that a step keeps in its own way, and writes as blocks of bytes. save is called at each
// checkpoint. restore is called before the first record with this task's blocks, which are none in a new job,
// and are dealt out as the elements of an [OperatorList] are when the number of tasks has changed.
func Raw(s *Setup, name string, save func() ([][]byte, error), restore func(blocks [][]byte) error) {
	d := declare(s, name)
	d.require(save != nil && restore != nil, "it needs both a save and a restore function")
	blocks := statebackend.NewRaw(d.task.state, name)
	s.OnOpen(func(context.Context) error { return restore(slices.Collect(blocks.All())) })
	s.OnCheckpoint(func() error {
		saved, err := save()
		if err == nil {
			blocks.Set(saved)
		}
		return err
	})
}

// BroadcastState is an ordered map that is the same in every task, and is held once in each worker's memory.
// Only the update function of [ProcessBroadcast] may change it. It copies what it takes and returns.
type BroadcastState[K, V any] struct {
	task    *task
	entries *statebackend.Broadcast[K, V]
}

// BroadcastMap declares a [BroadcastState]. K is any type that [KeyBy] takes.
func BroadcastMap[K, V any](s *Setup, name string) *BroadcastState[K, V] {
	d := declare(s, name)
	d.require(d.task.step.broadcast, "only a step made by stream.ProcessBroadcast can have broadcast state")
	return &BroadcastState[K, V]{d.task, statebackend.NewBroadcast(d.task.state, name, keysOf[K](d), storedAs[V](d))}
}

// Get returns an entry's value, or the zero value and false.
func (b *BroadcastState[K, V]) Get(key K) (V, bool) { return b.entries.Get(key) }

// All yields the entries in key order.
func (b *BroadcastState[K, V]) All() iter.Seq2[K, V] { return b.entries.All() }

// Len returns the number of entries.
func (b *BroadcastState[K, V]) Len() int { return b.entries.Len() }

// Set stores an entry.
func (b *BroadcastState[K, V]) Set(key K, value V) { b.writable().Put(key, value) }

// Delete removes an entry, if it is there.
func (b *BroadcastState[K, V]) Delete(key K) { b.writable().Delete(key) }

// Clear removes all entries.
func (b *BroadcastState[K, V]) Clear() { b.writable().Clear() }

func (b *BroadcastState[K, V]) writable() *statebackend.Broadcast[K, V] {
	if b.task.doing != updating {
		panic(errors.New("broadcast state is shared by all tasks, so only the step's update function may change it"))
	}
	return b.entries
}
