package planner

import (
	"slices"
	"time"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

type boundCall struct {
	*column
	call plan.AggregateCall
}

// An aggregation gives a row for each key that has any.
type aggregation struct {
	keys  []binding
	calls []boundCall
	ttl   time.Duration
	// distinct says that it can never have calls.
	distinct bool

	// window is nil unless results wait for the watermark. The start and the end are of that window.
	window     *plan.Window
	start, end *column
	roles      map[int]role
}

func (op *aggregation) over(at origin, in *relation) *relation {
	columns := columnsOf(op.keys)
	if op.window != nil {
		columns = append(columns, op.start, op.end)
	}
	for _, c := range op.calls {
		columns = append(columns, c.column)
	}
	return newRelation(at, op, columns, op.roles, in)
}

func (op *aggregation) withKeys(keys []binding) *aggregation {
	more := *op
	more.keys = slices.Concat(op.keys, keys)
	return &more
}

// aggregate goes by windows if the keys have the start and the end of one. The result has at least op's columns.
func (p *planner) aggregate(at origin, in *relation, op *aggregation) *relation {
	if end := in.windowAmong(valuesOf(op.keys)); end != nil {
		return p.aggregateWindows(at, in, op, end)
	}
	return op.over(at, in)
}

// distinct has each row of r once.
func (p *planner) distinct(at origin, r *relation, ttl time.Duration) *relation {
	return project(at, p.aggregate(at, r, &aggregation{keys: kept(r.columns), ttl: ttl, distinct: true}), kept(r.columns))
}

func (op *aggregation) reads(wanted idSet) []*expr.Expr {
	all := valuesOf(op.keys)
	for _, c := range op.calls {
		if wanted[c.id] {
			all = append(all, c.call.Argument, c.call.Filter)
		}
	}
	return all
}

func (op *aggregation) emit(s step) flow {
	in := s.flow(0)
	keys, columns := in.columns(op.keys), columnsOf(op.keys)
	if op.distinct && op.window == nil && !in.node.Changes {
		return flowOf(s.add("distinct", &plan.Dedupe{Key: keys.Exprs(), TTL: op.ttl, Columns: keys}, in), columns)
	}
	if op.window != nil && op.window.ByClock && in.node.Changes {
		s.Fail("a window in processing time is not supported over rows that can be updated or deleted")
	}
	if op.window != nil && op.window.Kind == plan.Session && in.node.Changes {
		s.Fail("SESSION is not supported over rows that can be updated or deleted")
	}
	out, kind := &plan.Aggregate{Key: keys.Exprs(), Window: op.window}, "aggregate"
	if op.window == nil {
		out.TTL = op.ttl
	} else {
		columns, kind = append(columns, op.start, op.end), "window"
	}
	var ordered []*expr.Expr
	for _, c := range op.calls {
		if !s.wanted[c.id] {
			continue
		}
		call := c.call
		call.Argument, call.Filter = in.lower(call.Argument), in.lower(call.Filter)
		out.Calls, columns = append(out.Calls, call), append(columns, c.column)
		if call.Function.GoesByOrder() {
			ordered = append(ordered, call.Argument)
		}
	}
	switch {
	case ordered == nil:
	case in.node.Changes:
		// A removal must find the place of its addition, so values have to stand in for the order of arrival.
		out.Tie = arrayOf(ordered)
	default:
		out.Tie = arrival()
	}
	out.Columns = rowOf(out.Group(), columns).columns(kept(columns))
	return flowOf(s.add(kind, out, in), columns)
}
