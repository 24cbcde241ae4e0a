package sequence

import (
	"iter"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

const lagList = "value"

// BuildLag adds a [plan.Lag].
func BuildLag(w operator.Wiring, op *plan.Lag) operator.Outputs {
	described := Operator{Kind: "lag", Start: func(s *stream.Setup, l layout.Layout) Consumer {
		return &lags{
			op: op, slots: l.Slots(lagList),
			count: stream.Value[int64](s, "count"), rings: stream.MapOf[cell, row.Packed](s, "rings"),
		}
	}}
	list := layout.List{Name: lagList, Role: layout.Aggregates}
	for _, earlier := range op.Values {
		list.Meanings = append(list.Meanings, earlier.String())
		described.Arguments = append(described.Arguments, earlier.Value.Spelled("the argument of "+earlier.String()))
	}
	described.Lists = []layout.List{list}
	return Build(w, &op.Sequence, described)
}

// cell is a place in the ring of one value, which has as many as its offset. It is part of the stored format.
type cell struct {
	Slot  int64
	Index int64
}

type lags struct {
	op    *plan.Lag
	slots []int
	// count is the number of rows so far.
	count *stream.ValueState[int64]
	rings *stream.MapState[cell, row.Packed]
}

func (l *lags) Advance(ctx *Context, _ int64, rows iter.Seq[row.Row]) error {
	for r := range rows {
		count, _ := l.count.Get()
		values := r.Values[len(l.op.Columns):]
		for i, earlier := range l.op.Values {
			if earlier.Offset > 0 {
				values[i] = l.swap(cell{int64(l.slots[i]), count % earlier.Offset}, values[i])
			}
		}
		l.count.Set(count + 1)
		ctx.Emit(r)
	}
	return nil
}

// swap stores a value, and returns the one that it replaces.
func (l *lags) swap(at cell, v row.Value) row.Value {
	held, found := l.rings.Get(at)
	l.rings.Set(at, row.Pack(v))
	if !found {
		return row.Value{}
	}
	return held.AppendValues(nil)[0]
}

func (l *lags) Forget() {
	l.count.Clear()
	l.rings.Clear()
}
