package planner

import (
	"slices"
	"time"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

// A group collects the keys of a GROUP BY, and the aggregates that the clauses after it call.
type group struct {
	// rows binds expressions over the rows that are grouped.
	rows  binder
	at    origin
	input *relation
	ttl   time.Duration

	// written has the syntax of each key, or nil, and keys its value in a row.
	written []*syntax.Expr
	keys    []binding
	calls   []boundCall
	// sets is nil without grouping sets, and window without a call such as TUMBLE among the keys.
	sets   *groupingSets
	window *groupWindow
}

// wholeGroup makes one group of all of r.
func (p *planner) wholeGroup(at origin, r *relation) *group {
	return &group{rows: binder{planner: p, stage: &stage{}}, at: at, input: r, ttl: p.settings.ttl}
}

func (p *planner) newGroup(at origin, groupBy []*syntax.Expr, rows *scope, r *relation, ttl time.Duration) *group {
	g := p.wholeGroup(at, r)
	g.ttl, g.rows.scope, g.rows.clause = ttl, rows, "GROUP BY"
	sets := g.product(groupBy)
	if len(sets) > 1 {
		g.sets = g.newSets(sets)
	}
	g.rows.clause = "the argument of an aggregate"
	return g
}

// addKey returns the index of a key, which it adds if it is new. e may be nil.
func (g *group) addKey(e *syntax.Expr, value *expr.Expr) int {
	index := g.indexOf(value)
	if index < 0 {
		index = len(g.keys)
		g.written, g.keys = append(g.written, e), append(g.keys, g.rows.define("", value))
	}
	return index
}

func (g *group) indexOf(value *expr.Expr) int {
	g.rows.spend(g.at.Pos, len(g.keys)/8)
	return slices.IndexFunc(g.keys, func(key binding) bool { return same(key.value, value) })
}

// keyFor returns a column, or a field inside it, as its group has it.
func (g *group) keyFor(at syntax.Pos, c *column, path []syntax.Ident) *expr.Expr {
	for depth := range len(path) + 1 {
		if index := g.indexOf(reach(c.ref(), path[:depth])); index >= 0 {
			return reach(g.keys[index].ref(), path[depth:])
		}
	}
	if slices.ContainsFunc(g.written, func(key *syntax.Expr) bool { return key != nil && key.Kind == syntax.Number }) {
		at.Fail("%q is not in the GROUP BY, where a number is a constant and not a column's place; name it there", c.Name)
	}
	panic(at.Errorf("%q is not in the GROUP BY; add it there, or put it into an aggregate such as MAX", c.Name))
}

// grouped returns the key that an expression repeats, or nil.
func (b binder) grouped(e *syntax.Expr) *expr.Expr {
	if b.scope == nil || b.scope.group == nil || len(e.Args) == 0 {
		return nil
	}
	g := b.scope.group
	startsAlike := func(key *syntax.Expr) bool { return key != nil && key.Kind == e.Kind && key.Name == e.Name }
	isNoKey := func(part *syntax.Expr) bool {
		isComputedLater := isAggregate(part) || isSubquery(part) || part.Over != nil
		if isComputedLater || isGrouping(part) || boundOfGroupWindow(part) != "" {
			return true
		}
		return part.Kind == syntax.Reference && b.intercept != nil && b.intercept(part) != nil
	}
	if !slices.ContainsFunc(g.written, startsAlike) || mentions(e, isNoKey) {
		return nil
	}
	if index := g.indexOf(g.rows.bind(e)); index >= 0 {
		return g.keys[index].ref()
	}
	return nil
}

// function binds a call that is about the group.
func (g *group) function(e *syntax.Expr) *expr.Expr {
	switch {
	case e.Is("GROUP_ID") && len(e.Args) == 0:
		return g.repetition()
	case isGrouping(e):
		return g.grouping(e)
	case boundOfGroupWindow(e) != "":
		return g.windowBound(e)
	}
	return g.rows.aggregate(e, g.add)
}

// add returns the result of a call, which it adds if it is new.
func (g *group) add(call plan.AggregateCall) *expr.Expr {
	if call.Argument == nil {
		call.Type = bigint
	} else {
		call.Type = call.Function.ResultType(call.Argument.Type)
	}
	g.rows.spend(g.at.Pos, len(g.calls))
	for _, other := range g.calls {
		switch {
		case other.call.String() != call.String():
		case same(other.call.Argument, call.Argument) && same(other.call.Filter, call.Filter):
			return other.ref()
		case call.Filter != nil:
			// State goes by a call's spelling, so two that differ must not share one.
			call.Filter = call.Filter.Spelled(call.Filter.String() + "'")
		default:
			call.Argument = call.Argument.Spelled(call.Argument.String() + "'")
		}
	}
	meaning := shortened(call.String())
	for slices.ContainsFunc(g.keys, func(key binding) bool { return key.meaning == meaning }) {
		meaning += "'"
	}
	c := g.rows.newColumn("", call.Type, meaning)
	g.calls = append(g.calls, boundCall{c, call})
	return c.ref()
}

// result returns a row for each group.
func (g *group) result() *relation {
	p, in := g.rows.planner, g.rows.stage.over(g.input)
	var evaluated []**expr.Expr
	for i := range g.keys {
		evaluated = append(evaluated, &g.keys[i].value)
	}
	for i := range g.calls {
		evaluated = append(evaluated, &g.calls[i].call.Argument, &g.calls[i].call.Filter)
	}
	in = p.steady(g.at, in, evaluated...)
	if g.window != nil {
		in = g.window.over(p, g, in)
	}
	if g.sets != nil {
		in = g.sets.expand(g, in)
	}
	op := &aggregation{keys: g.keys, calls: g.calls, ttl: g.ttl}
	if len(g.keys) == 0 {
		return p.total(g.at, op.over(g.at, in))
	}
	return p.aggregate(g.at, in, op)
}

// total gives an aggregate without keys its one row while it has no input, too.
func (p *planner) total(at origin, r *relation) *relation {
	bindings := kept(r.columns)
	for i, b := range bindings {
		if b.Type.NotNull {
			zero := number(0, b.Type)
			bindings[i].value = expr.Coalesce(b.Type, b.value, zero).Spelled(b.meaning)
		}
	}
	joined := p.join(at, join{kind: plan.Left}, p.oneRow(at), r)
	return (&projection{bindings: bindings, sealed: true, total: r}).over(at, joined)
}
