package sequence

import (
	"iter"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// BuildSort adds a [plan.Sort].
func BuildSort(w operator.Wiring, op *plan.Sort) operator.Outputs {
	return Build(w, &op.Sequence, Operator{
		Kind: "sort", Start: func(*stream.Setup, layout.Layout) Consumer { return sorted{} },
	})
}

type sorted struct{}

func (sorted) Advance(ctx *Context, _ int64, rows iter.Seq[row.Row]) error {
	for r := range rows {
		ctx.Emit(r)
	}
	return nil
}

func (sorted) Forget() {}
