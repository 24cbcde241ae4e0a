package planner

import (
	"slices"
	"time"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// This file has what batch mode adds. The job is still a stream, whose watermark moves only when its input ends.

// heldToTheEnd is the time at which the rows of a result travel while they wait.
var heldToTheEnd = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

// A finishing passes on the rows that are left when the input ends, in an order if it has one.
// Rows that are only added, and need no order, do not wait.
type finishing struct{ order []plan.Order }

func finished(at origin, in *relation, order []plan.Order) *relation {
	return newRelation(at, &finishing{order}, in.columns, nil, in)
}

func (op *finishing) reads(idSet) []*expr.Expr {
	return mapped(op.order, func(o plan.Order) *expr.Expr { return o.By })
}

func (op *finishing) emit(s step) flow {
	in := s.flow(0)
	if !in.node.Changes && op.order == nil {
		return in
	}
	ordering := idsIn(op.reads(nil)...)
	columns, _ := partition(s.columns, func(c *column) bool { return s.wanted[c.id] || ordering[c.id] })
	end := expr.Literal(row.OfTimestamp(heldToTheEnd), wallTime).Spelled("the end of input")
	in = flowOf(s.add("end", &plan.Retime{Time: end, Columns: in.columns(kept(columns))}, in), columns)
	if in.node.Changes {
		in = s.netted(in, columns)
	}
	if op.order == nil {
		return in
	}
	sorted := plan.Sequence{Columns: in.columns(kept(s.passed(0)))}
	for _, order := range op.order {
		order.By = in.lower(order.By)
		sorted.Then = append(sorted.Then, order)
	}
	return flowOf(s.add("sort", &plan.Sort{Sequence: sorted}, in), s.passed(0))
}

// netted counts the changes to each row, which all travel at one time, and gives the row as often as it is left.
func (s step) netted(in flow, columns []*column) flow {
	count := plan.AggregateCall{Function: plan.Count, Type: bigint}
	counts := &plan.Aggregate{Key: in.columns(kept(columns)).Exprs(), Window: &instants, Calls: []plan.AggregateCall{count}}
	group := counts.Group()
	copies := plan.Column{Name: "copies", Expr: expr.Column(group, len(group)-1)}
	counts.Columns = slices.Concat(rowOf(group, columns).columns(kept(columns)), plan.Columns{copies})
	counted := flowOf(s.add("final", counts, in), columns)
	each := &plan.Unnest{
		Array: repeated(expr.Column(counted.node.Schema, len(columns))), Columns: counted.columns(kept(columns)),
	}
	return flowOf(s.add("copies", each, counted), columns)
}

// readWhole has a source hold its watermark until it ends, so that none of its rows is late.
func (s step) readWhole(source *plan.Source, table string) {
	if source.Connector.IsEndless() {
		s.Fail("the table %s never ends, so it cannot be read in batch mode; give it an end, "+
			"or SET 'execution.runtime-mode' = 'streaming'", table)
	}
	if source.Time != nil {
		source.Time.MaxDelay = nil
	}
}
