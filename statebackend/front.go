// Package statebackend keeps the state of a job's steps. It is not part of Weir's Go API.
//
// State calls return no error: they panic with an error value, which the worker turns into the task's failure.
package statebackend

import (
	"context"
	"iter"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/keygroup"
)

const unbuilt = "statebackend: not built yet"

// Options configures an Engine. Dir is its alone.
type Options struct {
	Dir    string
	State  jobconfig.State
	Logger *slog.Logger
}

// Engine is what the tasks of one worker share. It outlives attempts, and is a prometheus.Collector.
type Engine struct{}

func NewEngine(Options) (*Engine, error)         { panic(unbuilt) }
func (*Engine) Close() error                     { panic(unbuilt) }
func (*Engine) Describe(chan<- *prometheus.Desc) { panic(unbuilt) }
func (*Engine) Collect(chan<- prometheus.Metric) { panic(unbuilt) }
func (*Engine) NewBackend(Task) *Backend         { panic(unbuilt) }
func (*Engine) Warm(context.Context, *checkpoint.Files, *checkpoint.Step, keygroup.Range) error {
	panic(unbuilt)
}

// Task says whose state a Backend keeps.
type Task struct {
	Step string
	// Key is nil for a step without keys.
	Key                          *codec.Info
	Index, Count, MaxParallelism int
	FirstOfWorker                bool
	Attempt                      uint64
	// Files is where cuts go. When it is nil, nothing is kept.
	Files *checkpoint.Files
	// RestoreFrom holds the files of the step given to Restore, if Files does not.
	RestoreFrom *checkpoint.Files
	Now         func() int64
	// Wake asks for a call of Work. It is called from any goroutine and must not block.
	Wake func()
}

// Backend is the state of one task of one step.
type Backend struct{}

// Describing returns a Backend that only takes declarations.
func Describing(step string, key *codec.Info) *Backend { panic(unbuilt) }

// CheckCompatible returns an error if a step that is now as described cannot take over the stored state.
func CheckCompatible(stored, now checkpoint.StepInfo) error { panic(unbuilt) }

// Numbered returns now with the state IDs that its tasks use after restoring stored, which may be nil. Manifests must hold these.
func Numbered(stored *checkpoint.Step, now checkpoint.StepInfo) checkpoint.StepInfo { panic(unbuilt) }

// Describe lists the declared states. After Restore their IDs are those of Numbered.
func (*Backend) Describe() []checkpoint.StateInfo { panic(unbuilt) }

// Mutable reports whether any declared state holds values that can be changed in place.
func (*Backend) Mutable() bool { panic(unbuilt) }

// Restore must be called once, with nil for an empty start. ctx must last as long as the attempt.
func (*Backend) Restore(ctx context.Context, stored *checkpoint.Step) error { panic(unbuilt) }

// SetKey copies key and makes it current.
func (*Backend) SetKey(key []byte, hash uint64, eventTime int64) { panic(unbuilt) }

// Key is valid until the key changes.
func (*Backend) Key() []byte { panic(unbuilt) }

// Prefetch readies the state of a batch's n keys. It returns at once while all state is local.
func (*Backend) Prefetch(n int, key func(i int) (key []byte, hash uint64)) { panic(unbuilt) }
func (*Backend) SetWatermark(w int64)                                      { panic(unbuilt) }
func (*Backend) Watermark() int64                                          { panic(unbuilt) }

// Domain is a kind of time.
type Domain uint8

// The domains.
const (
	EventTime Domain = iota
	ProcessingTime
)

// Timer is a timer of the current key. Namespace is valid until the next PopTimer.
type Timer struct {
	Domain    Domain
	Time      int64
	Namespace []byte
}

func (*Backend) SetTimer(d Domain, t int64, namespace []byte)    { panic(unbuilt) }
func (*Backend) DeleteTimer(d Domain, t int64, namespace []byte) { panic(unbuilt) }

// NextTimer returns a time before which no timer is due, or eventtime.End. It may be too early;
// once PopTimer has returned false it lies after upTo.
func (*Backend) NextTimer(d Domain) int64                    { panic(unbuilt) }
func (*Backend) PopTimer(d Domain, upTo int64) (Timer, bool) { panic(unbuilt) }

// Cut is a task's state at a barrier.
type Cut struct{}

// Cut is called between records. The task must go on calling Work, or Upload never ends.
func (*Backend) Cut(checkpointID uint64) *Cut                    { panic(unbuilt) }
func (*Cut) Upload(ctx context.Context) (checkpoint.Part, error) { panic(unbuilt) }

// Work does one short slice of background duty. It is called between records, and panics as state calls do.
func (*Backend) Work() (more bool) { panic(unbuilt) }

// Size may be called from any goroutine.
func (*Backend) Size() int64 { panic(unbuilt) }
func (*Backend) Close()      { panic(unbuilt) }

// Spec declares a keyed state. A bad declaration panics with an error.
type Spec struct {
	Name string
	// Kind replaces "Value", "Map" or "List" in manifests.
	Kind string
	TTL  TTL
}

// TTL says when values expire. The zero value means never.
type TTL struct {
	Duration time.Duration
	// EventTime measures age by the time of records, and not by the clock.
	EventTime     bool
	RefreshOnRead bool
	// ReturnExpired shows expired values until they are cleaned up.
	ReturnExpired bool
}

// Value holds one value per key and namespace. It takes ownership of what it is given.
type Value[T any] struct{}

func NewValue[T any](b *Backend, spec Spec, c codec.Codec[T]) *Value[T] { panic(unbuilt) }

// SetNamespace copies namespace, which holds until the next call, whatever the key.
func (*Value[T]) SetNamespace(namespace []byte) { panic(unbuilt) }

// Get returns the stored value. Changes made in place before the key changes are kept.
func (*Value[T]) Get() (T, bool) { panic(unbuilt) }

// Peek is Get for a caller that changes nothing in place, which spares a write.
func (*Value[T]) Peek() (T, bool) { panic(unbuilt) }
func (*Value[T]) Set(v T)         { panic(unbuilt) }

// Update lets change edit the value in place, with one lookup. An absent value starts as zero. change must not use this Value.
func (*Value[T]) Update(change func(v *T, found bool)) { panic(unbuilt) }

// Take removes the value and returns it.
func (*Value[T]) Take() (T, bool) { panic(unbuilt) }
func (*Value[T]) Clear()          { panic(unbuilt) }

// Map holds an ordered map per key and namespace. It may be changed while it is iterated.
type Map[K, V any] struct{}

func NewMap[K, V any](b *Backend, spec Spec, k codec.Key[K], c codec.Codec[V]) *Map[K, V] {
	panic(unbuilt)
}
func (*Map[K, V]) SetNamespace(namespace []byte)             { panic(unbuilt) }
func (*Map[K, V]) Get(k K) (V, bool)                         { panic(unbuilt) }
func (*Map[K, V]) Peek(k K) (V, bool)                        { panic(unbuilt) }
func (*Map[K, V]) Put(k K, v V)                              { panic(unbuilt) }
func (*Map[K, V]) Update(k K, change func(v *V, found bool)) { panic(unbuilt) }
func (*Map[K, V]) Delete(k K)                                { panic(unbuilt) }
func (*Map[K, V]) Clear()                                    { panic(unbuilt) }
func (*Map[K, V]) Empty() bool                               { panic(unbuilt) }

// Range yields copies of the entries with from <= key < to, in key order. A nil bound is open.
func (*Map[K, V]) Range(from, to *K) iter.Seq2[K, V] { panic(unbuilt) }

// PeekRange is Range without the copying, for a caller that changes nothing in place.
func (*Map[K, V]) PeekRange(from, to *K) iter.Seq2[K, V] { panic(unbuilt) }

// List holds a list per key and namespace.
type List[T any] struct{}

func NewList[T any](b *Backend, spec Spec, c codec.Codec[T]) *List[T] { panic(unbuilt) }
func (*List[T]) SetNamespace(namespace []byte)                        { panic(unbuilt) }
func (*List[T]) Append(v T)                                           { panic(unbuilt) }
func (*List[T]) Set(values []T)                                       { panic(unbuilt) }
func (*List[T]) Clear()                                               { panic(unbuilt) }

// All yields copies of the elements that the list held when the loop began. Clear and Set end the loop.
func (*List[T]) All() iter.Seq[T] { panic(unbuilt) }

// PeekAll is All without the copying.
func (*List[T]) PeekAll() iter.Seq[T] { panic(unbuilt) }

// OperatorList is a list that belongs to a task. It copies what it takes and what it yields.
type OperatorList[T any] struct{}

// NewOperatorList declares a list that is split evenly when the number of tasks changes.
func NewOperatorList[T any](b *Backend, name string, c codec.Codec[T]) *OperatorList[T] {
	panic(unbuilt)
}

// NewUnionList declares a list of which every task restores the elements of all tasks.
func NewUnionList[T any](b *Backend, name string, c codec.Codec[T]) *OperatorList[T] { panic(unbuilt) }

// NewRaw declares blocks of a step's own bytes, which are dealt out as the elements of an operator list are.
func NewRaw(b *Backend, name string) *OperatorList[[]byte] { panic(unbuilt) }
func (*OperatorList[T]) Append(v T)                        { panic(unbuilt) }
func (*OperatorList[T]) Set(values []T)                    { panic(unbuilt) }
func (*OperatorList[T]) Clear()                            { panic(unbuilt) }
func (*OperatorList[T]) Len() int                          { panic(unbuilt) }
func (*OperatorList[T]) All() iter.Seq[T]                  { panic(unbuilt) }

// Broadcast is an ordered map that a worker's tasks share. Only the first of them may change it.
type Broadcast[K, V any] struct{}

func NewBroadcast[K, V any](b *Backend, name string, k codec.Key[K], c codec.Codec[V]) *Broadcast[K, V] {
	panic(unbuilt)
}

// Get and All return copies, and Put stores one. Peek does not copy.
func (*Broadcast[K, V]) Get(k K) (V, bool)    { panic(unbuilt) }
func (*Broadcast[K, V]) Peek(k K) (V, bool)   { panic(unbuilt) }
func (*Broadcast[K, V]) All() iter.Seq2[K, V] { panic(unbuilt) }
func (*Broadcast[K, V]) Len() int             { panic(unbuilt) }
func (*Broadcast[K, V]) Put(k K, v V)         { panic(unbuilt) }
func (*Broadcast[K, V]) Delete(k K)           { panic(unbuilt) }
func (*Broadcast[K, V]) Clear()               { panic(unbuilt) }

// Publish shows this task's changes to broadcast state to the worker's other tasks. Call it after each batch of updates.
func (*Backend) Publish() { panic(unbuilt) }

// Drain writes out one slice of the last cut. Unlike Work, it may be called in the middle of a record.
func (*Backend) Drain() (more bool) { panic(unbuilt) }
