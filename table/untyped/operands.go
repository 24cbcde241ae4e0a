package untyped

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
)

// maxPattern bounds a regular expression that comes from a record.
const maxPattern = 1024

func equal(a, b row.Value) bool {
	order, err := compare(a, b)
	return err == nil && order == 0
}

// errUnlike is cheap to return, since == meets it for every record whose field has another type.
var errUnlike = errors.New("values of different types cannot be compared")

// compare orders values of one kind. Text stands for a time beside a time.
func compare(a, b row.Value) (int, error) {
	switch sameKind := row.SameKind(a, b); {
	case sameKind && isFloatBesideFraction(a, b):
		return cmp.Compare(a.Float(), b.Float()), nil
	case sameKind:
		return row.Compare(a, b), nil
	case a.IsMoment() || b.IsMoment():
		x, errA := asMoment(a)
		y, errB := asMoment(b)
		return x.Compare(y), cmp.Or(errA, errB)
	case a.Kind() == row.TimeOfDay && b.Kind() == row.String, a.Kind() == row.String && b.Kind() == row.TimeOfDay:
		return strings.Compare(a.Text(), b.Text()), nil
	}
	return 0, errUnlike
}

// isFloatBesideFraction reports whether one of two fractions has no more digits than a float, as a literal has.
// The other's further digits then say nothing.
func isFloatBesideFraction(a, b row.Value) bool {
	areFractions := a.Kind() >= row.Float && b.Kind() >= row.Float
	return areFractions && (a.IsComputedFloat() || b.IsComputedFloat())
}

// asMoment is like asTime, but also takes a declared date or timestamp outside the range of event times.
func asMoment(v row.Value) (time.Time, error) {
	if v.IsMoment() {
		return v.Time(), nil
	}
	return asTime(v)
}

func ordering(holds func(order int) bool) expr.PairOperator {
	return func(a, b row.Value) (row.Value, error) {
		order, err := compare(a, b)
		if err != nil {
			return row.Value{}, fmt.Errorf("%s cannot be compared with %s", a.Describe(), b.Describe())
		}
		return row.OfBool(holds(order)), nil
	}
}

func misfit(symbol string, a, b row.Value) error {
	return fmt.Errorf("%s cannot take %s and %s", symbol, a.Describe(), b.Describe())
}

func numeric(symbol string, op expr.PairOperator) expr.PairOperator {
	return func(a, b row.Value) (row.Value, error) {
		if !a.IsNumber() || !b.IsNumber() {
			return row.Value{}, misfit(symbol, a, b)
		}
		return op(a, b)
	}
}

// exactBeside takes a short fraction such as 1.19 for the decimal that it spells, if the other operand is a decimal.
func exactBeside(other, v row.Value) row.Value {
	const mostDigits = 15
	if other.Kind() != row.Decimal || v.Kind() != row.Float {
		return v
	}
	text := v.Text()
	if len(text) > mostDigits || strings.ContainsAny(text, "eE") {
		return v
	}
	_, fraction, _ := strings.Cut(text, ".")
	if exact, ok := row.ToDecimal(v, len(fraction)); ok {
		return exact
	}
	return v
}

func plus(a, b row.Value) (row.Value, error) {
	switch {
	case a.IsNumber() && b.IsNumber():
		return row.Add(exactBeside(b, a), exactBeside(a, b))
	case a.Kind() == row.String && b.Kind() == row.String:
		return row.OfString(a.Text() + b.Text()), expr.CheckSize(a.HeapSize() + b.HeapSize())
	case b.Kind() == row.Duration:
		return shift(a, b, row.Add)
	case a.Kind() == row.Duration:
		return shift(b, a, row.Add)
	}
	return row.Value{}, misfit("+", a, b)
}

func minus(a, b row.Value) (row.Value, error) {
	switch {
	case a.IsNumber() && b.IsNumber():
		return row.Subtract(exactBeside(b, a), exactBeside(a, b))
	case b.Kind() == row.Duration:
		return shift(a, b, row.Subtract)
	case !a.IsNumber() && !b.IsNumber(), a.Kind() == row.Time, b.Kind() == row.Time:
		if x, err := asTime(a); err == nil {
			if y, err := asTime(b); err == nil {
				return ofNanos(row.Subtract(row.OfInt(x.UnixNano()), row.OfInt(y.UnixNano())))
			}
		}
	}
	return row.Value{}, misfit("-", a, b)
}

func times(a, b row.Value) (row.Value, error) {
	switch {
	case a.IsNumber() && b.IsNumber():
		return row.Multiply(exactBeside(b, a), exactBeside(a, b))
	case a.IsNumber() && b.Kind() == row.Duration:
		return ofNanos(row.Multiply(a, row.OfInt(int64(b.Duration()))))
	case a.Kind() == row.Duration && b.IsNumber():
		return times(b, a)
	}
	return row.Value{}, misfit("*", a, b)
}

func power(a, b row.Value) (row.Value, error) { return row.OfFloat(math.Pow(a.Float(), b.Float())) }

func span(operands []row.Value) (row.Value, error) {
	from, to := operands[0], operands[1]
	if from.Kind() != row.Int || to.Kind() != row.Int {
		return row.Value{}, misfit("..", from, to)
	}
	var elements []row.Value
	if from.Int() <= to.Int() {
		last := uint64(to.Int() - from.Int())
		if last >= 1_000_000 {
			return row.Value{}, fmt.Errorf("the range %d..%d is longer than the limit of a million", from.Int(), to.Int())
		}
		for i := range int64(last + 1) {
			elements = append(elements, row.OfInt(from.Int()+i))
		}
	}
	return row.OfArray(elements), nil
}

// inRange is `x in a..b` without building the range.
func inRange(v []row.Value) (row.Value, error) {
	x := v[0]
	whole := x.IsNumber() && x.Float() == math.Trunc(x.Float())
	return row.OfBool(whole && row.Compare(v[1], x) <= 0 && row.Compare(x, v[2]) <= 0), nil
}

func contained(a, b row.Value) (row.Value, error) {
	switch {
	case b.Kind() == row.Array:
		return search(a, b.Elements()), nil
	case hasMembers(b) && a.Kind() == row.String:
		for name := range b.Members() {
			if name == a.Text() {
				return row.OfBool(true), nil
			}
		}
		return row.OfBool(false), nil
	}
	return row.Value{}, misfit("in", a, b)
}

func containedIn(array row.Value) expr.PairOperator {
	elements := slices.Values(slices.Collect(array.Elements()))
	return func(a, _ row.Value) (row.Value, error) { return search(a, elements), nil }
}

// search is null when v is not found but an element is null, as in SQL.
func search(v row.Value, elements func(func(row.Value) bool)) row.Value {
	result := row.OfBool(false)
	for element := range elements {
		if equal(v, element) {
			return row.OfBool(true)
		}
		if element.IsNull() {
			result = element
		}
	}
	return result
}

func textual(symbol string, holds func(a, b string) bool) expr.PairOperator {
	return func(a, b row.Value) (row.Value, error) {
		if a.Kind() != row.String || b.Kind() != row.String {
			return row.Value{}, misfit(symbol, a, b)
		}
		return row.OfBool(holds(a.Text(), b.Text())), nil
	}
}

func matcher(pattern string) (expr.PairOperator, error) {
	compiled, err := regexp.Compile(pattern)
	return textual("matches", func(text, _ string) bool { return compiled.MatchString(text) }), err
}

func matches(a, b row.Value) (row.Value, error) {
	if b.HeapSize() > maxPattern {
		return row.Value{}, fmt.Errorf("a pattern that comes from a record may have at most %d bytes", maxPattern)
	}
	op, err := matcher(b.Text())
	if err != nil {
		return row.Value{}, err
	}
	return op(a, b)
}

// OfText makes text of bytes that need not be UTF-8.
func OfText(s string) (row.Value, error) {
	if !utf8.ValidString(s) {
		return row.Value{}, fmt.Errorf("%q is not UTF-8 text", row.Excerpt(s))
	}
	return row.OfString(s), nil
}
