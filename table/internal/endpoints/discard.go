package endpoints

import (
	"context"
	"time"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
)

// discard works out each record and writes none, so a job costs and fails as it would with another sink.
type discard struct{ sink sink }

func (d discard) Open(context.Context, stream.SinkTask) (stream.Writer[row.Row], error) {
	return d, nil
}

func (d discard) Write(r row.Row, eventTime time.Time) error {
	return d.sink.withRecord(r, eventTime, func(*expr.Frame) error { return nil })
}

func (discard) Flush() error { return nil }

func (discard) Prepare(stream.Barrier) (nothing stream.Prepared, _ error) { return nothing, nil }

func (discard) Close() error { return nil }
