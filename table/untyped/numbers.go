package untyped

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
)

var numberFunctions = map[string]function{
	"ceil":   {params: "n", run: rounding(math.Ceil)},
	"floor":  {params: "n", run: rounding(math.Floor)},
	"round":  {params: "n|i", run: round},
	"abs":    {params: "v", run: abs},
	"log2":   {params: "n", run: onFloat(math.Log2)},
	"min":    {params: "v*", run: extreme(-1), lenient: true},
	"max":    {params: "v*", run: extreme(+1), lenient: true},
	"mean":   {params: "v*", run: mean, lenient: true},
	"median": {params: "v*", run: median, lenient: true},

	"bitand":  {params: "ii", run: bitwise(func(a, b int64) int64 { return a & b })},
	"bitor":   {params: "ii", run: bitwise(func(a, b int64) int64 { return a | b })},
	"bitxor":  {params: "ii", run: bitwise(func(a, b int64) int64 { return a ^ b })},
	"bitnand": {params: "ii", run: bitwise(func(a, b int64) int64 { return a &^ b })},
	"bitshl":  {params: "ii", run: bitwise(func(a, b int64) int64 { return a << uint64(b) })},
	"bitshr":  {params: "ii", run: bitwise(func(a, b int64) int64 { return a >> uint64(b) })},
	"bitushr": {params: "ii", run: bitwise(func(a, b int64) int64 { return int64(uint64(a) >> uint64(b)) })},
	"bitnot":  {params: "i", run: func(v []row.Value) (row.Value, error) { return row.OfInt(^v[0].Int()), nil }},
}

func bitwise(op func(a, b int64) int64) expr.Operator {
	return func(v []row.Value) (row.Value, error) { return row.OfInt(op(v[0].Int(), v[1].Int())), nil }
}

func onFloat(op func(float64) float64) expr.Operator {
	return func(v []row.Value) (row.Value, error) { return row.OfFloat(op(v[0].Float())) }
}

// converting lets op take text that spells a number, and booleans.
func converting(op expr.Operator) expr.Operator {
	return func(v []row.Value) (row.Value, error) {
		switch given := v[0]; {
		case given.Kind() == row.Bool:
			v[0] = row.OfInt(map[bool]int64{true: 1}[given.IsTrue()])
		case given.Kind() == row.String:
			text := strings.TrimSpace(given.Text())
			if number, ok := row.ParseNumber(text); ok {
				v[0] = number
			} else if n, err := strconv.ParseInt(text, 10, 64); err == nil {
				v[0] = row.OfInt(n)
			} else if f, err := strconv.ParseFloat(text, 64); err == nil {
				v[0], _ = row.OfFloat(f) // NaN leaves null, which is refused below.
			}
			if !v[0].IsNumber() {
				return row.Value{}, fmt.Errorf("%s does not spell a number", given.Describe())
			}
		case !given.IsNumber():
			return row.Value{}, fmt.Errorf("%s cannot be made a number", given.Describe())
		}
		return op(v)
	}
}

// rounding returns an integer, which prints without the point that the input may have had.
func rounding(op func(float64) float64) expr.Operator {
	return func(v []row.Value) (row.Value, error) {
		whole := v[0]
		if whole.Kind() == row.Decimal {
			whole = roundDecimal(whole, op)
		} else if whole.Kind() == row.Float {
			var err error
			whole, err = row.OfFloat(op(whole.Float()))
			if err != nil {
				return whole, err
			}
		}
		return row.ParseJSON(string(whole.AppendCanonical(nil)))
	}
}

// roundDecimal applies op to the fraction alone, since a float could not hold the whole part.
func roundDecimal(v row.Value, op func(float64) float64) row.Value {
	fraction, _ := row.Remainder(v, row.OfInt(1))
	whole, _ := row.Subtract(v, fraction)
	rounded, _ := row.Add(whole, row.OfInt(int64(op(fraction.Float()))))
	return rounded
}

func round(v []row.Value) (row.Value, error) {
	digits := optionalInt(v, 1, 0)
	switch {
	case digits < 0 || digits > 15:
		return row.Value{}, errors.New("round takes 0 to 15 digits")
	case digits > 0 && v[0].Kind() == row.Decimal:
		if rounded, ok := row.ToDecimal(v[0], min(digits, v[0].Scale())); ok {
			return rounded, nil
		}
		return v[0], nil
	case digits == 0 || v[0].Kind() != row.Float || math.Abs(v[0].Float()) >= 1<<53:
		return rounding(math.Round)(v)
	}
	scale := math.Pow10(digits)
	return row.OfFloat(math.Round(v[0].Float()*scale) / scale)
}

func abs(v []row.Value) (row.Value, error) {
	sign := int64(1)
	isNegativeNumber := v[0].IsNumber() && v[0].Float() < 0
	isNegativeDuration := v[0].Kind() == row.Duration && v[0].Duration() < 0
	if isNegativeNumber || isNegativeDuration {
		sign = -1
	}
	return times(row.OfInt(sign), v[0])
}

// present returns the arguments and the elements of those that are arrays, without nulls.
func present(args []row.Value) []row.Value {
	var values []row.Value
	for _, arg := range args {
		if arg.Kind() == row.Array {
			values = slices.AppendSeq(values, arg.Elements())
		} else {
			values = append(values, arg)
		}
	}
	return slices.DeleteFunc(values, row.Value.IsNull)
}

func extreme(sign int) expr.Operator {
	beats := ordering(func(order int) bool { return order*sign > 0 })
	return func(args []row.Value) (best row.Value, err error) {
		for i, v := range present(args) {
			better := row.OfBool(true)
			if i > 0 {
				better, err = beats(v, best)
				if err != nil {
					return best, err
				}
			}
			if better.IsTrue() {
				best = v
			}
		}
		return best, nil
	}
}

func total(values []row.Value) (sum row.Value, err error) {
	sum = row.OfInt(0)
	for _, v := range values {
		if !v.IsNumber() {
			return sum, fmt.Errorf("%s cannot be added up", v.Describe())
		}
		sum, err = row.Add(sum, v)
		if err != nil {
			return sum, err
		}
	}
	return sum, nil
}

func mean(args []row.Value) (row.Value, error) {
	values := present(args)
	sum, err := total(values)
	if err != nil || len(values) == 0 {
		return row.Value{}, err
	}
	return row.Divide(sum, row.OfInt(int64(len(values))))
}

func median(args []row.Value) (row.Value, error) {
	values := present(args)
	if _, err := total(values); err != nil || len(values) == 0 {
		return row.Value{}, err
	}
	slices.SortStableFunc(values, row.Compare)
	return mean(values[(len(values)-1)/2 : len(values)/2+1])
}
