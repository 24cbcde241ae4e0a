package planner

import (
	"slices"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

// This file turns a subquery that reads columns of the rows around it into joins with those rows.

func (p *planner) semiJoin(at origin, kind plan.JoinType, rows, sub *relation) *relation {
	rows, sub, conditions := p.detach(at, rows, sub)
	return p.join(at, p.newJoin(kind, conditions...), rows, sub)
}

func (p *planner) lateralJoin(at origin, spec join, rows, sub *relation) *relation {
	if spec.kind == plan.Inner {
		return p.filter(at, p.lateral(at, rows, sub), spec.conditions...)
	}
	rows, sub, conditions := p.detach(at, rows, sub)
	spec.conditions = slices.Concat(spec.conditions, conditions)
	return p.join(at, spec, rows, sub)
}

// lateral pairs each of the rows with those that the subquery has for it. The result has at least the columns of both.
func (p *planner) lateral(at origin, rows, sub *relation) *relation {
	p.spend(at.Pos, len(rows.columns))
	independent := len(sub.outer.columns(rows.columns)) == 0
	if independent && !hasOneRow(sub) {
		return p.join(at, p.newJoin(plan.Inner), rows, sub)
	}
	switch op := sub.op.(type) {
	case oneRow:
		return rows
	case *selection:
		return p.filter(sub.origin, p.lateral(at, rows, sub.input()), op.conditions...)
	case *expansion:
		return op.over(sub.origin, p.lateral(at, rows, sub.input()))
	case *projection:
		if op.total != nil {
			return p.lateralTotal(at, rows, op)
		}
		r := project(sub.origin, p.lateral(at, rows, sub.input()), append(kept(rows.columns), op.bindings...))
		r.tables = max(r.tables, sub.tables)
		return r
	}
	lifted, conditions, ok := p.lift(sub)
	if !ok {
		sub.Fail("this use of the outer query's columns is not supported; compare them with = in the WHERE")
	}
	return p.join(at, p.newJoin(plan.Inner, conditions...), rows, lifted)
}

// lateralTotal gives each of the rows its aggregates, which it has even if there is nothing to sum up.
func (p *planner) lateralTotal(at origin, rows *relation, op *projection) *relation {
	totals, conditions, ok := p.lift(op.total)
	if !ok {
		var in *relation
		var keys []binding
		rows, in, keys, conditions = p.forEachValue(at, rows, op.total.outer, op.total.input())
		totals = op.total.op.(*aggregation).withKeys(keys).over(op.total.origin, in)
	}
	joined := p.join(at, p.newJoin(plan.Left, conditions...), rows, totals)
	return project(at, joined, append(kept(rows.columns), op.bindings...))
}

// detach returns a subquery that no longer reads the rows' columns, and the conditions on which to join the two.
func (p *planner) detach(at origin, rows, sub *relation) (_, detached *relation, conditions []*expr.Expr) {
	if lifted, conditions, ok := p.lift(sub); ok {
		return rows, lifted, conditions
	}
	rows, in, keys, conditions := p.forEachValue(at, rows, sub.outer, sub)
	return rows, project(at, in, append(keys, kept(sub.columns)...)), conditions
}

// forEachValue evaluates a subquery once for each distinct value of the columns that it reads. It returns
// bindings that give those columns other ids, and the conditions that match them with the rows.
func (p *planner) forEachValue(at origin, rows *relation, read idSet, sub *relation) (
	_, results *relation, keys []binding, conditions []*expr.Expr,
) {
	rows = shared(rows)
	columns := read.columns(rows.columns)
	for _, c := range columns {
		key := p.define(c.Name, c.ref())
		keys, conditions = append(keys, key), append(conditions, p.notDistinct(at.Pos, c.ref(), key.ref()))
	}
	values := p.distinct(at, project(at, rows, kept(columns)), p.settings.ttl)
	return rows, p.lateral(at, values, sub), keys, conditions
}

// lift takes out of r the conditions that read outer columns, and adds the columns that those need.
// It fails if r reads outer columns in another way.
func (p *planner) lift(r *relation) (_ *relation, conditions []*expr.Expr, ok bool) {
	if len(r.outer) == 0 {
		return r, nil, true
	}
	if len(r.inputs) == 0 {
		return nil, nil, false
	}
	in, conditions, ok := p.lift(r.input())
	if !ok {
		return nil, nil, false
	}
	if op, isFilter := r.op.(*selection); isFilter {
		own, correlated := partition(op.conditions, in.covers)
		return selected(r.origin, in, own), slices.Concat(conditions, correlated), true
	}
	if op, isJoin := r.op.(*join); isJoin {
		return p.liftJoin(r, op, in, conditions)
	}
	readsOuter := func(e *expr.Expr) bool { return e != nil && !in.covers(e) }
	if slices.ContainsFunc(r.op.reads(idsIn(refs(r.columns)...)), readsOuter) {
		return nil, nil, false
	}
	switch op := r.op.(type) {
	case *projection:
		_, needed := partition(idsIn(conditions...).columns(in.columns), func(c *column) bool { return r.has[c.id] != nil })
		return project(r.origin, in, slices.Concat(op.bindings, kept(needed))), conditions, true
	case *expansion:
		return op.over(r.origin, in), conditions, true
	case *aggregation:
		keys, conditions, ok := p.asKeys(r.origin, in, conditions)
		return op.withKeys(keys).over(r.origin, in), conditions, ok && op.window == nil
	case *ranking:
		keys, _, ok := p.asKeys(r.origin, in, conditions)
		perKey := *op
		perKey.key = slices.Concat(op.key, valuesOf(keys))
		return perKey.over(r.origin, in), conditions, ok
	}
	return nil, nil, false
}

func (p *planner) liftJoin(r *relation, op *join, left *relation, conditions []*expr.Expr) (
	*relation, []*expr.Expr, bool,
) {
	right, more, ok := p.lift(r.inputs[1])
	liftsOutOfOuter := len(more) > 0 && op.kind != plan.Inner
	filtersKeptSide := len(conditions) > 0 && op.kind.GivesAlone(1)
	if !ok || liftsOutOfOuter || filtersKeptSide {
		return nil, nil, false
	}
	joined := p.join(r.origin, *op, left, right)
	return joined, slices.Concat(conditions, more), len(joined.outer) == 0
}

// asKeys returns the inner side of each condition as a key, and the conditions over those keys.
// It fails unless all rows that pass for one outer row agree in the keys.
func (p *planner) asKeys(at origin, in *relation, conditions []*expr.Expr) (
	keys []binding, over []*expr.Expr, ok bool,
) {
	for _, condition := range conditions {
		if !in.feeds(condition) {
			over = append(over, condition)
			continue
		}
		inner, outer, nullSafe := equality(condition)
		if inner != nil && !in.feeds(inner) {
			inner, outer = outer, inner
		}
		if inner == nil || !in.covers(inner) || in.feeds(outer) {
			return nil, nil, false
		}
		key := p.define("", p.unified(at.Pos, "the comparison", inner, outer)[0])
		keys = append(keys, key)
		if nullSafe {
			over = append(over, p.notDistinct(at.Pos, outer, key.ref()))
		} else {
			over = append(over, p.call(at.Pos, "=", outer, key.ref()))
		}
	}
	return keys, over, true
}
