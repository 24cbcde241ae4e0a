package typed

import (
	"errors"
	"math"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var arithmetic = map[string]function{
	"+": {
		{params: "nn", resolve: addition.resolve}, {params: "n", resolve: itself}, {params: "l", resolve: itself},
		{params: "ml", resolve: shifting(+1)}, {params: "lm", resolve: swapped(shifting(+1))},
		{params: "cl", resolve: shifting(+1)}, {params: "ll", resolve: addingIntervals(+1)},
	},
	"-": {
		{params: "nn", resolve: subtraction.resolve}, {params: "n", resolve: negation}, {params: "l", resolve: negation},
		{params: "ml", resolve: shifting(-1)}, {params: "cl", resolve: shifting(-1)},
		{params: "ll", resolve: addingIntervals(-1)},
	},
	"*": {
		{params: "nn", resolve: multiplication.resolve},
		{params: "ld", resolve: scalingInterval(multiplication)},
		{params: "dl", resolve: swapped(scalingInterval(multiplication))},
	},
	"/":   {{params: "nn", resolve: division.resolve}, {params: "ld", resolve: scalingInterval(division)}},
	"%":   {{params: "nn", resolve: modulo}},
	"MOD": {{params: "nn", resolve: modulo}},
}

// An operation is one operator on each family of numbers. Integers wrap, and a decimal that overflows is null.
type operation struct {
	integers func(a, b int64) int64
	floats   func(a, b float64) float64
	decimals func(a, b row.Value, scale int) (row.Value, error)
	// digits gives the whole digits and the scale of a decimal result.
	digits  func(a, b types.Type) (whole, scale int)
	divides bool
}

func wholeDigits(t types.Type) int { return t.Precision - t.Scale }

func exactly(op func(a, b row.Value) (row.Value, error)) func(a, b row.Value, scale int) (row.Value, error) {
	return func(a, b row.Value, _ int) (row.Value, error) { return op(a, b) }
}

func digitsOfSum(a, b types.Type) (whole, scale int) {
	return max(wholeDigits(a), wholeDigits(b)) + 1, max(a.Scale, b.Scale)
}

var (
	addition = operation{
		integers: func(a, b int64) int64 { return a + b }, floats: func(a, b float64) float64 { return a + b },
		decimals: exactly(row.Add), digits: digitsOfSum,
	}
	subtraction = operation{
		integers: func(a, b int64) int64 { return a - b }, floats: func(a, b float64) float64 { return a - b },
		decimals: exactly(row.Subtract), digits: digitsOfSum,
	}
	multiplication = operation{
		integers: func(a, b int64) int64 { return a * b }, floats: func(a, b float64) float64 { return a * b },
		decimals: exactly(row.Multiply),
		digits:   func(a, b types.Type) (int, int) { return wholeDigits(a) + wholeDigits(b) + 1, a.Scale + b.Scale },
	}
	division = operation{
		integers: func(a, b int64) int64 { return a / b }, floats: func(a, b float64) float64 { return a / b },
		decimals: row.DivideDecimals, divides: true,
		digits: func(a, b types.Type) (int, int) {
			return wholeDigits(a) + b.Scale, max(leastScale, a.Scale+b.Precision+1)
		},
	}
	remainder = operation{
		integers: func(a, b int64) int64 { return a % b }, floats: math.Mod,
		decimals: exactly(row.Remainder), divides: true,
		digits: func(a, b types.Type) (int, int) { return min(wholeDigits(a), wholeDigits(b)), max(a.Scale, b.Scale) },
	}
)

// leastScale is how many places a decimal keeps when its whole digits need the room.
const leastScale = 6

func decimalOf(whole, scale int) types.Type {
	if whole+scale <= types.MaxPrecision {
		return types.DecimalOf(max(whole+scale, 1), scale)
	}
	return types.DecimalOf(types.MaxPrecision, max(types.MaxPrecision-whole, min(scale, leastScale)))
}

var errByZero = errors.New("division by zero")

func (op operation) resolve(c call) (*expr.Expr, error) {
	a, b := c.args[0].Type, c.args[1].Type
	t, _ := Common(a, b)
	var run expr.PairOperator
	switch kind := t.Kind; kind {
	case types.Double:
		run = func(a, b row.Value) (row.Value, error) { return row.OfDouble(op.floats(a.Float(), b.Float())), nil }
	case types.Float:
		run = func(a, b row.Value) (row.Value, error) {
			return cast.OfFloat32(float32(op.floats(float64(float32(a.Float())), float64(float32(b.Float()))))), nil
		}
	case types.Decimal:
		t = decimalOf(op.digits(asDecimal(a), asDecimal(b)))
		run = func(a, b row.Value) (row.Value, error) {
			exact, err := op.decimals(a, b, t.Scale)
			if err != nil {
				return exact, err
			}
			return fitted(exact, t), nil
		}
	default:
		run = func(a, b row.Value) (row.Value, error) {
			if op.divides && b.Int() == 0 {
				return row.Value{}, errByZero
			}
			return wrapped(op.integers(a.Int(), b.Int()), kind), nil
		}
	}
	return c.bound(t, run.Bind), nil
}

// modulo of integers has the type of its divisor, which it never exceeds.
func modulo(c call) (*expr.Expr, error) {
	e, err := remainder.resolve(c)
	if e.Type.Kind.IsInteger() {
		e.Type.Kind = c.args[1].Type.Kind
	}
	return e, err
}

func itself(c call) (*expr.Expr, error) { return c.args[0], nil }

func swapped(resolve func(call) (*expr.Expr, error)) func(call) (*expr.Expr, error) {
	return func(c call) (*expr.Expr, error) {
		c.args[0], c.args[1] = c.args[1], c.args[0]
		return resolve(c)
	}
}

func negation(c call) (*expr.Expr, error) {
	t := c.args[0].Type
	return c.strict(t, func(v []row.Value) (row.Value, error) { return negated(v[0], t.Kind) }), nil
}

func negated(v row.Value, kind types.Kind) (row.Value, error) {
	switch {
	case kind.IsInteger():
		return wrapped(-v.Int(), kind), nil
	case kind == types.Decimal:
		return row.Subtract(row.OfInt(0), v)
	case kind.IsNumber():
		return row.OfDouble(-v.Float()), nil
	}
	return ofInterval(kind, -v.Int()), nil
}
