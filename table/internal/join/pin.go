package join

import (
	"encoding/hex"
	"slices"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// BuildPin adds a [plan.Pin].
func BuildPin(w operator.Wiring, op *plan.Pin) operator.Outputs {
	w.Stored = &layout.Step{Name: w.Name, Kind: "pin", Feed: w.Feed, Lists: []layout.List{
		operator.StoredColumns("column", op.Columns), operator.StoredColumns("fetched column", op.Fetched),
	}}
	columns := operator.NewProjection(slices.Concat(op.Columns, op.Fetched))
	input := operator.PerRow(w, 0, w.Name+".input", func(s *stream.Setup) operator.RowFunc[operator.Keyed] {
		identity := operator.NewPacker(w.Stored.In(s), "column")
		return func(ctx *stream.Context[operator.Keyed], frame *expr.Frame, r row.Row) error {
			values, err := columns.Of(frame)
			if err == nil {
				id := operator.IDOf(identity.Pack(values).Bytes())
				ctx.Emit(operator.Keyed{Key: row.KeyOf(row.OfString(hex.EncodeToString(id[:]))), Row: r.With(values)})
			}
			return err
		}
	})
	keyed, width := operator.ByKey(input), len(op.Columns)
	out := stream.Process(keyed, w.Name, func(s *stream.Setup) stream.Func[operator.Keyed, row.Row] {
		fetched, packer := stream.MapOf[operator.ID, counted](s, "fetched"), operator.NewPacker(w.Stored.In(s), "fetched column")
		debts := operator.NewDebts[row.Row](s, w, keyed, "debts")
		return func(ctx *context, r operator.Keyed) error {
			if r.Change.Removes() {
				if stored, found := takeOne(fetched); found {
					ctx.Emit(r.With(packer.Append(r.Values[:width:width], stored)))
				} else {
					debts.Owe(operator.ID{})
				}
			} else if !debts.Cancels(operator.ID{}) {
				stored := packer.Pack(r.Values[width:])
				fetched.Update(operator.IDOf(stored.Bytes()), func(held *counted) { *held = counted{stored, held.Count + 1} })
				ctx.Emit(r.Row)
			}
			return nil
		}
	}, w.Stored.Option())
	return operator.Outputs{Main: out, Bad: operator.BadOf(input)}
}

func takeOne(rows *stream.MapState[operator.ID, counted]) (row.Packed, bool) {
	for id, held := range rows.All() {
		if held.Count > 1 {
			rows.Set(id, counted{held.Row, held.Count - 1})
		} else {
			rows.Delete(id)
		}
		return held.Row, true
	}
	return row.Packed{}, false
}
