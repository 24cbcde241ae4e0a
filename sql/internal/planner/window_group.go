package planner

import (
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
)

// aggregateWindows plans an aggregate whose keys have a window's start and that end.
func (p *planner) aggregateWindows(at origin, in *relation, op *aggregation, end *expr.Expr) *relation {
	w := in.roleOf(end).window
	bounds, others := partition(op.keys, func(key binding) bool { return in.roleOf(key.value).window == w })
	rows, lost, ok := withoutWindow(in, w)
	needsLost := slices.ContainsFunc(valuesOf(others), lost.anyIn) || slices.ContainsFunc(op.calls, func(c boundCall) bool {
		return lost.anyIn(c.call.Argument) || lost.anyIn(c.call.Filter)
	})
	isNative := ok && w.native() != nil && !needsLost
	if isNative && (w.kind != "SESSION" || hasKeys(others, w.partition)) {
		op.keys = others
		r, values := p.aggregateNatively(at, rows, op, w)
		r = extend(at, r, mapped(bounds, func(key binding) binding {
			return binding{key.column, values[in.roleOf(key.value).kind]}
		})...)
		for _, key := range bounds {
			r.roles[key.id] = w.closed(in.roleOf(key.value).kind)
		}
		return r
	}
	op.window, op.roles = &instants, map[int]role{}
	op.start, op.end = p.newColumn("", wallTime, "instant"), p.newColumn("", wallTime, "next instant")
	for _, key := range bounds {
		op.roles[key.id] = role{kind: in.roleOf(key.value).kind, window: w}
	}
	return op.over(at, p.atWindowEnd(at, in, end))
}

// aggregateNatively adds each row up once, however many windows it lies in. It also returns the window's columns.
func (p *planner) aggregateNatively(at origin, in *relation, op *aggregation, w *window) (
	*relation, map[roleKind]*expr.Expr,
) {
	op.window = w.native()
	op.start, op.end = p.newColumn("", wallTime, w.start.meaning), p.newColumn("", wallTime, w.end.meaning)
	end := op.end.ref()
	if w.kind == "SESSION" {
		end = sessionEnd(end)
	}
	bounds := map[roleKind]*expr.Expr{windowStart: op.start.ref(), windowEnd: end, w.lastRole(): w.lastBefore(end)}
	return op.over(at, in), bounds
}

// closed returns the role of one of the window's columns in a result that has waited for its end.
func (w *window) closed(kind roleKind) role {
	switch {
	case kind == processingTime:
		return role{kind: kind}
	case w.byClock:
		// No watermark says when all results of such a window are there.
		return role{}
	case w.kind == "SESSION":
		return role{kind: kind, window: w, loose: true, lag: time.Nanosecond}
	}
	return role{kind: kind, window: w}
}

// withoutWindow looks through projections and filters for the use of a window function, and takes that out.
// It returns the columns that are lost thereby, and fails if a filter needs one.
func withoutWindow(r *relation, w *window) (_ *relation, lost idSet, ok bool) {
	if op, isWindowing := r.op.(*windowing); isWindowing {
		return op.byTime, idSet{w.start.id: true, w.end.id: true, w.last.id: true}, op.window == w
	}
	if len(r.inputs) != 1 {
		return nil, nil, false
	}
	in, lost, ok := withoutWindow(r.input(), w)
	if !ok {
		return nil, nil, false
	}
	switch op := r.op.(type) {
	case *selection:
		return selected(r.origin, in, op.conditions), lost, !slices.ContainsFunc(op.conditions, lost.anyIn)
	case *expansion:
		return op.over(r.origin, in), lost, !lost.anyIn(op.array)
	case *projection:
		gone, left := partition(op.bindings, func(b binding) bool { return lost.anyIn(b.value) })
		return project(r.origin, in, left), idsIn(refs(columnsOf(gone))...), true
	}
	return nil, nil, false
}

// hasKeys reports whether the keys mean just what the wanted expressions do.
func hasKeys(keys []binding, wanted []*expr.Expr) bool {
	spell := func(exprs []*expr.Expr) []string {
		return slices.Compact(slices.Sorted(slices.Values(expr.Texts(exprs))))
	}
	return slices.Equal(spell(valuesOf(keys)), spell(wanted))
}

// A groupWindow is the older way to write a window, as a call among the keys of a GROUP BY.
type groupWindow struct {
	*window
	// arguments spells those of the call, and keys has the indexes of the window's start, end and time.
	arguments []string
	keys      set
}

func (g *group) addWindow(e *syntax.Expr) set {
	switch {
	case g.window != nil:
		e.Fail("a GROUP BY has only one window")
	case e.Name == "CUMULATE" || len(e.Args) == 0:
		e.Fail("write this window in FROM, as in TABLE(%s(TABLE t, DESCRIPTOR(ts), ...))", e.Name)
	}
	w := g.rows.newWindow(e, g.rows.value(e.Args[0]), e.Args[1:])
	g.window = &groupWindow{window: w, arguments: expr.Texts(mapped(e.Args, g.rows.bind))}
	for _, c := range []*column{w.start, w.end, w.last} {
		g.window.keys = append(g.window.keys, g.addKey(nil, c.ref()))
	}
	return g.window.keys
}

func (w *groupWindow) over(p *planner, g *group, in *relation) *relation {
	for i, key := range g.keys {
		if !slices.Contains(w.keys, i) {
			w.partition = append(w.partition, key.value)
		}
	}
	return p.windowed(g.at, in, w.window)
}

var groupWindowBounds = map[string]int{"START": 0, "END": 1, "ROWTIME": 2, "PROCTIME": 2}

// boundOfGroupWindow returns START, END, ROWTIME or PROCTIME if e is a call such as TUMBLE_START.
func boundOfGroupWindow(e *syntax.Expr) string {
	kind, bound, _ := strings.Cut(e.Name, "_")
	if _, known := groupWindowBounds[bound]; known && e.Kind == syntax.Call && windowKinds[kind] {
		return bound
	}
	return ""
}

func (g *group) windowBound(e *syntax.Expr) *expr.Expr {
	kind, bound, _ := strings.Cut(e.Name, "_")
	arguments := expr.Texts(mapped(e.Args, g.rows.bind))
	if g.window == nil || g.window.kind != kind || !slices.Equal(arguments, g.window.arguments) {
		e.Fail("%s needs a %s with the same arguments in the GROUP BY", e.Name, kind)
	}
	return g.keys[g.window.keys[groupWindowBounds[bound]]].ref()
}
