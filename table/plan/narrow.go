package plan

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// narrow has each node carry just what its readers look at, with each field that they reach for as a column
// of its own. Going from the sinks back, that ends with sources that decode nothing else.
func (p *Plan) narrow() {
	done := map[*Node]bool{}
	for _, n := range slices.Backward(p.Nodes) {
		if _, ok := n.Op.(carrier); !ok || done[n] {
			continue
		}
		// Sources that follow one another are one stream, so they must agree in their columns.
		group := []*Node{n}
		for source, ok := n.Op.(*Source); ok && source.After != nil; source, ok = source.After.Op.(*Source) {
			group = append(group, source.After)
		}
		var lists []*Columns
		var uses []**expr.Expr
		for _, member := range group {
			done[member] = true
			lists = append(lists, member.Op.(carrier).carried()...)
			uses = append(uses, p.usesOf(member)...)
		}
		narrowColumns(lists, n.Schema[len(*lists[0]):], uses)
	}
}

// usesOf points to every expression over the columns of n.
func (p *Plan) usesOf(n *Node) (uses []**expr.Expr) {
	_, isSource := n.Op.(*Source)
	for _, reader := range p.Nodes {
		for i, in := range reader.Inputs {
			carriesRows := in.Port == Main || in.Port == Late && isSource
			if in.From == n && carriesRows {
				uses = append(append(uses, reader.Op.reads(i)...), &reader.Inputs[i].Whole)
			}
		}
	}
	return slices.DeleteFunc(uses, func(use **expr.Expr) bool { return *use == nil })
}

// narrowColumns replaces the lists by the parts that are used, and has the uses refer to those.
// The columns that the operator adds follow the carried ones, and all stay.
func narrowColumns(lists []*Columns, added types.Schema, uses []**expr.Expr) {
	width := len(*lists[0])
	// Reaching into what is costly would compute it again, so that is carried whole.
	split := func(e *expr.Expr) (p Part, rest []string, ok bool) {
		column, path, ok := e.Path()
		if !ok || column >= width || slices.ContainsFunc(lists, func(l *Columns) bool { return !(*l)[column].Expr.IsPlain() }) {
			return Part{column, nil}, path, ok
		}
		return Part{column, path}, nil, true
	}
	var parts []Part
	for _, use := range uses {
		(*use).Rewrite(func(e *expr.Expr) *expr.Expr {
			p, _, ok := split(e)
			if !ok {
				return nil
			}
			if p.Column < width {
				parts = append(parts, p)
			}
			return e
		})
	}
	slices.SortFunc(parts, compareParts)
	parts = slices.CompactFunc(parts, func(a, b Part) bool { return compareParts(a, b) == 0 })

	narrowed := make([]Columns, len(lists))
	for i, list := range lists {
		narrowed[i] = list.pick(parts)
	}
	schema := slices.Concat(narrowed[0].Schema(), added)
	for _, use := range uses {
		*use = (*use).Rewrite(func(e *expr.Expr) *expr.Expr {
			p, rest, ok := split(e)
			if !ok {
				return nil
			}
			position, _ := slices.BinarySearchFunc(parts, p, compareParts)
			moved := *expr.Field(expr.Column(schema, position+max(p.Column-width, 0)), rest...)
			moved.Type = e.Type
			return &moved
		})
	}
	for i, list := range lists {
		*list = narrowed[i]
	}
}

func (cs Columns) pick(parts []Part) Columns {
	picked := make(Columns, len(parts))
	for i, p := range parts {
		whole := cs[p.Column]
		name := strings.Join(slices.Concat([]string{whole.Name}, p.Path), ".")
		picked[i] = Column{strings.TrimPrefix(name, expr.RecordName+"."), expr.Field(whole.Expr, p.Path...)}
	}
	return picked
}
