package untyped

import (
	"strings"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var pairOperators = map[string]expr.PairOperator{
	"==": func(a, b row.Value) (row.Value, error) { return row.OfBool(equal(a, b)), nil },
	"!=": func(a, b row.Value) (row.Value, error) { return row.OfBool(!equal(a, b)), nil },
	"<":  ordering(func(order int) bool { return order < 0 }),
	"<=": ordering(func(order int) bool { return order <= 0 }),
	">":  ordering(func(order int) bool { return order > 0 }),
	">=": ordering(func(order int) bool { return order >= 0 }),
	"+":  plus,
	"-":  minus,
	"*":  times,
	"/":  numeric("/", row.Divide),
	"%":  numeric("%", row.Remainder),
	"**": numeric("**", power),
	"^":  numeric("^", power),
	"in": contained,

	"contains":   textual("contains", strings.Contains),
	"startsWith": textual("startsWith", strings.HasPrefix),
	"endsWith":   textual("endsWith", strings.HasSuffix),
	"matches":    matches,
}

// Binary returns a call of the operator with that symbol, which is null if an operand is.
func Binary(symbol string, a, b *expr.Expr) *expr.Expr {
	if symbol == ".." {
		return call(symbol, expr.Strict(span).Bind, a, b)
	}
	return call(symbol, bindBinary, a, b)
}

// bindBinary prepares a list or a pattern that is the same for every row.
func bindBinary(e *expr.Expr, args []expr.Term) (_ expr.Term, err error) {
	op, right := pairOperators[e.Function.Name], args[1].Fixed
	switch {
	case right == nil:
	case e.Function.Name == "in" && right.Kind() == row.Array:
		op = containedIn(*right)
	case e.Function.Name == "matches" && right.Kind() == row.String:
		op, err = matcher(right.Text())
		if err != nil {
			return expr.Term{}, err
		}
	}
	return op.Bind(e, args)
}

// InRange returns `x in from..to`.
func InRange(x, from, to *expr.Expr) *expr.Expr {
	return function{params: "vii", run: inRange}.call("a range", x, from, to)
}

// Member returns of[key].
func Member(of, key *expr.Expr) *expr.Expr {
	isPlainSplit := of.Op == expr.OpCall && of.Function.Name == "split" && len(of.Args) == 2
	countsFromStart := key.Op == expr.OpLiteral && key.Value.Kind() == row.Int && key.Value.Int() >= 0
	if isPlainSplit && countsFromStart {
		return function{params: "ssi", run: splitPart}.call("split", of.Args[0], of.Args[1], key)
	}
	return call("get", expr.PairOperator(member).Bind, of, key)
}

// Slice returns of[from:to].
func Slice(of, from, to *expr.Expr) *expr.Expr {
	return function{params: "vii", run: slice}.call("a slice", of, from, to)
}

// Array returns an array of the elements.
func Array(elements ...*expr.Expr) *expr.Expr {
	build := func(values []row.Value) (row.Value, error) { return row.OfArray(values), nil }
	return call("array", expr.Operator(build).Bind, elements...)
}

// Object returns an object of names and values that alternate.
func Object(pairs ...*expr.Expr) *expr.Expr {
	return call("object", expr.Operator(objectOf).Bind, pairs...)
}

func call(name string, bind expr.Binder, args ...*expr.Expr) *expr.Expr {
	return expr.Call(&expr.Function{Name: name, Bind: bind}, types.Type{}, args...)
}
