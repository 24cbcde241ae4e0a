package lower

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/expression"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

const (
	maxExpression = 8192
	maxKeys       = 32
	maxFields     = 256
)

var null = expr.Literal(row.Value{}, types.Type{})

// scope returns what an expression over r's records may use.
func (r relation) scope() expression.Scope {
	return expression.Scope{Field: r.field, Timed: r.Properties().Timed}
}

// formula lowers an expression. A faulty one reads as null.
func formula(at check.Place, text pipelinespec.Expression, scope expression.Scope) expression.Formula {
	at.Require(strings.TrimSpace(string(text)))
	if len(text) > maxExpression {
		at.Fail("it is longer than the limit of %d bytes", maxExpression)
		return expression.Formula{Expr: null}
	}
	scope.Reveal = at.Reveal
	f, err := expression.Lower(string(text), scope)
	if err != nil {
		at.Report(err)
		return expression.Formula{Expr: null}
	}
	return f
}

// formulas lowers a map of expressions. Those in order come first, and the rest follow by name.
func formulas(at check.Place, texts map[string]pipelinespec.Expression, order []string, scope expression.Scope) (all plan.Columns) {
	if !at.Count(len(texts), 0, maxFields) {
		return nil
	}
	sorted := slices.Sorted(maps.Keys(texts))
	for _, name := range slices.Concat(order, sorted) {
		if _, known := texts[name]; !known {
			at.Fail("order names %q, which is not among these; %s", name, spelling.Hint(name, sorted))
		} else if !slices.ContainsFunc(all, func(c plan.Column) bool { return c.Name == name }) {
			all = append(all, plan.Column{Name: name, Expr: formula(at.Field(name), texts[name], scope).Expr})
		}
	}
	return all
}

// keys lowers the list of expressions that a step groups or matches records by.
func keys(at check.Place, texts []pipelinespec.Expression, least int, scope expression.Scope) (all []expression.Formula) {
	if at.Count(len(texts), least, maxKeys) {
		for i, text := range texts {
			all = append(all, formula(at.Index(i), text, scope))
		}
	}
	return all
}

func exprsOf(all []expression.Formula) []*expr.Expr {
	exprs := make([]*expr.Expr, len(all))
	for i, f := range all {
		exprs[i] = f.Expr
	}
	return exprs
}
