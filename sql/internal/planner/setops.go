package planner

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

func (p *planner) setOperation(s *syntax.SetOperation, outer *scope) *relation {
	at, bodies := p.at(s.Pos), []syntax.Body{s.Right, s.Left}
	// A chain of like unions is one.
	for s.Operator == "UNION" {
		first, ok := bodies[len(bodies)-1].(*syntax.SetOperation)
		if !ok || first.Operator != "UNION" || first.All != s.All {
			break
		}
		bodies = append(bodies[:len(bodies)-1], first.Right, first.Left)
	}
	slices.Reverse(bodies)
	sides := p.aligned(at, s.Operator, mapped(bodies, func(body syntax.Body) *relation { return p.body(body, outer) }))
	var r *relation
	switch {
	case s.Operator == "UNION":
		r = p.union(at, sides)
	case s.All:
		return p.counted(at, s.Operator, sides)
	default:
		var equal []*expr.Expr
		for i, c := range sides[0].columns {
			equal = append(equal, p.notDistinct(s.Pos, c.ref(), sides[1].columns[i].ref()))
		}
		kind := map[string]plan.JoinType{"INTERSECT": plan.Semi, "EXCEPT": plan.Anti}[s.Operator]
		return p.join(at, p.newJoin(kind, equal...), p.distinct(at, sides[0], p.settings.ttl), sides[1])
	}
	if s.All {
		return r
	}
	return p.distinct(at, r, p.settings.ttl)
}

// aligned gives the relations the same types.
func (p *planner) aligned(at origin, operator string, sides []*relation) []*relation {
	width := len(sides[0].columns)
	for _, side := range sides {
		if len(side.columns) != width {
			side.Fail("the sides of the %s differ in their number of columns: %d and %d", operator, width, len(side.columns))
		}
	}
	bindings := make([][]binding, len(sides))
	for position, first := range sides[0].columns {
		values := mapped(sides, func(side *relation) *expr.Expr { return side.columns[position].ref() })
		for i, value := range p.unified(at.Pos, fmt.Sprintf("column %d of the %s", position+1, operator), values...) {
			bindings[i] = append(bindings[i], p.define(first.Name, value))
		}
	}
	for i, side := range sides {
		sides[i] = project(at, side, bindings[i])
	}
	return sides
}

// A merger has the rows of all its inputs, whose columns agree in their types.
type merger struct {
	columns []*column
	// sides has the columns of each input.
	sides [][]*column
}

func (p *planner) union(at origin, sides []*relation) *relation {
	op, roles := &merger{sides: mapped(sides, func(side *relation) []*column { return side.columns })}, map[int]role{}
	for position, name := range uniqueNames(sides[0].columns) {
		first := sides[0].columns[position]
		c, common := p.newColumn(first.Name, first.Type, name), sides[0].roles[first.id]
		for _, side := range sides {
			own := side.roles[side.columns[position].id]
			c.Type.NotNull = c.Type.NotNull && side.columns[position].Type.NotNull
			if own.kind != common.kind {
				common = role{}
			}
			common.loose = common.loose || own.loose || own.window != nil
			common.lag = max(common.lag, own.lag)
			if own.window != nil {
				common.lag = max(common.lag, own.lag+afterWindowTime)
			}
		}
		if common.kind == eventTime || common.kind == processingTime {
			roles[c.id] = role{kind: common.kind, loose: common.loose, lag: common.lag}
		}
		op.columns = append(op.columns, c)
	}
	return newRelation(at, op, op.columns, roles, sides...)
}

func (op *merger) picked(wanted idSet, side int) (bindings []binding) {
	for position, c := range op.columns {
		if wanted[c.id] {
			bindings = append(bindings, binding{c, op.sides[side][position].ref()})
		}
	}
	return bindings
}

func (op *merger) reads(wanted idSet) (all []*expr.Expr) {
	for side := range op.sides {
		all = append(all, valuesOf(op.picked(wanted, side))...)
	}
	return all
}

func (op *merger) emit(s step) flow {
	out, inputs := &plan.Union{}, make([]flow, len(op.sides))
	for side := range op.sides {
		inputs[side] = s.flow(side)
		out.Columns = append(out.Columns, inputs[side].columns(op.picked(s.wanted, side)))
	}
	return flowOf(s.add("union", out, inputs...), s.wanted.columns(op.columns))
}

// counted plans INTERSECT ALL or EXCEPT ALL, which go by how often each side has a row.
func (p *planner) counted(at origin, operator string, sides []*relation) *relation {
	for i, side := range sides {
		sides[i] = extend(at, side, p.define("is left", truth(i == 0)))
	}
	both := p.union(at, sides)
	width := len(both.columns) - 1
	g, isLeft := p.wholeGroup(at, both), both.columns[width].ref()
	g.keys = kept(both.columns[:width])
	left := g.add(plan.AggregateCall{Function: plan.Count, Filter: isLeft})
	right := g.add(plan.AggregateCall{Function: plan.Count, Filter: p.call(at.Pos, "NOT", isLeft)})
	copies := p.call(at.Pos, "-", left, right)
	if operator == "INTERSECT" {
		copies = choose(p.call(at.Pos, "<", left, right), left, right)
	}
	r, _ := p.expand(at, g.result(), repeated(copies), false)
	return project(at, r, kept(both.columns[:width]))
}
