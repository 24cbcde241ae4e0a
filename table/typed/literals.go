package typed

import (
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Number returns a literal: an INT or BIGINT if it fits, a DOUBLE if it has an exponent, and otherwise a DECIMAL.
func Number(written string) (*expr.Expr, error) {
	v := cast.ParseNumber(written)
	whole, fraction, hasPoint := strings.Cut(strings.TrimLeft(written, "+-0"), ".")
	var t types.Type
	switch {
	case strings.ContainsAny(written, "eE"):
		t = types.Of(types.Double)
	case hasPoint || v.Kind() != row.Int:
		t = types.DecimalOf(max(len(whole), 1)+len(fraction), len(fraction))
	case v.Int() >= math.MinInt32 && v.Int() <= math.MaxInt32:
		t = types.Of(types.Int)
	default:
		t = types.Of(types.BigInt)
	}
	v, err := cast.To(v, notNull(t))
	if err != nil || t.Precision > types.MaxPrecision || math.IsInf(v.Float(), 0) {
		return nil, fmt.Errorf("the number %s is out of range; a DECIMAL has at most %d digits",
			row.Excerpt(written), types.MaxPrecision)
	}
	return expr.Literal(v, notNull(t)), nil
}

var fractionOfSecond = regexp.MustCompile(`:\d+\.(\d{1,9})`)

// Typed returns the literal that is written as a keyword and quoted text: DATE, TIME, TIMESTAMP, or X for bytes.
func Typed(kind, written string) (*expr.Expr, error) {
	if kind == "X" {
		data, err := hex.DecodeString(written)
		if err != nil {
			return nil, fmt.Errorf("%q is not pairs of hexadecimal digits", row.Excerpt(written))
		}
		return expr.Literal(row.OfBytes(string(data)), notNull(types.Of(types.Bytes))), nil
	}
	t, err := types.Named(kind)
	if err != nil {
		return nil, err
	}
	t.Precision = 0
	if digits := fractionOfSecond.FindStringSubmatch(written); digits != nil && t.Kind != types.Date {
		t.Precision = len(digits[1])
	}
	v, err := cast.To(row.OfString(written), t)
	if err != nil {
		return nil, fmt.Errorf("%q is not a valid %s", row.Excerpt(written), kind)
	}
	return expr.Literal(v, notNull(t)), nil
}

var (
	unitsInOrder = []string{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}
	intervalForm = regexp.MustCompile(`^([-+]?)(\d+(?:[- :]\d+)*)(\.\d+)?$`)
)

// Interval returns the literal INTERVAL 'written' from TO to. With one unit, to is empty.
func Interval(written, from, to string) (*expr.Expr, error) {
	names, spelt := []string{from}, from
	if to != "" {
		first, last := slices.Index(unitsInOrder, from), slices.Index(unitsInOrder, to)
		if first < 0 || last <= first || units[from].kind != units[to].kind {
			return nil, fmt.Errorf("an interval cannot go from %s to %s", from, to)
		}
		names, spelt = unitsInOrder[first:last+1], from+" TO "+to
	}
	invalid := fmt.Errorf("%q is not an interval of %s", row.Excerpt(written), spelt)
	form := intervalForm.FindStringSubmatch(strings.TrimSpace(written))
	hasStrayFraction := form != nil && form[3] != "" && names[len(names)-1] != "SECOND"
	if form == nil || units[from].length == 0 || hasStrayFraction {
		return nil, invalid
	}
	parts := strings.FieldsFunc(form[2], func(r rune) bool { return r < '0' || r > '9' })
	if len(parts) != len(names) {
		return nil, invalid
	}
	fraction, _ := time.ParseDuration("0" + form[3] + "s") // The pattern has checked it.
	total := int64(fraction)
	for i, part := range parts {
		n, err := strconv.ParseInt(part, 10, 64)
		if err != nil || !fitsInterval(units[from].kind, float64(total)+float64(n)*float64(units[names[i]].length)) {
			return nil, errLongInterval
		}
		total += n * units[names[i]].length
	}
	if form[1] == "-" {
		total = -total
	}
	t := notNull(types.Of(units[from].kind))
	return expr.Literal(ofInterval(t.Kind, total), t), nil
}

// ofInterval returns a number of months or of nanoseconds as a value.
func ofInterval(kind types.Kind, length int64) row.Value {
	if kind == types.Months {
		return row.OfInt(length)
	}
	return row.OfDuration(time.Duration(length))
}
