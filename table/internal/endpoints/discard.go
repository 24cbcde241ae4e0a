package endpoints

import (
	"context"
	"time"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// discard works out each record and writes none, so a job fails as it would with another sink.
type discard struct {
	plan.Discard
	sink sink
}

func (d discard) Open(context.Context, stream.SinkTask) (stream.Writer[row.Row], error) {
	if d.Observe == nil && d.sink.Record.IsPlain() {
		return blindDiscard{d}, nil
	}
	return d, nil
}

// blindDiscard is for records that cannot fail, and that nobody sees.
type blindDiscard struct{ discard }

func (blindDiscard) Write(row.Row, time.Time) error { return nil }

func (d discard) Write(r row.Row, eventTime time.Time) error {
	return d.sink.withRecord(r, eventTime, func(frame *expr.Frame) error {
		if d.Observe != nil {
			d.Observe(frame.Columns[0], r.Change)
		}
		return nil
	})
}

func (discard) Flush() error { return nil }

func (discard) Prepare(stream.Barrier) (nothing stream.Prepared, _ error) { return nothing, nil }

func (discard) Close() error { return nil }
