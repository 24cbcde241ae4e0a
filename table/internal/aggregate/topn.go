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
	by, columns, slots := expr.MustCompile(t.By), operator.NewProjection(t.Columns), slotted(l.Slots(columnList))
	return func(dst []row.Value, frame *expr.Frame) ([]row.Value, error) {
		v, err := by.Eval(frame)
		if err != nil {
			return nil, err
		}
		values, err := columns.Of(frame)
		if err != nil {
			return nil, err
		}
		return append(dst, v, slots.pack(values)), nil
	}
}

func (t topRows) start(l layout.Layout, f functions) summarizer {
	best, slots := &ranking{functions: f, order: largest, limit: int64(t.Limit)}, slotted(l.Slots(columnList))
	results := func(g *group, at spot, emit func([]row.Value)) *failure {
		bounds, rank := appendBounds(nil, t.Window, at), int64(0)
		for e := range best.leaders(&g.Parts[0]) {
			rank++
			emit(slices.Concat(slots.unpack(e.Record), bounds, []row.Value{row.OfInt(rank)}))
		}
		return nil
	}
	return summarizer{totals{store: f.store, accumulators: []accumulator{best}, slots: []int{0}}, results}
}

// slotted has the slot of each column of a row that is stored.
type slotted []int

// pack returns a list in which each value stands at its slot.
func (s slotted) pack(values []row.Value) row.Value {
	var space [16]row.Value
	list := space[:0]
	for i, slot := range s {
		for len(list) <= slot {
			list = append(list, row.Value{})
		}
		list[slot] = values[i]
	}
	return row.OfList(list)
}

// unpack reverses pack, also that of an earlier version of the job. A column that it lacked is null.
func (s slotted) unpack(packed row.Value) []row.Value {
	list, values := slices.Collect(packed.Elements()), make([]row.Value, len(s))
	for i, slot := range s {
		if slot < len(list) {
			values[i] = list[slot]
		}
	}
	return values
}
