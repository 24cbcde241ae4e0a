package planner

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
)

// aggregateWindows plans an aggregate whose keys have a window's start and that end.
func (p *planner) aggregateWindows(at origin, in *relation, op *aggregation, end *expr.Expr) *relation {
	w := in.roleOf(end).window
	bounds, others := partition(op.keys, func(key binding) bool { return in.roleOf(key.value).window == w })
	direct := *op
	direct.keys, direct.window = others, w.native()
	direct.start, direct.end, direct.roles = w.start, w.end, w.roles(false)
	rows, lost, ok := withoutWindow(in, w)
	needsLost := slices.ContainsFunc(direct.reads(idsIn(refs(mapped(op.calls, func(c boundCall) *column { return c.column }))...)), lost.anyIn)
	if ok && direct.window != nil && !needsLost && (w.kind != "SESSION" || hasKeys(others, w.partition)) {
		// Each row is then added up once, however many windows it lies in.
		values := map[roleKind]*expr.Expr{windowStart: w.start.ref(), windowEnd: w.end.ref(), eventTime: w.last.ref()}
		r := extend(at, direct.over(at, rows), binding{w.last, w.lastBefore(w.end.ref())})
		r.roles[w.last.id] = direct.roles[w.last.id]
		_, added := partition(bounds, func(key binding) bool { return r.has[key.id] != nil })
		return extend(at, r, mapped(added, func(key binding) binding {
			return binding{key.column, values[in.roleOf(key.value).kind]}
		})...)
	}
	op.window, op.roles = &instants, map[int]role{}
	op.start, op.end = p.newColumn("", wallTime, "instant"), p.newColumn("", wallTime, "next instant")
	for _, key := range bounds {
		op.roles[key.id] = role{kind: in.roleOf(key.value).kind, window: w}
	}
	return op.over(at, p.atWindowEnd(at, in, end))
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

// boundOfGroupWindow returns START, END, ROWTIME or PROCTIME if e is a call such as TUMBLE_START.
func boundOfGroupWindow(e *syntax.Expr) string {
	kind, bound, _ := strings.Cut(e.Name, "_")
	if e.Kind == syntax.Call && windowKinds[kind] && slices.Contains([]string{"START", "END", "ROWTIME", "PROCTIME"}, bound) {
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
	place := map[string]int{"START": 0, "END": 1, "ROWTIME": 2, "PROCTIME": 2}[bound]
	return g.keys[g.window.keys[place]].ref()
}
