package stream

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"
)

// FromSlice returns a source that reads values in order, as one split. It is for tests and examples.
func FromSlice[T any](values []T) Source[T] { return sliceSource[T](values) }

type sliceSource[T any] []T

func (s sliceSource[T]) Discover(context.Context, Discovery) (Listing, error) {
	return Listing{Splits: []Split{{Name: "slice", Position: []byte("0"), Size: int64(len(s))}}}, nil
}

func (s sliceSource[T]) Open(_ context.Context, split Split) (Reader[T], error) {
	next, err := strconv.Atoi(string(split.Position))
	if err != nil || next < 0 || next > len(s) {
		return nil, fmt.Errorf("cannot resume a slice of %d records at position %q; restore it with the same slice", len(s), split.Position)
	}
	return &sliceReader[T]{values: s, next: next}, nil
}

type sliceReader[T any] struct {
	values []T
	next   int
}

func (r *sliceReader[T]) Read(_ context.Context, out *Records[T]) error {
	for ; r.next < len(r.values) && !out.Full(); r.next++ {
		out.Add(r.values[r.next])
	}
	out.SetProgress(int64(r.next))
	out.SetBacklog(int64(len(r.values) - r.next))
	if r.next == len(r.values) {
		return io.EOF
	}
	return nil
}

func (r *sliceReader[T]) Position() []byte { return []byte(strconv.Itoa(r.next)) }
func (r *sliceReader[T]) Close() error     { return nil }

// ToFunc returns a sink that calls f for each record, one call at a time in each process.
// It is at-least-once: after a restore, f sees the records since the checkpoint again.
func ToFunc[T any](f func(T) error) Sink[T] {
	if f == nil {
		return nil
	}
	return &funcSink[T]{f: f}
}

// funcSink is also the writer of all its tasks.
type funcSink[T any] struct {
	mu sync.Mutex
	f  func(T) error
}

func (s *funcSink[T]) Open(context.Context, SinkTask) (Writer[T], error) { return s, nil }

func (s *funcSink[T]) Write(v T, _ time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.f(v)
}

func (s *funcSink[T]) Flush() error                      { return nil }
func (s *funcSink[T]) Prepare(Barrier) (Prepared, error) { return Prepared{}, nil }
func (s *funcSink[T]) Close() error                      { return nil }
