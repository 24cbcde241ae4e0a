package calc

import (
	"fmt"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// BuildRetime adds a [plan.Retime].
func BuildRetime(w operator.Wiring, op *plan.Retime) operator.Outputs {
	if op.Lag > 0 {
		// Only a keyed step can hold the watermark back.
		w.In = []operator.Rows{lagging(w, op)}
	}
	times, columns := expr.MustCompile(op.Time), operator.NewProjection(op.Columns)
	handle := func(ctx *stream.Context[row.Row], frame *expr.Frame, r row.Row) error {
		v, err := times.Eval(frame)
		if err != nil {
			return err
		}
		if !v.IsMoment() || !eventtime.InRange(v.Time().Add(op.Shift)) {
			return fmt.Errorf("%v is %s, which cannot be an event time", op.Time, v.Describe())
		}
		at := v.Time().Add(op.Shift)
		r.Values, err = columns.Of(frame)
		if err != nil {
			return err
		}
		r.Late = r.Late && at.UnixNano() <= r.Watermark
		ctx.EmitAt(r, at)
		return nil
	}
	out := operator.PerRow(w, 0, w.Name, func(*stream.Setup) operator.RowFunc[row.Row] { return handle })
	return operator.Outputs{Main: out, Bad: operator.BadOf(out)}
}

// lagging holds the watermark back. It spreads rows by their time, which a removal shares with its addition.
func lagging(w operator.Wiring, op *plan.Retime) operator.Rows {
	keyed := operator.PerRow(w, 0, w.Name+".input", func(*stream.Setup) operator.RowFunc[operator.Keyed] {
		return func(ctx *stream.Context[operator.Keyed], frame *expr.Frame, r row.Row) error {
			ctx.Emit(operator.Keyed{Key: row.KeyOf(row.OfInt(frame.Time)), Row: r})
			return nil
		}
	})
	return stream.Process(operator.ByKey(keyed), w.Name+".lag", func(*stream.Setup) stream.Func[operator.Keyed, row.Row] {
		return func(ctx *stream.Context[row.Row], r operator.Keyed) error {
			ctx.Emit(r.Row)
			return nil
		}
	}, stream.WatermarkLag(op.Lag))
}
