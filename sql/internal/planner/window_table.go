package planner

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

var windowParameters = map[string][]string{
	"TUMBLE":   {"DATA", "TIMECOL", "SIZE", "OFFSET"},
	"HOP":      {"DATA", "TIMECOL", "SLIDE", "SIZE", "OFFSET"},
	"CUMULATE": {"DATA", "TIMECOL", "STEP", "SIZE", "OFFSET"},
	"SESSION":  {"DATA", "TIMECOL", "GAP"},
}

// inOrder returns the arguments of a window function, with each named one in its place.
func inOrder(e *syntax.Expr) []*syntax.Expr {
	parameters, args := windowParameters[e.Name], make([]*syntax.Expr, len(e.Args))
	for place, arg := range e.Args {
		if arg.Label != "" {
			place = slices.Index(parameters, arg.Label)
		}
		if place < 0 || place >= len(args) || args[place] != nil {
			arg.Fail("%s takes the arguments %s, each once", e.Name, strings.Join(parameters, ", "))
		}
		args[place] = arg
	}
	return args
}

// windowTable plans TUMBLE, HOP, CUMULATE or SESSION in a FROM.
func (p *planner) windowTable(at origin, e *syntax.Expr, outer *scope) *relation {
	args := inOrder(e)
	hasTable := len(args) > 2 && (args[0].Kind == syntax.TableArgument || args[0].Kind == syntax.Scalar)
	if !hasTable || !args[1].Is("DESCRIPTOR") || len(args[1].Args) != 1 {
		e.Fail("%s takes a table, its time and intervals, as in TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' HOUR)", e.Name)
	}
	in := p.query(args[0].Query, outer)
	b := binder{planner: p, scope: &scope{fields: fieldsOf("", in.columns)}, clause: "the arguments of " + e.Name}
	w := b.newWindow(e, b.value(args[1].Args[0]), args[2:])
	if args[0].Kind == syntax.TableArgument {
		w.partition = mapped(args[0].Args, b.value)
	}
	if len(w.partition) > 0 && w.kind != "SESSION" {
		args[0].Fail("only SESSION takes a table with PARTITION BY")
	}
	return p.windowed(at, in, w)
}

// A windowing has each row once for each window that it lies in.
type windowing struct {
	*window
	// byTime is the input with the window's time as that of its rows.
	byTime *relation
}

func (p *planner) windowed(at origin, in *relation, w *window) *relation {
	op := &windowing{w, in}
	w.byClock = in.roleOf(w.time).kind == processingTime
	if !w.byClock {
		op.byTime = p.byEventTime(origin{w.at, at.owner}, in, w.time)
	}
	roles := map[int]role{}
	maps.Copy(roles, op.byTime.roles)
	maps.DeleteFunc(roles, func(_ int, r role) bool { return r.window != nil })
	maps.Copy(roles, w.roles())
	if w.kind == "SESSION" {
		// Its rows wait for its end, so the watermark has long passed their own time.
		maps.DeleteFunc(roles, func(_ int, r role) bool { return r.window == nil && r.kind == eventTime })
	}
	return newRelation(at, op, slices.Concat(in.columns, []*column{w.start, w.end, w.last}), roles, op.byTime)
}

// roles returns those of the window's columns in rows that do not travel at its last instant.
func (w *window) roles() map[int]role {
	var lag time.Duration
	if w.kind == "SESSION" {
		lag = time.Nanosecond
	}
	return map[int]role{
		w.start.id: {kind: windowStart, window: w, loose: true, lag: lag},
		w.end.id:   {kind: windowEnd, window: w, loose: true, lag: lag},
		w.last.id:  {kind: w.lastRole(), window: w, loose: true, lag: lag},
	}
}

// lastRole returns the kind of time that window_time is.
func (w *window) lastRole() roleKind {
	if w.byClock {
		return processingTime
	}
	return eventTime
}

func (op *windowing) reads(idSet) []*expr.Expr {
	if op.kind == "SESSION" {
		return append([]*expr.Expr{op.time}, op.partition...)
	}
	return []*expr.Expr{op.time}
}

func (op *windowing) emit(s step) flow {
	if op.kind == "SESSION" {
		return op.emitSessions(s)
	}
	in, passed := s.flow(0), s.passed(0)
	n := s.add("windows", &plan.Unnest{Array: in.lower(op.bounds()), Columns: in.columns(kept(passed))}, in)
	out, bounds := flowOf(n, passed), expr.Column(n.Schema, len(passed))
	out.values[op.start.id], out.values[op.end.id] = expr.Field(bounds, "start"), expr.Field(bounds, "end")
	out.values[op.last.id] = op.lastBefore(out.values[op.end.id])
	return out
}

func (op *windowing) emitSessions(s step) flow {
	in, passed := s.flow(0), s.passed(0)
	q := sequence{what: "SESSION", key: op.partition, order: []plan.Order{{By: op.time}}}
	n := s.add("sessions", &plan.Sessions{Sequence: q.lowered(s, in, passed), Gap: op.size}, in)
	out := flowOf(n, passed)
	for i, bound := range []*column{op.start, op.end} {
		out.values[bound.id] = helper("ON_THE_WALL", wallTime, func(v []row.Value) (row.Value, error) {
			return row.OfTimestamp(op.onTheWall(v[0].Time())), nil
		}, expr.Column(n.Schema, len(passed)+i)).Spelled(bound.meaning)
	}
	out.values[op.last.id] = op.lastBefore(out.values[op.end.id])
	return out
}

// windowAmong returns the end of a window if that and its start are among the expressions, or else nil.
func (r *relation) windowAmong(exprs []*expr.Expr) *expr.Expr {
	for _, end := range exprs {
		found := r.roleOf(end)
		isItsStart := func(e *expr.Expr) bool {
			return r.roleOf(e).kind == windowStart && r.roleOf(e).window == found.window
		}
		if found.kind == windowEnd && slices.ContainsFunc(exprs, isItsStart) {
			return end
		}
	}
	return nil
}
