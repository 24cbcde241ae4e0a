package planner

import (
	"fmt"
	"math"
	"slices"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// A framing gives each row aggregates over its frame.
type framing struct {
	sequence
	extent
	// calls only collects the aggregates.
	calls *group
}

// overTime binds a call with OVER, other than ROW_NUMBER.
func (b binder) overTime(e *syntax.Expr, w *syntax.Window) *expr.Expr {
	_, isAggregate := aggregateFunctions[e.Name]
	if !isAggregate && !slices.Contains(rankFunctions, e.Name) {
		b.checkExists(e)
		e.Fail("%s takes no OVER", e.Name)
	}
	at, before := b.at(e.Pos), b.stage
	b.stage, b.clause = nil, "a call with OVER"
	q := sequence{what: "OVER", key: mapped(w.PartitionBy, b.value), order: b.order(w.OrderBy, nil), ttl: b.settings.ttl}
	switch {
	case e.Is("LAG", "LEAD"):
		return b.lag(e, w, before, q)
	case !isAggregate:
		return b.place(e, before, q)
	}
	op := &framing{sequence: q, extent: b.extent(w.Frame), calls: b.wholeGroup(at, nil)}
	if op.hasRange() {
		op.ttl = 0
	}
	for _, other := range before.framings {
		if other.extent == op.extent && other.equals(&q) {
			return b.aggregate(e, other.add)
		}
	}
	before.framings = append(before.framings, op)
	before.then(func(in *relation) *relation { return b.framed(at, in, op) })
	return b.aggregate(e, op.add)
}

func (p *planner) framed(at origin, in *relation, op *framing) *relation {
	endsAtCurrent := op.to == 0 && op.from <= 0
	followsRows := endsAtCurrent && (op.byRows || len(op.order) == 1)
	switch {
	case op.hasRange() && !followsRows:
		at.Fail("a RANGE with a distance is supported only up to the CURRENT ROW, and in order of a time attribute alone")
	case !op.hasRange() && (!followsRows || !op.goesForward(in)):
		return p.partitioned(at, in, op.sequence, mapped(op.calls.calls, func(c boundCall) partitionCall {
			return p.inPartition(at.Pos, c, op.extent)
		})...)
	}
	in = p.inSequence(at, in, &op.sequence)
	added := mapped(op.calls.calls, func(c boundCall) *column { return c.column })
	return newRelation(at, op, slices.Concat(in.columns, added), in.roles, in)
}

// add returns the result of a call, which it adds if it is new.
func (op *framing) add(call plan.AggregateCall) *expr.Expr {
	id := op.calls.add(call).Index
	c := op.calls.calls[slices.IndexFunc(op.calls.calls, func(c boundCall) bool { return c.id == id })]
	c.meaning = shortened(c.call.String() + " " + op.spell(op.String()))
	return c.ref()
}

// spell tells the results of one window from those of another.
func (q *sequence) spell(frame string) string {
	return fmt.Sprintf("over (%s of %q by %s)", frame, expr.Texts(q.key), (&plan.Rank{Order: q.order}).Criteria())
}

// unbounded is the distance of a frame's end that has no bound.
const unbounded = math.MaxInt64

func (b binder) extent(f *syntax.Frame) extent {
	if f == nil {
		return extent{from: -unbounded}
	}
	x := extent{f.Rows, b.distance(f.From, f.Rows), b.distance(f.To, f.Rows)}
	if x.from > x.to {
		f.Fail("this frame ends before it starts")
	}
	return x
}

// distance counts rows or nanoseconds.
func (b binder) distance(bound syntax.Bound, byRows bool) int64 {
	var length int64
	switch {
	case bound.Distance == nil && (bound.Preceding || bound.Following):
		length = unbounded
	case bound.Distance == nil:
	case byRows:
		length = b.rowCount(bound.Distance)
	default:
		length = int64(b.span(bound.Distance))
	}
	if length < 0 {
		bound.Distance.Fail("a frame cannot reach back by less than nothing")
	}
	if bound.Preceding {
		return -length
	}
	return length
}

// hasRange reports whether an end of the frame lies some time away.
func (x extent) hasRange() bool {
	isTime := func(distance int64) bool { return distance != 0 && distance != unbounded && distance != -unbounded }
	return !x.byRows && (isTime(x.from) || isTime(x.to))
}

// frame returns the plan's frame, which ends at the current row.
func (x extent) frame() plan.Frame {
	if x.from == -unbounded {
		return plan.Frame{ByRows: x.byRows, Unbounded: true}
	}
	return plan.Frame{ByRows: x.byRows, Preceding: -x.from}
}

func (x extent) String() string {
	if x.to == 0 {
		return x.frame().String()
	}
	return fmt.Sprintf("%v, and up to %d ahead", x.frame(), x.to)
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
	out := &plan.Over{Sequence: op.lowered(s, in, columns), Frame: op.frame()}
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

// emitUnlimited numbers all rows, which in order of time is to count them.
func (op *ranking) emitUnlimited(s step) flow {
	q := sequence{what: "ROW_NUMBER without a limit", key: op.key, order: op.order, ttl: op.ttl}
	inOrder := q.goesForward(s.input()) && !q.checked(s.origin, s.input()).loose
	if !inOrder || op.windowed || s.pending(0).node.Changes {
		all := *op
		all.limit = everyRow
		return all.emit(s)
	}
	count := boundCall{op.place, plan.AggregateCall{Function: plan.Count, Type: bigint}}
	counting := framing{q, extent{byRows: true, from: -unbounded}, &group{calls: []boundCall{count}}}
	return counting.emit(s)
}
