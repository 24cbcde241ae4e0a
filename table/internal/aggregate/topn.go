package aggregate

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// BuildTopN adds a [plan.WindowTopN].
func BuildTopN(w operator.Wiring, op *plan.WindowTopN) operator.Outputs {
	s := &step{Wiring: w, summary: topRows{op}, key: op.Key, window: op.Window}
	stored := s.describe("topN", layout.List{Name: columnList, Meanings: op.Columns.Schema().Names()})
	stored.Settings = []string{fmt.Sprintf("top %d of %v", op.Limit, op.By)}
	stored.Format1 = layout.Format1TopN(stored.Window, stored.Keys, op.Limit, op.By.String())
	return s.buildWindowed()
}

// topRows is the summary that gives a group's best rows. It has one part, which ranks them.
type topRows struct{ *plan.WindowTopN }

func (topRows) keepsSets() bool { return false }

func (t topRows) arguments(l layout.Layout) func([]row.Value, *expr.Frame) ([]row.Value, error) {
	by, columns, packer := expr.MustCompile(t.By), operator.NewProjection(t.Columns), operator.NewPacker(l, columnList)
	return func(dst []row.Value, frame *expr.Frame) ([]row.Value, error) {
		v, err := by.Eval(frame)
		if err != nil {
			return nil, err
		}
		values, err := columns.Of(frame)
		if err != nil {
			return nil, err
		}
		return append(dst, v, packer.Pack(values).List()), nil
	}
}

func (t topRows) start(l layout.Layout, f functions) summarizer {
	best, packer := &ranking{functions: f, order: largest, limit: int64(t.Limit)}, operator.NewPacker(l, columnList)
	results := func(g *group, at spot, emit func([]row.Value)) *failure {
		bounds, rank := appendBounds(nil, t.Window, at), int64(0)
		for e := range best.leaders(&g.Parts[0]) {
			rank++
			emit(slices.Concat(packer.Append(nil, e.Record.Packed()), bounds, []row.Value{row.OfInt(rank)}))
		}
		return nil
	}
	return summarizer{totals{store: f.store, accumulators: []accumulator{best}, slots: []int{0}}, results}
}
