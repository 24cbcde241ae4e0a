package calc

import (
	"cmp"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/worker/jobgraph"
)

// BuildTimely adds a [plan.Timely]. Its rows were late at their source, so it tells of them as that would.
func BuildTimely(w operator.Wiring, op *plan.Timely) operator.Outputs {
	const lateOutput = "late"
	columns, show := operator.NewProjection(op.Columns), operator.Showing(w.Inputs[0])
	out := operator.PerRow(w, 0, w.Name, func(s *stream.Setup) operator.RowFunc[row.Row] {
		late, env := stream.SideOutput[row.Row](s, lateOutput), jobgraph.TaskOf(s).Env
		return func(ctx *stream.Context[row.Row], frame *expr.Frame, r row.Row) error {
			if !r.Late {
				values, err := columns.Of(frame)
				if err == nil {
					ctx.Emit(r.With(values))
				}
				return err
			}
			env.Counters.Late++
			if w.LateRead {
				late.Emit(r.With([]row.Value{show(frame)}))
			} else if count := env.Counters.Late; count&(count-1) == 0 {
				warnOfLate(w.Step, r, ctx.EventTime())
			}
			return nil
		}
	})
	return operator.Outputs{Main: out, Late: stream.Side[row.Row](out, lateOutput), Bad: operator.BadOf(out)}
}

func warnOfLate(step string, r row.Row, at time.Time) {
	warning.Recurring("LateRecords", step, "Late records of %q reach only the steps with allowedLateness, such as %s: "+
		"its event time is %s, and the watermark had reached %s. Raise maxDelay, or keep them by reading their source's .late.",
		step, cmp.Or(r.Origin.String(), "one"), at.Format(time.RFC3339Nano),
		eventtime.ToTime(eventtime.Add(r.Watermark, 1)).Format(time.RFC3339Nano))
}
