package typed

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var numbers = map[string]function{
	"ABS":      {{params: "n", resolve: absolute}},
	"SIGN":     {{params: "n", resolve: signum}},
	"FLOOR":    {{params: "n", resolve: toWhole(math.Floor, -1)}},
	"CEIL":     {{params: "n", resolve: toWhole(math.Ceil, +1)}},
	"CEILING":  {{params: "n", resolve: toWhole(math.Ceil, +1)}},
	"ROUND":    {{params: "n|i", resolve: toPlaces(true)}},
	"TRUNCATE": {{params: "n|i", resolve: toPlaces(false)}},

	"POWER": {ofTwoDoubles(math.Pow)},
	"SQRT":  {ofDouble(math.Sqrt)},
	"EXP":   {ofDouble(math.Exp)},
	"LN":    {ofDouble(math.Log)},
	"LOG":   {ofDouble(math.Log), ofTwoDoubles(logarithm)},
	"LOG2":  {ofDouble(func(x float64) float64 { return logarithm(2, x) })},
	"LOG10": {ofDouble(log10)},

	"SIN": {ofDouble(math.Sin)}, "ASIN": {ofDouble(math.Asin)}, "SINH": {ofDouble(math.Sinh)},
	"COS": {ofDouble(math.Cos)}, "ACOS": {ofDouble(math.Acos)}, "COSH": {ofDouble(math.Cosh)},
	"TAN": {ofDouble(math.Tan)}, "ATAN": {ofDouble(math.Atan)}, "TANH": {ofDouble(math.Tanh)},

	"ATAN2":   {ofTwoDoubles(math.Atan2)},
	"COT":     {ofDouble(func(x float64) float64 { return 1 / math.Tan(x) })},
	"DEGREES": {ofDouble(func(x float64) float64 { return x * (180 / math.Pi) })},
	"RADIANS": {ofDouble(func(x float64) float64 { return x * (math.Pi / 180) })},
	"PI":      {always(math.Pi)},
	"E":       {always(math.E)},
}

func ofDouble(f func(float64) float64) overload {
	return overload{params: "d", result: double, run: func(v []row.Value) (row.Value, error) {
		return row.OfDouble(f(v[0].Float())), nil
	}}
}

func ofTwoDoubles(f func(a, b float64) float64) overload {
	return overload{params: "dd", result: double, run: func(v []row.Value) (row.Value, error) {
		return row.OfDouble(f(v[0].Float(), v[1].Float())), nil
	}}
}

func always(f float64) overload {
	return overload{result: double, run: func([]row.Value) (row.Value, error) { return row.OfDouble(f), nil }}
}

func logarithm(base, x float64) float64 { return math.Log(x) / math.Log(base) }

// log10 is exact for powers of ten, which Go's is not.
func log10(x float64) float64 {
	near := math.Log10(x)
	if whole := math.Round(near); x > 0 && x <= math.MaxFloat64 && math.Pow10(int(whole)) == x {
		return whole
	}
	return near
}

func absolute(c call) (*expr.Expr, error) {
	t := c.args[0].Type
	return c.strict(t, func(v []row.Value) (row.Value, error) {
		if math.Signbit(v[0].Float()) {
			return negated(v[0], t.Kind)
		}
		return v[0], nil
	}), nil
}

func signum(c call) (*expr.Expr, error) {
	t := c.args[0].Type
	t.NotNull = t.NotNull && (t.Kind != types.Decimal || wholeDigits(t) > 0)
	return c.strict(t, func(v []row.Value) (row.Value, error) {
		if isNaN(v[0]) {
			return v[0], nil
		}
		return toNumber(row.OfInt(int64(cmp.Compare(v[0].Float(), 0))), integer, t), nil
	}), nil
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// toWhole rounds up if the direction is +1, and down if it is -1.
func toWhole(round func(float64) float64, direction int) func(call) (*expr.Expr, error) {
	return func(c call) (*expr.Expr, error) {
		t := c.args[0].Type
		t.Scale = 0
		return c.strict(t, func(v []row.Value) (row.Value, error) {
			switch {
			case t.Kind.IsInteger():
				return v[0], nil
			case t.Kind != types.Decimal:
				return row.OfDouble(round(v[0].Float())), nil
			}
			whole, rest := new(big.Int).QuoRem(v[0].Unscaled(), powerOfTen(v[0].Scale()), new(big.Int))
			if rest.Sign() == direction {
				whole.Add(whole, big.NewInt(int64(direction)))
			}
			return row.OfBigDecimal(whole, 0), nil
		}), nil
	}
}

// mostPlaces is more than any number has on either side of its point.
const mostPlaces = 400

// toPlaces rounds halves away from zero, or else cuts. A float is taken as the decimal that it is written as.
func toPlaces(rounds bool) func(call) (*expr.Expr, error) {
	return func(c call) (*expr.Expr, error) {
		t := c.typeWithPlaces()
		return c.strict(t, func(v []row.Value) (row.Value, error) {
			exact, places := v[0], min(max(intOr(v, 1, 0), -mostPlaces), mostPlaces)
			if t.Kind == types.Float || t.Kind == types.Double {
				_, fraction, _ := strings.Cut(strconv.FormatFloat(exact.Float(), 'f', -1, 64), ".")
				var finite bool
				exact, finite = row.ToDecimal(exact, len(fraction))
				if !finite {
					return v[0], nil
				}
			}
			return toNumber(withPlaces(exact, places, rounds), types.Of(types.Decimal), t), nil
		}), nil
	}
}

// typeWithPlaces narrows a decimal's scale if the places are constant.
func (c call) typeWithPlaces() types.Type {
	t, places := c.args[0].Type, row.OfInt(0)
	if len(c.args) > 1 {
		places, _ = c.constant(1)
	}
	if t.Kind != types.Decimal {
		return t
	}
	if places.IsNull() || places.Int() >= int64(t.Scale) {
		return t.Nullable() // Rounding up may need a digit that the type lacks.
	}
	scale := int(max(places.Int(), 0))
	return types.DecimalOf(min(wholeDigits(t)+1+scale, types.MaxPrecision), scale)
}

func withPlaces(exact row.Value, places int, rounds bool) row.Value {
	if places >= exact.Scale() {
		return exact
	}
	n, unit := exact.Unscaled(), powerOfTen(exact.Scale()-places)
	if rounds {
		half := new(big.Int).Rsh(unit, 1)
		n.Add(n, half.Mul(half, big.NewInt(int64(n.Sign()))))
	}
	n.Quo(n, unit)
	return row.OfBigDecimal(n.Mul(n, powerOfTen(max(-places, 0))), max(places, 0))
}
