package planner

import (
	"slices"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

func isSubquery(e *syntax.Expr) bool { return e.Query != nil }

// where filters r. An EXISTS or an IN that all rows must pass, or all must fail, becomes a join.
func (p *planner) where(r *relation, condition *syntax.Expr, rows *scope) *relation {
	if condition == nil {
		return r
	}
	at, columns := p.at(condition.Pos), r.columns
	nested, plain := partition(conjunctsOf(condition), func(e *syntax.Expr) bool {
		return mentions(e, isSubquery) || mentions(e, readsWatermark)
	})
	b := binder{planner: p, scope: rows, clause: "WHERE"}
	// What reads outer columns comes last, so that the subqueries here are joined to rows that do not depend on those.
	own, correlated := partition(mapped(plain, b.condition), r.covers)
	r = p.filter(at, r, own...)
	for _, e := range nested {
		b.stage = &stage{}
		test, kind := e, plan.Semi
		if e.Is("NOT") && len(e.Args) == 1 {
			test, kind = e.Args[0], plan.Anti
		}
		if test.Kind != syntax.Exists && test.Kind != syntax.Any {
			holds := b.condition(e)
			r = p.filter(at, b.stage.over(r), holds)
			continue
		}
		matching, undecided := b.candidates(test)
		r = p.semiJoin(p.at(test.Pos), kind, b.stage.over(r), matching)
		if kind == plan.Anti && undecided != nil {
			r = p.semiJoin(p.at(test.Pos), kind, r, undecided)
		}
	}
	r = p.filter(at, r, correlated...)
	if len(r.columns) > len(columns) {
		return project(at, r, kept(columns))
	}
	return r
}

// candidates returns the subquery's rows that make an EXISTS or an IN true, and those for which a null leaves it open.
// The second is nil if there can be none.
func (b binder) candidates(e *syntax.Expr) (matching, undecided *relation) {
	at, r := b.at(e.Pos), b.query(e.Query, b.scope)
	if e.Kind == syntax.Exists {
		if op, ok := r.op.(*projection); ok && !op.sealed {
			r = r.input()
		}
		return r, nil
	}
	written := e.Args
	if e.Args[0].Is("ROW") && len(r.columns) > 1 {
		written = e.Args[0].Args
	}
	if len(written) != len(r.columns) || len(written) > 1 && e.Name != "=" {
		e.Fail("the %d columns of the subquery cannot be compared so with %d values", len(r.columns), len(written))
	}
	values := mapped(written, b.value)
	var comparisons []*expr.Expr
	for i := range values {
		if values[i].IsVolatile() {
			fixed := b.define("", values[i])
			b.stage.then(func(r *relation) *relation { return extend(at, r, fixed) })
			values[i] = fixed.ref()
		}
		comparisons = append(comparisons, b.call(e.Pos, e.Name, values[i], r.columns[i].ref()))
	}
	if !slices.ContainsFunc(append(refs(r.columns), values...), func(e *expr.Expr) bool { return !e.Type.NotNull }) {
		return selected(at, r, comparisons), nil
	}
	if len(r.outer) == 0 {
		r = shared(r)
	}
	matching = selected(at, r, comparisons)
	if len(values) > 1 || len(r.outer) > 0 {
		return matching, selected(at, r, []*expr.Expr{b.call(e.Pos, "IS NULL", allOf(comparisons))})
	}
	// All that counts is whether the subquery has a null and whether it has anything else, which takes two rows.
	isNull := b.define("", b.call(e.Pos, "IS NULL", r.columns[0].ref()))
	open := b.call(e.Pos, "OR", isNull.ref(), b.call(e.Pos, "IS NULL", values[0]))
	return matching, selected(at, b.distinct(at, project(at, r, []binding{isNull}), b.settings.ttl), []*expr.Expr{open})
}

// subquery returns a subquery's value, which becomes a column of the rows that it is evaluated for.
func (b binder) subquery(e *syntax.Expr) *expr.Expr {
	if b.stage == nil {
		e.Fail("a subquery in %s is not supported", b.clause)
	}
	at := b.at(e.Pos)
	attach := func(one *relation, value *expr.Expr) *expr.Expr {
		result := b.define("", spelled("SUBQUERY", value, value))
		b.stage.then(func(r *relation) *relation { return b.lateral(at, r, project(at, one, []binding{result})) })
		return result.ref()
	}
	exists := func(r *relation) *expr.Expr {
		g := b.wholeGroup(at, r)
		rows := g.add(plan.AggregateCall{Function: plan.Count})
		return attach(g.result(), b.call(e.Pos, ">", rows, number(0, bigint)))
	}
	if e.Kind != syntax.Scalar {
		matching, undecided := b.candidates(e)
		found := exists(matching)
		if undecided == nil {
			return found
		}
		return choose(found, truth(true), choose(exists(undecided), null(boolean), truth(false)))
	}
	r := b.query(e.Query, b.scope)
	if len(r.columns) != 1 {
		e.Fail("this subquery stands for one value, but has %d columns", len(r.columns))
	}
	value := r.columns[0].ref()
	if hasOneRow(r) {
		return attach(r, value)
	}
	g := b.wholeGroup(at, r)
	rows := g.add(plan.AggregateCall{Function: plan.Count})
	only := single(g.add(plan.AggregateCall{Function: plan.Max, Argument: value}), rows)
	return attach(g.result(), only)
}

// hasOneRow reports whether r always has exactly one row.
func hasOneRow(r *relation) bool {
	switch op := r.op.(type) {
	case oneRow:
		return true
	case *projection:
		return op.total != nil || !op.sealed && hasOneRow(r.input())
	}
	return false
}
