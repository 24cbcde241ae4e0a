package planner

import (
	"time"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

// A retiming has rows travel at another event time.
type retiming struct {
	time       *expr.Expr
	shift, lag time.Duration
}

// The rows of a window travel this much after its time, at its last nanosecond.
const afterWindowTime = time.Millisecond - 1

func isTimestamp(t types.Type) bool { return t.Kind == types.Timestamp || t.Kind == types.Instant }

// byEventTime returns r with a time attribute as the time that its rows travel at.
func (p *planner) byEventTime(at origin, r *relation, column *expr.Expr) *relation {
	own := r.roleOf(column)
	switch {
	case own.kind == processingTime:
		at.Fail("%v is a processing time, which is not supported here; give the table a WATERMARK", column)
	case own.kind != eventTime && p.settings.batch && isTimestamp(column.Type):
		// When the input ends, earlier steps pass their results on under a watermark that may be far ahead of these.
		own.loose, own.window, own.lag = true, nil, longestSpan
	case own.kind != eventTime:
		at.Fail("%s is not a time attribute; it must be a table's WATERMARK column or a window_time, "+
			"as it is, and not after a regular join or an aggregate", nameOf(column))
	case !own.loose:
		return r
	case own.window != nil:
		return retimed(at, r, &retiming{time: column, shift: afterWindowTime, lag: own.lag}, own.window)
	}
	roles := map[int]role{column.Index: {kind: eventTime}}
	return newRelation(at, &retiming{time: column, lag: own.lag}, r.columns, roles, r)
}

// atWindowEnd has rows travel at the last instant of the window with that end.
func (p *planner) atWindowEnd(at origin, r *relation, end *expr.Expr) *relation {
	own := r.roleOf(end)
	if own.window.byClock {
		at.Fail("in processing time, only a GROUP BY of windows is supported, whose aggregates and " +
			"filters do not read the window's columns; give the table a WATERMARK")
	}
	if !own.loose {
		return r
	}
	return retimed(at, r, &retiming{time: own.window.lastBefore(end), shift: afterWindowTime, lag: own.lag}, own.window)
}

func retimed(at origin, r *relation, op *retiming, w *window) *relation {
	roles := map[int]role{}
	for id, own := range r.roles {
		if own.window == w {
			roles[id] = role{kind: own.kind, window: w}
		}
	}
	return newRelation(at, op, r.columns, roles, r)
}

func (op *retiming) reads(idSet) []*expr.Expr { return []*expr.Expr{op.time} }

func (op *retiming) emit(s step) flow {
	in, passed := s.flow(0), s.passed(0)
	out := &plan.Retime{Time: in.lower(op.time), Shift: op.shift, Lag: op.lag, Columns: in.columns(kept(passed))}
	if op.lag == longestSpan && isAsRead(in.node) {
		out.Lag = 0 // In batch mode a source holds its watermark itself.
	}
	return flowOf(s.add("time", out, in), passed)
}
