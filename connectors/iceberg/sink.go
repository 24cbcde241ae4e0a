package iceberg

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/iceberg"
	"github.com/weirstream/weir/stream"
)

type sink[T any] struct {
	*iceberg.Sink
	row      iceberg.Type
	mistake  error
	key      []string
	needsKey bool
	deletes  func(T) bool
}

func (s *sink[T]) Validate() error {
	switch {
	case s.mistake != nil:
		return s.mistake
	case s.needsKey && len(s.key) == 0:
		return errors.New("upserts need a key of at least one column")
	}
	return s.Sink.Validate()
}

// route returns a text that is equal for records of one key. It leaves times out, since only the
// table knows how much of them it keeps.
func (s *sink[T]) route(v T) string {
	parts := make([]string, len(s.key))
	for name, member := range members(dereferenced(reflect.ValueOf(v))) {
		at, member := slices.Index(s.key, name), dereferenced(member)
		if at < 0 || !member.IsValid() || member.Type() == timeType {
			continue
		}
		var isText bool
		parts[at], isText = textOf(member)
		if !isText {
			parts[at] = fmt.Sprint(member)
		}
	}
	return fmt.Sprintf("%q", parts)
}

func (s *sink[T]) Open(ctx context.Context, task stream.SinkTask) (stream.Writer[T], error) {
	w, err := s.NewWriter(ctx, iceberg.Task{
		JobUID: task.JobUID, Step: task.Step, Attempt: task.Number, CheckpointInterval: task.CheckpointInterval,
	})
	if err != nil {
		return nil, err
	}
	return &writer[T]{Writer: w, deletes: s.deletes}, nil
}

type writer[T any] struct {
	*iceberg.Writer
	deletes func(T) bool
}

func (w *writer[T]) Write(v T, _ time.Time) error {
	record := dereferenced(reflect.ValueOf(v))
	if !record.IsValid() {
		return errors.New("the record is nil")
	}
	deletes, wanted := w.deletes != nil && w.deletes(v), []int(nil)
	if deletes {
		wanted = w.KeyColumns()
	}
	row, err := structValue(record, w.Columns(), wanted)
	if err != nil {
		return err
	}
	return w.Writer.Write(row.Parts, deletes)
}

func (w *writer[T]) Prepare(barrier stream.Barrier) (p stream.Prepared, err error) {
	p.Ready, p.Open, err = w.Writer.Prepare(barrier.Checkpoint, barrier.Settle)
	return p, err
}
