// Package cast gives values that were read as JSON or text the types that their columns were declared with.
// It is safe for concurrent use.
package cast

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// To returns v as a value of the type. It takes what plainly spells such a value, as "7" does an integer, and
// rounds only to the places that a decimal or a time was declared with. It also reverses [row.Key.AppendValues].
func To(v row.Value, t types.Type) (row.Value, error) {
	if v.IsNull() {
		if t.NotNull {
			return v, misfit(v, t)
		}
		return v, nil
	}
	switch t.Kind {
	case types.Any, types.Null:
		return v, nil
	case types.Array, types.Map, types.Row, types.Record:
		return nested(v, t)
	}
	converted, ok := scalar(v, t)
	if !ok {
		return v, misfit(v, t)
	}
	return converted, nil
}

// IsPlainly reports whether a cast to that kind would leave v as it is. It is quick, and knows only the commonest kinds.
func IsPlainly(v row.Value, kind types.Kind) bool {
	keepsSpelling := v.HeapSize() > 0 // as 7.0 does
	switch v.Kind() {
	case row.String:
		return kind == types.String
	case row.Int:
		fits := kind == types.BigInt || kind == types.Int && v.Int() == int64(int32(v.Int()))
		return fits && !keepsSpelling
	}
	return false
}

func misfit(v row.Value, t types.Type) error {
	return fmt.Errorf("%s does not fit the type %v", v.Describe(), t)
}

func scalar(v row.Value, t types.Type) (row.Value, bool) {
	switch {
	case t.Kind == types.String:
		return row.OfString(v.Text()), true
	case t.Kind == types.Boolean:
		return boolean(v)
	case t.Kind == types.Bytes:
		return bytes(v)
	case t.Kind.IsNumber() || t.Kind == types.Months:
		return number(v, t)
	}
	return onTheClock(v, t)
}

func boolean(v row.Value) (row.Value, bool) {
	if v.Kind() == row.Bool {
		return v, true
	}
	b, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(v.Text())))
	return row.OfBool(b), err == nil
}

func bytes(v row.Value) (row.Value, bool) {
	if v.Kind() != row.String {
		return v, v.Kind() == row.Bytes
	}
	data, err := base64.StdEncoding.DecodeString(v.Text())
	return row.OfBytes(string(data)), err == nil
}

var integerBits = [...]int{types.TinyInt: 8, types.SmallInt: 16, types.Int: 32, types.BigInt: 64, types.Months: 32}

func number(v row.Value, t types.Type) (row.Value, bool) {
	if v.Kind() == row.String {
		v = ParseNumber(v.Text())
	}
	if !v.IsNumber() {
		return v, false
	}
	switch t.Kind {
	case types.Double:
		return row.OfDouble(v.Float()), true
	case types.Float:
		return OfFloat32(float32(v.Float())), true
	case types.Decimal:
		d, ok := row.ToDecimal(v, t.Scale)
		return d, ok && d.HasAtMost(t.Precision)
	}
	if v.Kind() != row.Int {
		v, _ = row.ParseNumber(string(v.AppendCanonical(nil))) // 1e3 is an integer too.
	}
	unused := 64 - integerBits[t.Kind]
	return row.OfInt(v.Int()), v.Kind() == row.Int && v.Int()<<unused>>unused == v.Int()
}

// OfFloat32 returns the value of a FLOAT column: the double that is written as f is, so that 0.1 stays 0.1.
func OfFloat32(f float32) row.Value {
	widened, _ := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'g', -1, 32), 64)
	return row.OfDouble(widened)
}

// ParseNumber reads a number as people type one, such as " +7", ".5", "007" or "NaN". It gives null for other text.
func ParseNumber(text string) row.Value {
	text = strings.TrimSpace(text)
	if v, ok := row.ParseNumber(text); ok {
		return v
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.ContainsAny(text, "xX_") {
		return row.Value{}
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return row.OfDouble(f)
	}
	sign := ""
	if text[0] == '-' {
		sign = "-"
	}
	digits := strings.TrimSuffix(strings.TrimLeft(text, "+-0"), ".")
	if digits == "" || digits[0] < '0' || digits[0] > '9' {
		digits = "0" + digits
	}
	if v, ok := row.ParseNumber(sign + digits); ok {
		return v
	}
	return row.OfDouble(f)
}
