package planner

import (
	"maps"
	"slices"
	"time"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

func readsWatermark(e *syntax.Expr) bool { return e.Is("CURRENT_WATERMARK") }

// A watermarking adds the watermark as a column.
type watermarking struct{ *column }

func (b binder) currentWatermark(e *syntax.Expr) *expr.Expr {
	if len(e.Args) != 1 || b.stage == nil {
		e.Fail("CURRENT_WATERMARK takes a table's WATERMARK column, and stands in a SELECT or a WHERE")
	}
	at, timed := b.at(e.Pos), b.bind(e.Args[0])
	op := watermarking{b.newColumn("", timed.Type.Nullable(), spelled(e.Name, timed, timed).Text)}
	b.stage.then(func(in *relation) *relation {
		in = b.byEventTime(at, in, timed)
		return newRelation(at, op, slices.Concat(in.columns, []*column{op.column}), in.roles, in)
	})
	return op.ref()
}

func (watermarking) reads(idSet) []*expr.Expr { return nil }

func (op watermarking) emit(s step) flow {
	in := s.flow(0)
	if !isAsRead(in.node) {
		s.Fail("CURRENT_WATERMARK is supported only over a table's own rows, where those are only added")
	}
	out, watermark := s.stamped(in, plan.Watermark)
	out.values[op.id] = helper(op.meaning, op.Type, expr.Strict(func(v []row.Value) (row.Value, error) {
		t := v[0].Time().Truncate(time.Millisecond)
		if op.Type.Kind == types.Instant {
			return row.OfInstant(t), nil
		}
		return row.OfTimestamp(t), nil
	}), watermark)
	return out
}

// stamped returns a flow of its own with the same columns, and a fact about its rows, which must be as they were read.
func (s step) stamped(in flow, fact plan.Fact) (flow, *expr.Expr) {
	n := s.add(string(fact), &plan.Stamp{Fact: fact, Columns: plan.AllOf(in.node.Schema)}, in)
	return flow{node: n, values: maps.Clone(in.values)}, expr.Column(n.Schema, len(n.Schema)-1).Spelled(string(fact))
}

// asSum returns TIMESTAMPADD(SECOND, -5, ts) as ts + -5 * INTERVAL '1' SECOND, and anything else as it is.
func asSum(e *syntax.Expr) *syntax.Expr {
	if !e.Is("TIMESTAMPADD") || len(e.Args) != 3 {
		return e
	}
	unit := &syntax.Expr{Pos: e.Pos, Kind: syntax.Interval, Text: "1", Name: e.Args[0].Name}
	return syntax.NewCall(e.Pos, "+", e.Args[2], syntax.NewCall(e.Pos, "*", e.Args[1], unit))
}
