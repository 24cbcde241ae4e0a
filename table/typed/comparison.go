package typed

import (
	"cmp"
	"math"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var comparisons = map[string]function{
	"=":  comparing(func(order int) bool { return order == 0 }),
	"<>": comparing(func(order int) bool { return order != 0 }),
	"<":  comparing(func(order int) bool { return order < 0 }),
	"<=": comparing(func(order int) bool { return order <= 0 }),
	">":  comparing(func(order int) bool { return order > 0 }),
	">=": comparing(func(order int) bool { return order >= 0 }),

	"IS DISTINCT FROM": {{params: "vv", resolve: distinctFrom}},
	"IN":               {{params: "vv*", resolve: among}},
	"GREATEST":         {{params: "v*", resolve: extreme(+1)}},
	"LEAST":            {{params: "v*", resolve: extreme(-1)}},
}

// comparable converts the arguments so that [row.Compare] orders them. Exact numbers need nothing for that.
func (c call) comparable() error {
	for _, arg := range c.args {
		if kind := arg.Type.Kind; !kind.IsInteger() && kind != types.Decimal {
			_, err := c.unify(every(c.args, 1)...)
			return err
		}
	}
	return nil
}

func isNaN(v row.Value) bool { return v.Kind() == row.Float && math.IsNaN(v.Float()) }

func comparing(holds func(order int) bool) function {
	// Only <> holds beside NaN.
	unordered := row.OfBool(holds(-1) && holds(+1))
	byOrder := [3]row.Value{row.OfBool(holds(-1)), row.OfBool(holds(0)), row.OfBool(holds(+1))}
	var compare expr.PairOperator = func(a, b row.Value) (row.Value, error) {
		if isNaN(a) || isNaN(b) {
			return unordered, nil
		}
		return byOrder[1+row.Compare(a, b)], nil
	}
	bind := func(e *expr.Expr, args []expr.Term) (expr.Term, error) {
		general, err := compare.Bind(e, args)
		limit := args[1].Fixed
		if e.Args[0].Op != expr.OpColumn || limit == nil || limit.Kind() != row.Int {
			return general, err
		}
		// Most conditions compare a column with an integer.
		column, n := e.Args[0].Index, limit.Int()
		return expr.Term{Eval: func(f *expr.Frame) (row.Value, error) {
			if v := &f.Columns[column]; v.Kind() == row.Int {
				return byOrder[1+cmp.Compare(v.Int(), n)], nil
			}
			return general.Eval(f)
		}}, err
	}
	return function{{params: "vv", resolve: func(c call) (*expr.Expr, error) {
		err := c.comparable()
		return c.bound(boolean, bind), err
	}}}
}

func distinctFrom(c call) (*expr.Expr, error) {
	differ := func(v []row.Value) (row.Value, error) { return row.OfBool(row.Compare(v[0], v[1]) != 0), nil }
	err := c.comparable()
	return c.lenient(boolean, differ), err
}

// among is null if the value is not found but one in the list is null.
func among(c call) (*expr.Expr, error) {
	var search expr.Operator = func(v []row.Value) (row.Value, error) {
		if v[0].IsNull() {
			return v[0], nil
		}
		result := row.OfBool(false)
		for _, candidate := range v[1:] {
			if candidate.IsNull() {
				result = candidate
			} else if row.Compare(v[0], candidate) == 0 {
				return row.OfBool(true), nil
			}
		}
		return result, nil
	}
	err := c.comparable()
	return c.bound(boolean, search.Bind), err
}

func extreme(sign int) func(call) (*expr.Expr, error) {
	pick := func(v []row.Value) (row.Value, error) {
		best := v[0]
		for _, candidate := range v[1:] {
			if sign*row.Compare(candidate, best) > 0 {
				best = candidate
			}
		}
		return best, nil
	}
	return func(c call) (*expr.Expr, error) {
		t, err := c.unify(every(c.args, 1)...)
		return c.strict(t, pick), err
	}
}
