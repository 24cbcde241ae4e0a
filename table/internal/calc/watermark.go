package calc

import (
	"slices"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// BuildWatermark adds a [plan.Watermark].
func BuildWatermark(w operator.Wiring, op *plan.Watermark) operator.Outputs {
	columns := operator.NewProjection(op.Columns)
	handle := func(ctx *stream.Context[row.Row], frame *expr.Frame, r row.Row) error {
		values, err := columns.Of(frame)
		if err != nil {
			return err
		}
		var watermark row.Value
		if r.Watermark != eventtime.None {
			watermark = row.OfInstant(eventtime.ToTime(r.Watermark))
		}
		ctx.Emit(r.With(append(slices.Clip(values), watermark)))
		return nil
	}
	out := operator.PerRow(w, 0, w.Name, func(*stream.Setup) operator.RowFunc[row.Row] { return handle })
	return operator.Outputs{Main: out, Bad: operator.BadOf(out)}
}
