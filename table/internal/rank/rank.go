// Package rank builds the operators that keep the first rows of each key, without a window.
package rank

import (
	"fmt"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

type context = stream.Context[row.Row]

// tieBytes is how much of a row's JSON settles a tie. Its ID settles the rest.
const tieBytes = 128

// Build adds a [plan.Rank].
func Build(w operator.Wiring, op *plan.Rank) operator.Outputs {
	w.Stored = &layout.Step{
		Name: w.Name, Kind: "rank", Keys: expr.Texts(op.Key), Feed: w.Feed,
		Settings: []string{fmt.Sprintf("%d after %d by [%s]", op.Limit, op.Offset, op.Criteria())},
		Lists:    []layout.List{operator.StoredColumns("column", op.Columns)},
	}
	values := op.Columns.Exprs()
	for _, order := range op.Order {
		values = append(values, order.By)
	}
	input := operator.WithKeys(w, 0, "input", operator.Keying{Key: op.Key, Values: values})
	keyed := operator.ByKey(input)
	out := stream.Process(keyed, w.Name, func(s *stream.Setup) stream.Func[operator.Keyed, row.Row] {
		t := &task{
			op: op, packer: operator.NewPacker(w.Stored.In(s), "column"), debts: operator.NewDebts[row.Row](s, w, keyed, "debts"),
			ranking:   newRanking(s, op.Offset+op.Limit, w.Inputs[0].Properties().Changes),
			shortlist: stream.Value[shortlist](s, "shortlist"),
		}
		if op.Numbered || op.Offset > 0 {
			t.places = newPlaces(s, t, keyed)
		}
		return t.apply
	}, w.Stored.Option())
	return operator.Outputs{Main: out, Bad: operator.BadOf(input)}
}

type task struct {
	op     *plan.Rank
	packer *operator.Packer
	debts  *operator.Debts
	// A key's rows are in one of these two.
	ranking   *ranking
	shortlist *stream.ValueState[shortlist]
	// places is set where a row's place matters, and not just whether it is among the first.
	places  *places
	scratch []byte
	emitted []row.Value
}

func (t *task) apply(ctx *context, r operator.Keyed) error {
	order, ranked := t.orderOf(r.Values)
	if !ranked {
		return nil
	}
	if rows, ok := t.shortlisted(); ok {
		t.admit(ctx, r, order, rows)
	} else {
		t.rank(ctx, r, string(order))
	}
	return nil
}

// rank makes a change to the current key's ranking.
func (t *task) rank(ctx *context, r operator.Keyed, order string) {
	if t.ranking.ignores(order) {
		return
	}
	e := entry{Row: t.packer.Pack(r.Values), Time: operator.TimeOf(ctx)}
	order = withTies(order, r.Values[:t.packer.Width()], e.Row)
	if t.places != nil && t.ranking.touchesTop(order) {
		t.places.watch(r.Key)
	}
	var out, in *entry
	if r.Change.Removes() {
		var found bool
		out, in, found = t.ranking.remove(order)
		if !found {
			t.debts.Owe(operator.IDOf(order))
		}
	} else if !t.debts.Cancels(operator.IDOf(order)) {
		out, in = t.ranking.add(order, e)
	}
	if t.places != nil {
		t.places.relieve(ctx, r.Key)
		return
	}
	t.emit(ctx, out, either(in != nil, row.UpdateBefore, row.Delete), 0)
	t.emit(ctx, in, either(out != nil, row.UpdateAfter, row.Insert), 0)
}

// orderOf returns bytes that sort as the criteria do, which follow the row's columns. They are part of the stored format.
func (t *task) orderOf(values []row.Value) (order []byte, ranked bool) {
	t.scratch = t.scratch[:0]
	for i, criterion := range t.op.Order {
		switch v := values[t.packer.Width()+i]; {
		case !v.IsNull():
			t.scratch = v.AppendOrdered(append(t.scratch, 1), criterion.Descending)
		case criterion.SkipNulls:
			return nil, false
		case criterion.NullsFirst:
			t.scratch = append(t.scratch, 0)
		default:
			t.scratch = append(t.scratch, 2)
		}
	}
	return t.scratch, true
}

func withTies(order string, columns []row.Value, stored row.Packed) string {
	var ties []byte
	for _, v := range columns {
		if len(ties) < tieBytes {
			ties = append(v.AppendJSON(ties), 0)
		}
	}
	id := operator.IDOf(stored.Bytes())
	return order + string(ties[:min(len(ties), tieBytes)]) + string(id[:])
}

// emit does nothing for a nil entry.
func (t *task) emit(ctx *context, e *entry, change row.Change, place int) {
	if e == nil {
		return
	}
	t.emitted = t.packer.Append(t.emitted[:0], e.Row)
	if t.op.Numbered {
		t.emitted = append(t.emitted, row.OfInt(int64(place)))
	}
	ctx.EmitAt(row.Row{Values: t.emitted, Change: change}, eventtime.ToTime(e.Time))
	clear(t.emitted)
}
