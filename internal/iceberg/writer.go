package iceberg

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"
)

// layerSize is how many bytes of records a task gathers at most before it makes files of them.
const layerSize = 256 << 20

// A Task says which writer is being opened.
type Task struct {
	JobUID, Step       string
	Attempt            uint64
	CheckpointInterval time.Duration
}

// A Writer takes the rows of one task. With a primary key, no other task may get the same keys.
type Writer struct {
	*shape
	sink *Sink
	ctx  context.Context
	task Task
	// every says which checkpoints commit. Tasks share no clock, so they go by its number.
	every uint64

	records *spool
	// journaled is how much of the spool's file the journal has.
	journaled int64
	token     token
	// recordKey and recordRest are reused.
	recordKey, recordRest []byte
}

// NewWriter returns a writer for the table as it is now.
func (s *Sink) NewWriter(ctx context.Context, task Task) (*Writer, error) {
	t, err := s.catalog.load(ctx, s.config.Table)
	if err != nil {
		return nil, err
	}
	l, key, err := s.fit(t)
	if err != nil {
		return nil, err
	}
	s.access.of(t)
	t.Snapshots = nil // A writer needs none, and there may be many.
	w := &Writer{shape: newShape(&t.metadata, l, key), sink: s, ctx: ctx, task: task, every: 1}
	if between := task.CheckpointInterval; between > 0 && s.config.CommitInterval > between {
		w.every = uint64((s.config.CommitInterval + between/2) / between)
	}
	w.records = newSpool()
	w.startToken()
	return w, nil
}

func (w *Writer) startToken() {
	task := w.task
	prefix := fmt.Sprintf("%s%d-%s-", journalPrefix(w.table, task.JobUID, task.Step), task.Attempt, uuid.NewString())
	w.token = token{
		Table: w.sink.config.Table, TableUUID: w.table.UUID, JobUID: task.JobUID, Attempt: task.Attempt,
		Journal: journal{Prefix: prefix, SchemaID: w.schema.ID, SpecID: w.spec.ID, KeyIDs: w.keyIDs},
	}
}

// Columns returns the table's, in the order in which Write takes their values.
func (w *Writer) Columns() Fields { return w.row.Fields }

// KeyColumns returns the positions of the columns of the primary key, which is all that a delete needs.
func (w *Writer) KeyColumns() []int { return w.keyColumns }

// Write adds a row or, with a primary key, replaces or deletes the one with its key. It keeps no reference.
func (w *Writer) Write(columns []Value, deletes bool) error {
	row := OfParts(columns)
	w.recordKey, w.recordRest = w.recordKey[:0], w.recordRest[:0]
	if deletes {
		for _, at := range w.keyColumns {
			if err := check(columns[at], &w.row.Fields[at]); err != nil {
				return InColumn(w.row.Fields[at].Name, err)
			}
		}
	} else {
		if err := check(row, &Field{Type: w.row}); err != nil {
			return err
		}
		w.recordRest = appendValue(w.recordRest, row, &w.row)
	}
	for i := range w.partitioners {
		p := &w.partitioners[i]
		w.recordKey = appendValue(w.recordKey, p.valueOf(row), &p.field.Type)
	}
	for _, at := range w.keyColumns {
		w.recordKey = appendValue(w.recordKey, columns[at], &w.row.Fields[at].Type)
	}
	if err := w.records.add(w.recordKey, w.recordRest); err != nil {
		return err
	}
	if w.records.size() >= layerSize || len(w.records.runEnds) >= mostRuns {
		return w.endLayer()
	}
	return nil
}

// storage gets new credentials first if the catalog's are about to expire.
func (w *Writer) storage() (storage, error) {
	if !w.sink.access.isStale() {
		return w.sink.access.latest(), nil
	}
	t, err := w.sink.catalog.load(w.ctx, w.sink.config.Table)
	if err != nil {
		return storage{}, err
	}
	return w.sink.access.of(t), nil
}

func (w *Writer) endLayer() error {
	if w.records.size() == 0 {
		return nil
	}
	files, err := w.storage()
	if err != nil {
		return err
	}
	l, err := w.pack(w.ctx, files, w.records)
	w.token.Layers, w.token.Journal.First, w.journaled = append(w.token.Layers, l), w.token.Journal.End, 0
	return err
}

func (w *Writer) extendJournal() error {
	if err := w.records.spill(); err != nil {
		return err
	}
	size := w.records.spilled() - w.journaled
	if size == 0 {
		return nil
	}
	files, err := w.storage()
	if err != nil {
		return err
	}
	j, piece := &w.token.Journal, io.NewSectionReader(w.records.file, w.journaled, size)
	w.journaled += size
	j.End++
	return files.put(w.ctx, j.piece(j.End-1), piece, size)
}

// Prepare makes all that was written durable. It returns at most one token, which is Ready or else Open.
func (w *Writer) Prepare(checkpoint uint64, settle bool) (ready, open [][]byte, err error) {
	commits := settle || checkpoint%w.every == 0
	if commits {
		err = w.endLayer()
	} else {
		err = w.extendJournal()
	}
	if err != nil || len(w.token.Layers) == 0 && w.token.Journal.End == 0 {
		return nil, nil, err
	}
	w.token.Checkpoint = checkpoint
	encoded, err := json.Marshal(w.token)
	if !commits {
		return nil, [][]byte{encoded}, err
	}
	w.startToken()
	return [][]byte{encoded}, nil, err
}

// Flush does nothing, since rows show only with a checkpoint.
func (w *Writer) Flush() error { return nil }

// Close drops what has not been prepared.
func (w *Writer) Close() error {
	w.records.close()
	return nil
}
