package parquet

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/weirstream/weir/internal/parquetfile"
)

var durationType = reflect.TypeFor[time.Duration]()

var naturalTypes = map[parquetfile.Kind]reflect.Type{
	parquetfile.Bool: reflect.TypeFor[bool](), parquetfile.Uint64: reflect.TypeFor[uint64](),
	parquetfile.Int32: reflect.TypeFor[int64](), parquetfile.Int64: reflect.TypeFor[int64](),
	parquetfile.Float32: reflect.TypeFor[float64](), parquetfile.Float64: reflect.TypeFor[float64](),
	parquetfile.Decimal: numberType, parquetfile.Bytes: reflect.TypeFor[[]byte](),
	parquetfile.Text: reflect.TypeFor[string](), parquetfile.UUID: reflect.TypeFor[string](),
	parquetfile.Date: timeType, parquetfile.Timestamp: timeType, parquetfile.Instant: timeType,
	parquetfile.Time: durationType, parquetfile.Interval: durationType,
	parquetfile.List: reflect.TypeFor[[]any](), parquetfile.Map: reflect.TypeFor[map[any]any](),
}

// naturalType is what an interface gets of a column.
func naturalType(c *parquetfile.Column) reflect.Type {
	if c.Kind == parquetfile.Map && c.Parts[0].Kind == parquetfile.Text {
		return reflect.TypeFor[map[string]any]()
	}
	return naturalTypes[c.Kind]
}

func takesText(t reflect.Type) bool {
	return t.Kind() == reflect.String || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// bindScalar returns nil if the column's values are not the type's.
func bindScalar(t reflect.Type, c *parquetfile.Column) filler {
	_, isNumber := numberKinds[t.Kind()]
	isFloat := t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64
	switch kind := c.Kind; {
	case kind == parquetfile.Bool && t.Kind() == reflect.Bool:
		return func(v reflect.Value) error { v.SetBool(c.Bool()); return nil }
	case (kind == parquetfile.Int32 || kind == parquetfile.Int64) && isNumber:
		return func(v reflect.Value) error { return setInt(v, c.Int()) }
	case kind == parquetfile.Uint64 && isNumber:
		return func(v reflect.Value) error { return parse(v, strconv.FormatUint(uint64(c.Int()), 10)) }
	case (kind == parquetfile.Float32 || kind == parquetfile.Float64) && isFloat:
		return func(v reflect.Value) error { v.SetFloat(c.Float()); return nil }
	case kind == parquetfile.Decimal && (isNumber || takesText(t)):
		return func(v reflect.Value) error { return parse(v, decimalText(c)) }
	case naturalTypes[kind] == timeType && t == timeType:
		return func(v reflect.Value) error { v.Set(reflect.ValueOf(c.Moment())); return nil }
	case kind == parquetfile.Time && t == durationType:
		return func(v reflect.Value) error { v.SetInt(c.Moment().UnixNano()); return nil }
	case kind == parquetfile.Interval && t == durationType:
		return func(v reflect.Value) error {
			d, err := c.Duration()
			v.SetInt(int64(d))
			return err
		}
	case kind >= parquetfile.Text && kind <= parquetfile.UUID:
		return bindBytes(t, c)
	}
	return nil
}

func bindBytes(t reflect.Type, c *parquetfile.Column) filler {
	switch {
	case c.Kind == parquetfile.UUID && takesText(t):
		return func(v reflect.Value) error { return parse(v, uuid.UUID(c.Bytes()).String()) }
	case takesText(t):
		return func(v reflect.Value) error { return parse(v, string(c.Bytes())) }
	case isBytes(t) && t.Kind() == reflect.Slice:
		return func(v reflect.Value) error { v.SetBytes(append([]byte{}, c.Bytes()...)); return nil }
	case isBytes(t):
		return func(v reflect.Value) error {
			data := c.Bytes()
			copy(v.Bytes(), data)
			if len(data) != t.Len() {
				return fmt.Errorf("%d bytes do not fit a %v", len(data), t)
			}
			return nil
		}
	case c.Kind == parquetfile.JSON:
		return func(v reflect.Value) error { return json.Unmarshal(c.Bytes(), v.Addr().Interface()) }
	}
	return nil
}

func decimalText(c *parquetfile.Column) string {
	small, large := c.Decimal()
	if large == nil {
		large = big.NewInt(small)
	}
	return parquetfile.SpellDecimal(large, c.Scale)
}

func setInt(v reflect.Value, n int64) error {
	switch {
	case v.CanInt() && !v.OverflowInt(n):
		v.SetInt(n)
	case v.CanUint() && n >= 0 && !v.OverflowUint(uint64(n)):
		v.SetUint(uint64(n))
	case v.CanFloat():
		v.SetFloat(float64(n))
	default:
		return fmt.Errorf("%d does not fit a %v", n, v.Type())
	}
	return nil
}

// parse sets a variable to what the text spells.
func parse(v reflect.Value, text string) (err error) {
	whole, fraction, _ := strings.Cut(text, ".")
	if strings.Trim(fraction, "0") != "" {
		whole = text // which is no integer
	}
	unmarshaler, unmarshals := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr())
	switch {
	case v.Type() == timeType:
		err = parseTime(v, text)
	case unmarshals:
		return unmarshaler.UnmarshalText([]byte(text))
	case v.Kind() == reflect.String:
		v.SetString(text)
	case isAny(v.Type()):
		v.Set(reflect.ValueOf(text))
	case v.CanInt():
		var n int64
		n, err = strconv.ParseInt(whole, 10, v.Type().Bits())
		v.SetInt(n)
	case v.CanUint():
		var n uint64
		n, err = strconv.ParseUint(whole, 10, v.Type().Bits())
		v.SetUint(n)
	default:
		err = json.Unmarshal([]byte(text), v.Addr().Interface())
	}
	if err != nil {
		return fmt.Errorf("%.60q does not fit a %v", text, v.Type())
	}
	return nil
}

func parseTime(v reflect.Value, text string) (err error) {
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		var t time.Time
		t, err = time.Parse(layout, text)
		if err == nil {
			v.Set(reflect.ValueOf(t))
			break
		}
	}
	return err
}
