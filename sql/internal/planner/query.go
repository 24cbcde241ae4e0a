package planner

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

// query plans a query whose rows have no order, so an ORDER BY counts only with a LIMIT.
func (p *planner) query(q *syntax.Query, outer *scope) *relation {
	return p.orderedQuery(q, outer, false)
}

// orderedQuery plans a query. With sorted, the order of its rows shows.
func (p *planner) orderedQuery(q *syntax.Query, outer *scope, sorted bool) *relation {
	for _, view := range q.With {
		outer = &scope{parent: outer, view: &namedQuery{view.Name[0].Name, p.namedQuery(view, outer)}}
	}
	addsNothing := q.OrderBy == nil && q.Limit == nil && q.Offset == nil
	if inner, ok := q.Body.(*syntax.Query); ok && addsNothing {
		return p.orderedQuery(inner, outer, sorted)
	}
	body := p.orderedBody(q, outer)
	at, out := p.at(q.Pos), body.relation
	if q.Limit != nil {
		out = p.limit(at, out, body.order, count(q.Limit), count(q.Offset))
	} else if q.Offset != nil {
		q.Offset.Fail("OFFSET without LIMIT is not supported")
	}
	switch {
	case sorted && p.settings.batch:
		out = finished(at, out, body.order)
	case sorted && body.order != nil && q.Limit == nil:
		out = p.sort(p.at(q.OrderBy[0].By.Pos), out, body.order)
	}
	if slices.Equal(out.columns, body.visible) {
		return out
	}
	return project(at, out, kept(body.visible))
}

func count(e *syntax.Expr) int {
	if e == nil {
		return 0
	}
	n, _ := strconv.Atoi(e.Text) // The parser has checked it.
	return n
}

// namedQuery plans a view or a part of a WITH, which its state is then named after.
func (p *planner) namedQuery(view *syntax.CreateView, outer *scope) *relation {
	name := view.Name[len(view.Name)-1]
	defer p.own(name.Name)()
	return p.renamed(p.at(name.Pos), p.query(view.Query, outer), view.Columns)
}

// renamed gives r's columns other names, if there are any.
func (p *planner) renamed(at origin, r *relation, names []syntax.Ident) *relation {
	if names == nil {
		return r
	}
	checkNames(names, len(r.columns))
	bindings := make([]binding, len(names))
	for i, name := range names {
		bindings[i] = p.define(name.Name, r.columns[i].ref())
	}
	return project(at, r, bindings)
}

func checkNames(names []syntax.Ident, columns int) {
	if len(names) != columns {
		names[0].Fail("there are %d names here, but %d columns", len(names), columns)
	}
	checkDistinct(names)
}

func checkDistinct(names []syntax.Ident) {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name.Name] {
			name.Fail("the column %q is named twice", name.Name)
		}
		seen[name.Name] = true
	}
}

// ordered is a relation with the columns that only its order needs.
type ordered struct {
	*relation
	visible []*column
	order   []plan.Order
}

func (p *planner) orderedBody(q *syntax.Query, outer *scope) ordered {
	if s, ok := q.Body.(*syntax.Select); ok {
		return p.selectFrom(s, q.OrderBy, outer)
	}
	r := p.body(q.Body, outer)
	b := binder{planner: p, scope: &scope{parent: outer, fields: fieldsOf("", r.columns)}, clause: "this ORDER BY"}
	return ordered{r, r.columns, b.order(q.OrderBy, refs(r.columns))}
}

// order binds an ORDER BY, in which a number stands for one of the columns, if there are any.
func (b binder) order(criteria []syntax.Order, columns []*expr.Expr) (order []plan.Order) {
	for _, criterion := range criteria {
		by := b.value(criterion.By)
		place, err := strconv.Atoi(criterion.By.Text)
		if criterion.By.Kind == syntax.Number && err == nil && columns != nil {
			if place < 1 || place > len(columns) {
				criterion.By.Fail("there is no column %d; the query has %d", place, len(columns))
			}
			by = columns[place-1]
		}
		order = append(order, plan.Order{By: by, Descending: criterion.Descending, NullsFirst: criterion.NullsFirst})
	}
	return order
}

func (p *planner) body(body syntax.Body, outer *scope) *relation {
	switch body := body.(type) {
	case *syntax.Select:
		return p.selectFrom(body, nil, outer).relation
	case *syntax.Values:
		return p.values(body, outer)
	case *syntax.SetOperation:
		return p.setOperation(body, outer)
	}
	return p.query(body.(*syntax.Query), outer)
}

func unnamed(position int) string { return fmt.Sprint("EXPR$", position) }

// uniqueNames numbers each name that an earlier column has, as Flink does.
func uniqueNames(columns []*column) []string {
	taken, next := map[string]bool{}, map[string]int{}
	return mapped(columns, func(c *column) string {
		name := c.Name
		for ; taken[name]; next[c.Name]++ {
			name = fmt.Sprint(c.Name, next[c.Name])
		}
		taken[name] = true
		return name
	})
}
