package planner

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// A framing gives each row aggregates over its frame.
type framing struct {
	sequence
	frame plan.Frame
	// calls only collects the aggregates.
	calls *group
}

// overTime binds a call with OVER, other than ROW_NUMBER.
func (b binder) overTime(e *syntax.Expr, w *syntax.Window) *expr.Expr {
	if _, known := aggregateFunctions[e.Name]; !known && e.Name != "LAG" {
		if !slices.Contains(rankFunctions, e.Name) {
			b.checkExists(e)
		}
		e.Fail("%s with OVER is not supported; the aggregate functions, LAG and ROW_NUMBER are", e.Name)
	}
	at, before := b.at(e.Pos), b.stage
	b.stage, b.clause = nil, "a call with OVER"
	q := sequence{what: "OVER", key: mapped(w.PartitionBy, b.value), order: b.order(w.OrderBy, nil), ttl: b.settings.ttl}
	if e.Name == "LAG" {
		return b.lag(e, w, before, q)
	}
	op := &framing{sequence: q, frame: b.frame(w.Frame), calls: b.wholeGroup(at, nil)}
	if len(q.order) > 1 && !op.frame.ByRows {
		w.OrderBy[1].By.Fail("a RANGE, which is the default frame, is ordered by its time alone; use ROWS")
	}
	if !op.frame.ByRows && !op.frame.Unbounded {
		op.ttl = 0
	}
	for _, other := range before.framings {
		if other.frame == op.frame && other.equals(&q) {
			return b.aggregate(e, other.add)
		}
	}
	before.framings = append(before.framings, op)
	before.then(func(in *relation) *relation {
		in = b.inSequence(at, in, &op.sequence)
		added := mapped(op.calls.calls, func(c boundCall) *column { return c.column })
		return newRelation(at, op, slices.Concat(in.columns, added), in.roles, in)
	})
	return b.aggregate(e, op.add)
}

// add returns the result of a call, which it adds if it is new.
func (op *framing) add(call plan.AggregateCall) *expr.Expr {
	id := op.calls.add(call).Index
	c := op.calls.calls[slices.IndexFunc(op.calls.calls, func(c boundCall) bool { return c.id == id })]
	c.meaning = shortened(c.call.String() + " " + op.spell(op.frame.String()))
	return c.ref()
}

// spell tells the results of one window from those of another.
func (q *sequence) spell(frame string) string {
	return fmt.Sprintf("over (%s of %q by %s)", frame, expr.Texts(q.key), (&plan.Rank{Order: q.order}).Criteria())
}

func (b binder) frame(f *syntax.Frame) plan.Frame {
	if f == nil {
		return plan.Frame{Unbounded: true}
	}
	if f.From.Following || f.To.Following || f.To.Preceding {
		f.Fail("a frame that ends before or after the CURRENT ROW is not supported")
	}
	frame, distance := plan.Frame{ByRows: f.Rows}, f.From.Distance
	switch {
	case distance == nil:
		frame.Unbounded = f.From.Preceding
	case f.Rows:
		frame.Preceding = b.rowCount(distance)
	default:
		frame.Preceding = int64(b.span(distance))
	}
	if frame.Preceding < 0 {
		distance.Fail("a frame cannot reach back by less than nothing")
	}
	return frame
}

// rowCount returns a constant number of rows.
func (b binder) rowCount(e *syntax.Expr) int64 {
	v, isConstant := constant(b.value(e))
	if !isConstant || v.Kind() != row.Int || v.Int() < 0 {
		e.Fail("this counts rows, so it must be a constant whole number that is not negative")
	}
	return v.Int()
}

func (op *framing) wantedCalls(wanted idSet) []boundCall {
	calls, _ := partition(op.calls.calls, func(c boundCall) bool { return wanted[c.id] })
	return calls
}

func (op *framing) reads(wanted idSet) []*expr.Expr {
	all := op.sequence.reads(wanted)
	for _, c := range op.wantedCalls(wanted) {
		all = append(all, c.call.Argument, c.call.Filter)
	}
	return all
}

func (op *framing) emit(s step) flow {
	in, columns := s.flow(0), s.passed(0)
	out := &plan.Over{Sequence: op.lowered(s, in, columns), Frame: op.frame}
	for _, c := range op.wantedCalls(s.wanted) {
		call := c.call
		call.Argument, call.Filter = in.lower(call.Argument), in.lower(call.Filter)
		out.Calls, columns = append(out.Calls, call), append(columns, c.column)
	}
	if out.Calls == nil {
		return in
	}
	return flowOf(s.add("over", out, in), columns)
}

// emitUnlimited numbers all rows, which is to count them.
func (op *ranking) emitUnlimited(s step) flow {
	q := sequence{what: "ROW_NUMBER without a limit, such as WHERE place <= 10,", key: op.key, order: op.order, ttl: op.ttl}
	if q.checked(s.origin, s.input()).loose || op.windowed {
		s.Fail("%s is not supported after a window function or an interval join", q.what)
	}
	count := boundCall{op.place, plan.AggregateCall{Function: plan.Count, Type: bigint}}
	counting := framing{q, plan.Frame{ByRows: true, Unbounded: true}, &group{calls: []boundCall{count}}}
	return counting.emit(s)
}
