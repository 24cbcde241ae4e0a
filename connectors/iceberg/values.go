package iceberg

import (
	"fmt"
	"iter"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/weirstream/weir/connectors/internal/reflected"
	"github.com/weirstream/weir/internal/iceberg"
)

// dereferenced returns the zero Value for nil.
func dereferenced(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil() {
		return reflect.Value{}
	}
	return v
}

func hasMembers(v reflect.Value) bool {
	return v.Kind() == reflect.Struct || v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String
}

// members yields a struct's fields by the names of their columns, or a map's entries.
func members(v reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		switch v.Kind() {
		case reflect.Map:
			for key, value := range v.Seq2() {
				if !yield(key.String(), value) {
					return
				}
			}
		case reflect.Struct:
			for _, m := range membersOf(v.Type()) {
				field, _ := v.FieldByIndexErr(m.Index) // It is the zero Value below an embedded nil.
				if !yield(m.column, field) {
					return
				}
			}
		}
	}
}

// structValue converts the members for the columns at the positions wanted or, if that is nil, all.
func structValue(v reflect.Value, columns iceberg.Fields, wanted []int) (_ iceberg.Value, err error) {
	parts := make([]iceberg.Value, len(columns))
	for name, member := range members(v) {
		switch at := columns.Index(name); {
		case wanted != nil && !slices.Contains(wanted, at):
		case at < 0:
			return iceberg.Value{}, iceberg.NoColumn("", name, columns)
		default:
			parts[at], err = valueOf(member, &columns[at].Type)
			if err != nil {
				return iceberg.Value{}, iceberg.InColumn(name, err)
			}
		}
	}
	return iceberg.OfParts(parts), nil
}

func valueOf(v reflect.Value, t *iceberg.Type) (iceberg.Value, error) {
	v = dereferenced(v)
	var parts []reflect.Value
	switch kind := v.Kind(); {
	case !v.IsValid():
		return iceberg.Value{}, nil
	case t.Kind == iceberg.Struct && hasMembers(v):
		return structValue(v, t.Fields, nil)
	case t.Kind == iceberg.List && (kind == reflect.Slice || kind == reflect.Array):
		for _, element := range v.Seq2() {
			parts = append(parts, element)
		}
	case t.Kind == iceberg.Map && kind == reflect.Map:
		for key, value := range v.Seq2() {
			parts = append(parts, key, value)
		}
	default:
		return scalarValue(v, t)
	}
	converted := make([]iceberg.Value, len(parts))
	for i, part := range parts {
		var err error
		converted[i], err = valueOf(part, &t.Fields[i%len(t.Fields)].Type)
		if err != nil {
			return iceberg.Value{}, err
		}
	}
	return iceberg.OfParts(converted), nil
}

func scalarValue(v reflect.Value, t *iceberg.Type) (iceberg.Value, error) {
	switch t.Kind {
	case iceberg.Boolean:
		if v.Kind() == reflect.Bool {
			return iceberg.OfBool(v.Bool()), nil
		}
	case iceberg.Int, iceberg.Long, iceberg.Float, iceberg.Double, iceberg.Decimal:
		if number, fits := numberValue(v, t); fits {
			return number, nil
		}
	case iceberg.Date, iceberg.Time, iceberg.Timestamp, iceberg.TimestampTZ:
		if at, is := reflect.TypeAssert[time.Time](v); is {
			return iceberg.OfTime(at, t.Kind), nil
		}
	case iceberg.String:
		if text, is := textOf(v); is {
			return iceberg.OfBytes(text), nil
		}
	case iceberg.UUID, iceberg.Binary, iceberg.Fixed:
		if isBytes(v.Type()) {
			return iceberg.OfBytes(string(reflected.Addressable(v).Bytes())), nil
		}
		if text, is := textOf(v); is && t.Kind == iceberg.UUID {
			return iceberg.OfUUID(text)
		}
	}
	return iceberg.Value{}, fmt.Errorf("the %v %.60q does not fit the type %v", v.Type(), fmt.Sprint(v), t)
}

func textOf(v reflect.Value) (string, bool) {
	text, isText, err := reflected.Text(v)
	return text, isText && err == nil
}

// numberValue rounds only to a float's digits, or to a decimal's places.
func numberValue(v reflect.Value, t *iceberg.Type) (iceberg.Value, bool) {
	isInteger := t.Kind == iceberg.Int || t.Kind == iceberg.Long
	var text string
	switch {
	case v.CanInt() && isInteger:
		return iceberg.OfInt(v.Int()), true
	case v.CanFloat() && (t.Kind == iceberg.Float || t.Kind == iceberg.Double):
		return iceberg.OfFloat(v.Float()), true
	case v.CanInt():
		text = strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		text = strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		text = strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	default:
		text, _ = textOf(v)
	}
	n, isNumber := new(big.Rat).SetString(text)
	switch {
	case !isNumber:
		return iceberg.Value{}, false
	case isInteger:
		return iceberg.OfInt(n.Num().Int64()), n.IsInt() && n.Num().IsInt64()
	case t.Kind == iceberg.Decimal:
		return iceberg.OfRounded(n, t.Scale), true
	}
	f, _ := n.Float64()
	return iceberg.OfFloat(f), true
}
