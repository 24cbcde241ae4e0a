package planner

import (
	"slices"
	"time"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

// A sequence is the rows of each key in order of time.
type sequence struct {
	// what names its use in messages.
	what string
	key  []*expr.Expr
	// order starts with the time.
	order []plan.Order
	ttl   time.Duration
}

// goesForward reports whether the order starts with a time attribute, ascending.
func (q *sequence) goesForward(in *relation) bool {
	if len(q.order) == 0 || q.order[0].Descending {
		return false
	}
	kind := in.roleOf(q.order[0].By).kind
	return kind == eventTime || kind == processingTime
}

// checked returns the role of the time that the order starts with.
func (q *sequence) checked(at origin, in *relation) role {
	if len(q.order) == 0 {
		at.Fail("%s needs an ORDER BY on a time attribute", q.what)
	}
	first := q.order[0]
	own := in.roleOf(first.By)
	switch {
	case own.kind != eventTime && own.kind != processingTime:
		at.Fail("%s is supported only in order of a time attribute, and %s is none; it must be a table's WATERMARK or "+
			"PROCTIME() column or a window_time, as it is, and not after a regular join or an aggregate",
			q.what, nameOf(first.By))
	case first.Descending:
		at.Fail("%s in descending order of time is not supported, since a stream has no last row", q.what)
	}
	return own
}

// inSequence returns in with its rows travelling at the sequence's time.
func (p *planner) inSequence(at origin, in *relation, q *sequence) *relation {
	if q.checked(at, in).kind == processingTime {
		return in
	}
	return p.byEventTime(at, in, q.order[0].By)
}

func (q *sequence) equals(other *sequence) bool {
	sameOrder := func(a, b plan.Order) bool { return a.String() == b.String() && same(a.By, b.By) }
	return slices.EqualFunc(q.key, other.key, same) && slices.EqualFunc(q.order, other.order, sameOrder)
}

// reads leaves out the time, which travels beside the columns.
func (q *sequence) reads(idSet) []*expr.Expr {
	return slices.Concat(q.key, mapped(q.order[1:], func(o plan.Order) *expr.Expr { return o.By }))
}

// lowered returns the plan's sequence, which stores those columns of the step's input.
func (q *sequence) lowered(s step, in flow, columns []*column) plan.Sequence {
	if in.node.Changes {
		s.Fail("%s is not supported over rows that can be updated or deleted", q.what)
	}
	out := plan.Sequence{Key: mapped(q.key, in.lower), TTL: q.ttl, Columns: in.columns(kept(columns))}
	out.ByArrival = s.input().roleOf(q.order[0].By).kind == processingTime
	if out.ByArrival {
		return out
	}
	for _, order := range q.order[1:] {
		order.By = in.lower(order.By)
		out.Then = append(out.Then, order)
	}
	return out
}

// A sorting passes on all rows in order of time.
type sorting struct{ sequence }

// sort plans the ORDER BY of a whole query, where that has no LIMIT.
func (p *planner) sort(at origin, in *relation, order []plan.Order) *relation {
	op := &sorting{sequence{what: "ORDER BY without LIMIT", order: order}}
	if !op.goesForward(in) {
		at.Fail("ORDER BY without LIMIT is supported only in ascending order of a time attribute; " +
			"add a LIMIT or, for tables that end, SET 'execution.runtime-mode' = 'batch'")
	}
	in = p.inSequence(at, in, &op.sequence)
	return newRelation(at, op, in.columns, in.roles, in)
}

func (op *sorting) emit(s step) flow {
	in, passed := s.flow(0), s.passed(0)
	return flowOf(s.add("sort", &plan.Sort{Sequence: op.lowered(s, in, passed)}, in), passed)
}
