package endpoints

import (
	"context"
	"time"

	"github.com/weirstream/weir/internal/iceberg"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/icebergrow"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

type icebergSink struct {
	*iceberg.Sink
	rows sink
	// declared is the type that each record is cast to, or Any.
	declared types.Type
}

func (s sink) iceberg(c *plan.IcebergOutput) stream.Sink[row.Row] {
	config, connected := c.Config, icebergSink{rows: s}
	config.Key = s.Key.Schema().Names()
	config.Row = icebergrow.Offered(s.Record.Type)
	if config.Row.Kind == iceberg.Dynamic {
		config.Row = iceberg.Type{Kind: iceberg.Struct, Open: true}
	}
	if c.Row != nil {
		config.Row = icebergrow.Offered(types.RowOf(c.Row))
	}
	if c.Columns != nil {
		connected.declared = types.RowOf(c.Columns)
		config.Row = icebergrow.Offered(connected.declared)
	}
	connected.Sink = iceberg.NewSink(config)
	return connected
}

func (s icebergSink) Open(ctx context.Context, task stream.SinkTask) (stream.Writer[row.Row], error) {
	w, err := s.NewWriter(ctx, iceberg.Task{
		JobUID: task.JobUID, Step: task.Step, Attempt: task.Number, CheckpointInterval: task.CheckpointInterval,
	})
	if err != nil {
		return nil, err
	}
	return &icebergWriter{Writer: w, sink: s, values: make([]iceberg.Value, len(w.Columns()))}, nil
}

type icebergWriter struct {
	*iceberg.Writer
	sink   icebergSink
	values []iceberg.Value
}

func (w *icebergWriter) Write(r row.Row, eventTime time.Time) error {
	deletes, wanted := r.Change.Removes(), []int(nil)
	if deletes {
		wanted = w.KeyColumns()
	}
	return w.sink.rows.withRecord(r, eventTime, func(frame *expr.Frame) error {
		record, err := cast.To(frame.Columns[0], w.sink.declared)
		if err == nil {
			err = icebergrow.Fill(w.values, record, w.Columns(), wanted)
		}
		if err != nil {
			return err
		}
		return w.Writer.Write(w.values, deletes)
	})
}

func (w *icebergWriter) Prepare(barrier stream.Barrier) (p stream.Prepared, err error) {
	p.Ready, p.Open, err = w.Writer.Prepare(barrier.Checkpoint, barrier.Settle)
	return p, err
}
