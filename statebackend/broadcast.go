package statebackend

import (
	"errors"
	"iter"
	"sync"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/statebackend/internal/broadcast"
	"github.com/weirstream/weir/statebackend/internal/sorted"
)

// Broadcast is an ordered map that a worker's tasks share. Only the first of them may change it.
type Broadcast[K, V any] struct {
	unkeyed[V]
	keys    codec.Key[K]
	scratch []byte
	shared  *sharedMap[K, V]
	view    broadcast.View[pair[K, V]]
	// chunks belongs to the uploads of task 0.
	chunks []chunk[K, V]
}

type pair[K, V any] struct {
	key   K
	value V
}

type sharedMap[K, V any] struct {
	load     sync.Once
	err      error
	restored []chunk[K, V]
	items    broadcast.Shared[pair[K, V]]
}

// chunk is a file that holds a run of pages, each known by the address of its first item.
type chunk[K, V any] struct {
	pages []*sorted.Item[pair[K, V]]
	file  checkpoint.File
}

// NewBroadcast declares a Broadcast.
func NewBroadcast[K, V any](b *Backend, name string, k codec.Key[K], c codec.Codec[V]) *Broadcast[K, V] {
	info := b.declare(checkpoint.StateInfo{Name: name, Kind: "Broadcast", MapKey: &k.Info, Value: c.Info}, false)
	m := &Broadcast[K, V]{unkeyed: unkeyed[V]{b, info, c}, keys: k}
	b.operators = append(b.operators, m)
	return m
}

func (m *Broadcast[K, V]) items() *sorted.Map[pair[K, V]] {
	if m.shared == nil {
		panic(m.wrap(errors.New("it was used before the step started; use it while a record is processed")))
	}
	return m.view.Items()
}

func (m *Broadcast[K, V]) keyOf(k K) sorted.Key {
	m.scratch = m.keys.Append(m.scratch[:0], k)
	return sorted.View(m.scratch)
}

// Get returns a copy of a value.
func (m *Broadcast[K, V]) Get(k K) (V, bool) {
	v, found := m.Peek(k)
	if found {
		v = copyOf(&m.codec, v)
	}
	return v, found
}

// Peek is Get without the copying, for a caller that changes nothing in place.
func (m *Broadcast[K, V]) Peek(k K) (v V, found bool) {
	items := m.items()
	at, found := items.Seek(m.keyOf(k))
	if found {
		v = items.At(at).Value.value
	}
	return v, found
}

// All yields copies of the items, in key order. The first task may change the map meanwhile.
func (m *Broadcast[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		items := m.items()
		for at := (sorted.Position{}); items.At(at) != nil; {
			it := *items.At(at)
			if !yield(it.Value.key, copyOf(&m.codec, it.Value.value)) {
				return
			}
			found := items.At(at) != nil && items.At(at).Key == it.Key
			if !found {
				at, found = items.Seek(it.Key)
			}
			if found {
				at = items.Next(at)
			}
		}
	}
}

// Len returns the number of items.
func (m *Broadcast[K, V]) Len() int { return m.items().Len() }

func (m *Broadcast[K, V]) edit() *sorted.Map[pair[K, V]] {
	if !m.b.task.FirstOfWorker {
		panic(m.wrap(errors.New("broadcast state can be changed only while a broadcast record is processed")))
	}
	m.view.Touch()
	return m.items()
}

// Put stores a copy of v.
func (m *Broadcast[K, V]) Put(k K, v V) {
	items, p := m.edit(), pair[K, V]{k, m.admit(v)}
	key := m.keyOf(k)
	if at, found := items.Seek(key); found {
		*items.Edit(at) = p
	} else {
		items.Insert(at, key).Value = p
	}
}

// Delete removes an item.
func (m *Broadcast[K, V]) Delete(k K) {
	items := m.edit()
	if at, found := items.Seek(m.keyOf(k)); found {
		items.Delete(at)
	}
}

// Clear removes all items.
func (m *Broadcast[K, V]) Clear() { *m.edit() = sorted.Map[pair[K, V]]{} }

// Publish shows this task's changes to broadcast state to the worker's other tasks. Call it after each batch of updates.
func (b *Backend) Publish() {
	for _, state := range b.operators {
		state.publish()
	}
}

func (m *Broadcast[K, V]) publish() { m.view.Publish() }
