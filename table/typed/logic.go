package typed

import (
	"regexp"
	"slices"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var logic = map[string]function{
	"AND":      {{params: "bb", resolve: func(c call) (*expr.Expr, error) { return expr.And(c.args[0], c.args[1]), nil }}},
	"OR":       {{params: "bb", resolve: func(c call) (*expr.Expr, error) { return expr.Or(c.args[0], c.args[1]), nil }}},
	"NOT":      {{params: "b", resolve: func(c call) (*expr.Expr, error) { return expr.Not(c.args[0]), nil }}},
	"IS NULL":  {{params: "v", result: boolean, run: is(row.Value{}), lenient: true}},
	"IS TRUE":  {{params: "b", result: boolean, run: is(row.OfBool(true)), lenient: true}},
	"IS FALSE": {{params: "b", result: boolean, run: is(row.OfBool(false)), lenient: true}},
	"CASE":     {{params: "bvv*", resolve: choose}},
	"IF":       {{params: "bvv", resolve: choose}},
	"COALESCE": {{params: "v*", resolve: coalesce}},
	"IFNULL":   {{params: "vv", resolve: coalesce}},
	"NULLIF":   {{params: "vv", resolve: nullIf}},
	"TYPEOF":   {{params: "v", resolve: typeOf}},

	"IS_ALPHA":   spelledAs(`^\pL+$`),
	"IS_DIGIT":   spelledAs(`^\p{Nd}+$`),
	"IS_DECIMAL": spelledAs(`^\s*[-+]?(NaN|Infinity|(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?[dDfF]?)\s*$`),
}

func is(wanted row.Value) expr.Operator {
	return func(v []row.Value) (row.Value, error) { return row.OfBool(v[0] == wanted), nil }
}

// choose takes conditions and results in turn, and last the result for when none holds.
func choose(c call) (*expr.Expr, error) {
	last := len(c.args) - 1
	for _, condition := range every(c.args[:last], 2) {
		if last%2 == 1 || !kinds(types.Boolean, types.Null)((*condition).Type.Kind) {
			return nil, c.misfit()
		}
	}
	t, err := c.unify(append(every(c.args[1:], 2), &c.args[last])...)
	chosen := c.args[last]
	for i := last - 2; i >= 0; i -= 2 {
		chosen = expr.If(t, c.args[i], c.args[i+1], chosen)
	}
	return chosen, err
}

func coalesce(c call) (*expr.Expr, error) {
	t, err := c.unify(every(c.args, 1)...)
	t.NotNull = slices.ContainsFunc(c.args, func(arg *expr.Expr) bool { return arg.Type.NotNull })
	first := c.args[0]
	for _, next := range c.args[1:] {
		first = expr.Coalesce(t, first, next)
	}
	return first, err
}

// nullIf has its value in the tree once, or each level of nesting would double the tree.
func nullIf(c call) (*expr.Expr, error) {
	value := c.args[0]
	if err := c.comparable(); err != nil {
		return nil, err
	}
	convert := conversionOf(value.Type, c.args[0].Type, c.zone)
	c.args[0] = value
	return c.lenient(value.Type.Nullable(), func(v []row.Value) (row.Value, error) {
		compared, err := convert.orNull(v[0])
		if err != nil || row.Compare(compared, v[1]) == 0 && !isNaN(compared) {
			return row.Value{}, err
		}
		return v[0], nil
	}), nil
}

func typeOf(c call) (*expr.Expr, error) {
	return expr.Literal(row.OfString(c.args[0].Type.String()), text), nil
}

// spelledAs is false for null.
func spelledAs(pattern string) function {
	form := regexp.MustCompile(pattern)
	return function{{params: "v", result: boolean, lenient: true, run: func(v []row.Value) (row.Value, error) {
		return row.OfBool(!v[0].IsNull() && form.MatchString(v[0].Text())), nil
	}}}
}
