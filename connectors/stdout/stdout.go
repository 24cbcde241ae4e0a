// Package stdout prints records as lines on standard output.
//
// It prints at once, without waiting for a checkpoint, so a job that recovers may print a record
// twice. Lines are always whole: the tasks of a process never write into each other's.
package stdout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/weirstream/weir/connectors/internal/jsonvalue"
	"github.com/weirstream/weir/internal/statusline"
	"github.com/weirstream/weir/stream"
)

const (
	flushSize = 64 << 10
	// keptSize keeps each task from holding on to the room of its largest record.
	keptSize = 1 << 20
)

// survivePipe turns a closed pipe into an error. By default Go would kill the process without a word.
var survivePipe = sync.OnceFunc(func() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) })

// Sink prints each record as a line of JSON.
func Sink[T any]() stream.Sink[T] { return SinkWith(jsonvalue.Append[T]) }

// SinkWith prints what encode appends to dst, and a line end. Tasks call encode concurrently.
func SinkWith[T any](encode func(dst []byte, v T) ([]byte, error)) stream.Sink[T] {
	return sink[T]{encode}
}

type sink[T any] struct {
	encode func([]byte, T) ([]byte, error)
}

func (s sink[T]) Validate() error {
	if s.encode == nil {
		return errors.New("the stdout sink needs an encode function; stdout.Sink prints JSON")
	}
	return nil
}

func (s sink[T]) Open(context.Context, stream.SinkTask) (stream.Writer[T], error) {
	survivePipe()
	return &writer[T]{encode: s.encode}, s.Validate()
}

type writer[T any] struct {
	encode func([]byte, T) ([]byte, error)
	lines  []byte
}

func (w *writer[T]) Write(v T, _ time.Time) error {
	lines, err := w.encode(w.lines, v)
	if err != nil {
		return fmt.Errorf("cannot print a record: %w", err)
	}
	w.lines = append(lines, '\n')
	if len(w.lines) >= flushSize {
		return w.Flush()
	}
	return nil
}

func (w *writer[T]) Flush() error {
	if len(w.lines) == 0 {
		return nil
	}
	_, err := statusline.Writer{File: os.Stdout}.Write(w.lines)
	w.lines = w.lines[:0]
	if cap(w.lines) > keptSize {
		w.lines = nil
	}
	if errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("the program that reads standard output has closed it: %w", syscall.EPIPE)
	}
	return err
}

func (w *writer[T]) Prepare(stream.Barrier) (stream.Prepared, error) {
	return stream.Prepared{}, w.Flush()
}

// Close prints nothing: what follows the last barrier is read again by the next attempt.
func (w *writer[T]) Close() error { return nil }
