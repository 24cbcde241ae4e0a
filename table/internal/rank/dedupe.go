package rank

import (
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// BuildDedupe adds a [plan.Dedupe].
func BuildDedupe(w operator.Wiring, op *plan.Dedupe) operator.Outputs {
	key := expr.Texts(op.Key)
	w.Stored = &layout.Step{Name: w.Name, Kind: "dedupe", Keys: key, Format1: layout.Format1Dedupe(key)}
	input := operator.WithKeys(w, 0, "input", operator.Keying{Key: op.Key, Values: op.Columns.Exprs()})
	out := stream.Process(operator.ByKey(input), w.Name, func(s *stream.Setup) stream.Func[operator.Keyed, row.Row] {
		kept := stream.Value[int64](s, "kept", operator.Expiring(op.TTL, w.Timed)...)
		return func(ctx *context, r operator.Keyed) error {
			now := operator.TimeOf(ctx)
			at, found := kept.Get()
			// Comparing the rows' own times keeps the result apart from when the watermark came.
			expired := op.TTL > 0 && at != eventtime.None && now > eventtime.Add(at, op.TTL-1)
			if !found || expired {
				kept.Set(now)
				ctx.Emit(r.With(r.Values[:len(op.Columns)]))
			}
			return nil
		}
	}, w.Stored.Option())
	return operator.Outputs{Main: out, Bad: operator.BadOf(input)}
}
