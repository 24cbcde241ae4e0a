package calc

import (
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// BuildStamp adds a [plan.Stamp].
func BuildStamp(w operator.Wiring, op *plan.Stamp) operator.Outputs {
	columns := operator.NewProjection(op.Columns)
	out := operator.PerRow(w, 0, w.Name, func(*stream.Setup) operator.RowFunc[row.Row] {
		var origin, position []byte
		var stamped []row.Value
		return func(ctx *stream.Context[row.Row], frame *expr.Frame, r row.Row) error {
			values, err := columns.Of(frame)
			if err != nil {
				return err
			}
			var fact row.Value
			switch {
			case op.Fact == plan.Position:
				origin, err = r.Origin.AppendBinary(origin[:0])
				if err != nil {
					return err
				}
				position = operator.AppendPosition(position[:0], origin)
				fact = row.OfBytes(string(position))
			case r.Watermark != eventtime.None:
				fact = row.OfInstant(eventtime.ToTime(r.Watermark))
			}
			stamped = append(append(stamped[:0], values...), fact)
			ctx.Emit(r.With(stamped))
			clear(stamped)
			return nil
		}
	})
	return operator.Outputs{Main: out, Bad: operator.BadOf(out)}
}
