package postgres

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/stream"
)

// chunkBytes is how much a writer gathers before it sends. It fills the next chunk while one is on its way.
const chunkBytes = 1 << 20

// mostStages bounds the tables of one task and checkpoint, since the commit takes a lock on each.
const mostStages = 64

// deletions is the shape of the stage that holds keys to delete.
const deletions = ""

// A writer copies one task's rows into stages.
type writer[T any] struct {
	ctx     context.Context
	task    stream.SinkTask
	sink    *sink[T]
	target  *target
	encoder pg.Encoder[T]
	row     *pg.Row
	// stages has those of the current checkpoint, by shape: the table's width,
	// and a byte for each optional column, which is 1 if it is given.
	stages   map[string]*stage
	shape    []byte
	buffered int
	written  int64

	// While sending is not nil, the goroutine that will answer on it has the session.
	session pg.Session
	sending chan error
}

// Write implements [stream.Writer].
func (w *writer[T]) Write(v T, _ time.Time) error {
	if err := w.encode(v); err != nil {
		return err
	}
	s, err := w.stageOfRow()
	if err != nil {
		return err
	}
	w.buffered += s.add(w.row, w.order())
	for _, at := range w.target.key {
		if w.row.Text(at) == nil {
			return fmt.Errorf("%q is missing or null, but it is part of the sink's key; the row is %s",
				w.target.Columns[at].Name, s.describe(s.pending.data, s.pending.rows))
		}
	}
	if w.buffered < chunkBytes {
		return nil
	}
	return w.send()
}

// encode looks at the table again if a record does not fit it, since it may have gained a column.
func (w *writer[T]) encode(v T) error {
	w.row.Reset()
	misfit := w.encoder.Encode(v, w.row)
	if misfit == nil || !w.encoder.Open {
		return misfit
	}
	if err := w.wait(); err != nil {
		return err
	}
	before := w.target
	if err := w.session.Do(w.ctx, w.bind); err != nil {
		return err
	}
	if !w.target.extends(before) {
		return misfit
	}
	return w.encoder.Encode(v, w.row)
}

func (w *writer[T]) bind(conn *pg.Conn) error {
	t, encoder, err := w.sink.bind(w.ctx, conn)
	if err == nil {
		w.target, w.encoder, w.row = t, encoder, pg.NewRow(t.Table)
	}
	return err
}

// order ranks the row among those with its key. Where the job takes two keys for different and PostgreSQL
// does not, as with 1 and "1", a netted row outranks the other's deletion.
func (w *writer[T]) order() int64 {
	switch {
	case !w.encoder.Netted:
		w.written++
		return w.written
	case w.row.Deleted:
		return 0
	}
	return 1
}

func (w *writer[T]) stageOfRow() (*stage, error) {
	w.shape = binary.AppendUvarint(w.shape[:0], uint64(len(w.target.Columns)))
	for _, at := range w.target.optional {
		w.shape = append(w.shape, 0)
		if w.row.Gives(at) {
			w.shape[len(w.shape)-1] = 1
		}
	}
	if w.row.Deleted {
		w.shape = append(w.shape[:0], deletions...)
	}
	if s := w.stages[string(w.shape)]; s != nil {
		return s, nil
	}
	if len(w.stages) == mostStages {
		return nil, fmt.Errorf("records leave out the columns of %v that have defaults in more than %d combinations; "+
			"have a step give those fields a value", w.target, mostStages)
	}
	columns, err := w.columnsOfRow()
	if err != nil {
		return nil, err
	}
	name := pg.Quote(w.sink.StagingSchema, newStageName(w.task.Attempt))
	s := &stage{target: w.target, name: name, columns: columns, deletes: w.row.Deleted}
	w.stages[string(w.shape)] = s
	return s, nil
}

func (w *writer[T]) columnsOfRow() ([]int, error) {
	if w.row.Deleted && len(w.target.key) == 0 {
		return nil, fmt.Errorf("a record is a deletion, but the sink only appends to %v; give it a key", w.target)
	}
	if w.row.Deleted {
		return w.target.key, nil
	}
	columns := slices.Clone(w.target.always)
	for _, at := range w.target.optional {
		if !w.row.Gives(at) {
			continue
		}
		if w.target.Columns[at].Generated {
			return nil, w.target.generatedError(at)
		}
		columns = append(columns, at)
	}
	if len(columns) == 0 {
		return nil, fmt.Errorf("a record has no field for any column of %v", w.target)
	}
	return columns, nil
}

// send starts to copy all that is buffered, once the chunks before have arrived.
func (w *writer[T]) send() error {
	if err := w.wait(); err != nil {
		return err
	}
	var filled []*stage
	for _, s := range w.stages {
		if s.pending.rows > 0 {
			s.turn()
			filled = append(filled, s)
		}
	}
	sending := make(chan error, 1)
	w.sending, w.buffered = sending, 0
	go func() { sending <- w.copyChunks(filled) }()
	return nil
}

func (w *writer[T]) copyChunks(stages []*stage) error {
	for _, s := range stages {
		if err := w.session.Do(w.ctx, func(conn *pg.Conn) error { return s.copyChunk(w.ctx, conn) }); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer[T]) wait() error {
	if w.sending == nil {
		return nil
	}
	defer func() { w.sending = nil }()
	return <-w.sending
}

// Flush implements [stream.Writer]. Nothing shows before a checkpoint, so there is no hurry.
func (w *writer[T]) Flush() error { return nil }

// Prepare implements [stream.Writer].
func (w *writer[T]) Prepare(barrier stream.Barrier) (prepared stream.Prepared, err error) {
	if err := w.send(); err != nil {
		return prepared, err
	}
	if err := w.wait(); err != nil {
		return prepared, err
	}
	for _, shape := range slices.Sorted(maps.Keys(w.stages)) {
		s := w.stages[shape]
		encoded, err := json.Marshal(token{
			JobUID: w.task.JobUID, Checkpoint: barrier.Checkpoint, Schema: w.sink.StagingSchema,
			Stage: s.name, Rows: s.rows, Deletes: s.deletes,
			Table: w.target.SQL(), Columns: w.target.Names(s.columns), Key: w.target.Names(w.target.key),
		})
		if err != nil {
			return prepared, err
		}
		prepared.Ready = append(prepared.Ready, encoded)
	}
	clear(w.stages)
	return prepared, nil
}

// Close implements [stream.Writer]. It drops the stages that no checkpoint will cover, since a job
// without checkpoint storage has no later attempt to do so.
func (w *writer[T]) Close() error {
	_ = w.wait() // Its rows are given up.
	defer w.session.Close()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), 2*time.Second)
	defer cancel()
	w.session.Patience = 0
	for _, s := range w.stages {
		if s.rows == 0 {
			continue
		}
		drop := func(conn *pg.Conn) error { return conn.Run(ctx, "DROP TABLE IF EXISTS "+s.name) }
		if err := w.session.Do(ctx, drop); err != nil {
			return err
		}
	}
	return nil
}
