package plan

import (
	"slices"

	"github.com/weirstream/weir/table/expr"
)

// spareCopies has a Calc that would only leave columns out pass its rows on as they are. The columns
// that stay cost nothing, since every operator picks what it needs before it shuffles or stores a row.
func (p *Plan) spareCopies() {
	for _, n := range p.Nodes {
		n.derive()
		calc, ok := n.Op.(*Calc)
		if !ok || slices.ContainsFunc(calc.Columns, func(c Column) bool { return c.Expr.Op != expr.OpColumn }) {
			continue
		}
		for _, use := range p.usesOf(n) {
			*use = (*use).Rewrite(func(e *expr.Expr) *expr.Expr {
				if e.Op != expr.OpColumn {
					return nil
				}
				moved := *e
				moved.Index = calc.Columns[e.Index].Expr.Index
				return &moved
			})
		}
		calc.Columns = AllOf(n.Inputs[0].Properties().Schema)
		n.derive()
	}
}
