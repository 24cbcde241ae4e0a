package parquet

import (
	"fmt"
	"strings"

	"github.com/weirstream/weir/internal/parquetfile"
	"github.com/weirstream/weir/internal/wholefile"
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Encoding returns how the file connector writes records of a type. What the type leaves open, each file's values decide.
func Encoding(record types.Type) *wholefile.Encoding[row.Value] {
	if record.Kind != types.Row && record.Kind != types.Record {
		record = types.RecordOf(nil)
	}
	root := fieldOf("", record)
	return parquetfile.Encoding(root.Fields, root.Open, func(dst []byte, v row.Value) ([]byte, error) {
		return Append(dst, v, record)
	})
}

// kinds lacks what has no counterpart. A duration is written as its text, and months as their number.
var kinds = [...]parquetfile.Kind{
	types.Boolean: parquetfile.Bool, types.TinyInt: parquetfile.Int8, types.SmallInt: parquetfile.Int16,
	types.Int: parquetfile.Int32, types.BigInt: parquetfile.Int64, types.Decimal: parquetfile.Decimal,
	types.Float: parquetfile.Float32, types.Double: parquetfile.Float64,
	types.String: parquetfile.Text, types.Bytes: parquetfile.Bytes,
	types.Date: parquetfile.Date, types.Time: parquetfile.Time,
	types.Timestamp: parquetfile.Timestamp, types.Instant: parquetfile.Instant,
	types.Duration: parquetfile.Text, types.Months: parquetfile.Int32,
	types.Array: parquetfile.List, types.Map: parquetfile.Map, types.Row: parquetfile.Struct, types.Record: parquetfile.Struct,
}

// fieldOf makes every column optional, so that files stay alike when a NOT NULL comes or goes.
func fieldOf(name string, t types.Type) parquetfile.Field {
	f := parquetfile.Field{Name: name, Kind: kinds[t.Kind], Precision: t.Precision, Scale: t.Scale, Open: t.Kind == types.Record}
	if t.Kind == types.Bytes || t.Kind == types.String {
		f.Precision = 0 // a limit, and no fixed length
	}
	for _, part := range t.Fields {
		f.Fields = append(f.Fields, fieldOf(part.Name, part.Type))
	}
	return f
}

// Append stages a value, cast to a type.
func Append(dst []byte, v row.Value, t types.Type) (_ []byte, err error) {
	hasMembers := v.Kind() == row.Object || v.Kind() == row.Map
	switch {
	case hasMembers && (t.Kind == types.Row || t.Kind == types.Record):
		return appendStruct(dst, v, t)
	case v.Kind() == row.Array && t.Kind == types.Array:
	default:
		v, err = cast.To(v, t)
		if err != nil {
			return dst, err
		}
	}
	switch v.Kind() {
	case row.Object:
		return appendStruct(dst, v, types.RecordOf(nil))
	case row.Array:
		return appendList(dst, v, t.Element())
	case row.Map:
		return appendMap(dst, v, t)
	}
	return appendScalar(dst, v), nil
}

func appendScalar(dst []byte, v row.Value) []byte {
	switch v.Kind() {
	case row.Null:
		return parquetfile.AppendNull(dst)
	case row.Bool:
		return parquetfile.AppendBool(dst, v.IsTrue())
	case row.Int:
		// 7.0 belongs to a column of floats, even in a file that has no 7.5.
		if isPointed := strings.Contains(v.Bytes(), "."); isPointed && int64(v.Float()) == v.Int() {
			return parquetfile.AppendFloat(dst, v.Float())
		}
		return parquetfile.AppendInt(dst, v.Int())
	case row.Float:
		return parquetfile.AppendFloat(dst, v.Float())
	case row.BigInt, row.Decimal:
		return parquetfile.AppendDecimal(dst, v.Unscaled(), v.Scale())
	case row.Bytes:
		return parquetfile.AppendBytes(dst, v.Bytes())
	case row.Date:
		return parquetfile.AppendMoment(dst, parquetfile.Date, v.Time())
	case row.TimeOfDay:
		return parquetfile.AppendMoment(dst, parquetfile.Time, v.Time())
	case row.Timestamp:
		return parquetfile.AppendMoment(dst, parquetfile.Timestamp, v.Time())
	case row.Instant, row.Time:
		return parquetfile.AppendMoment(dst, parquetfile.Instant, v.Time())
	}
	return parquetfile.AppendText(dst, v.Text())
}

func appendList(dst []byte, v row.Value, element types.Type) (_ []byte, err error) {
	dst, start := parquetfile.Begin(dst, parquetfile.List)
	for part := range v.Elements() {
		dst, err = Append(dst, part, element)
		if err != nil {
			return dst, fmt.Errorf("an element: %w", err)
		}
	}
	return parquetfile.End(dst, start), nil
}

func appendMap(dst []byte, v row.Value, t types.Type) (_ []byte, err error) {
	var keyType types.Type
	if t.Kind == types.Map {
		keyType = t.Key()
	}
	dst, start := parquetfile.Begin(dst, parquetfile.Map)
	for key, value := range v.Entries() {
		dst, err = Append(dst, key, keyType)
		if err == nil {
			dst, err = Append(dst, value, t.Element())
		}
		if err != nil {
			return dst, fmt.Errorf("entry %q: %w", row.Excerpt(key.Text()), err)
		}
	}
	return parquetfile.End(dst, start), nil
}

func appendStruct(dst []byte, v row.Value, t types.Type) (_ []byte, err error) {
	var space [24]row.Value
	values, next, hasOthers := append(space[:0], make([]row.Value, len(t.Fields))...), 0, len(t.Fields) == 0
	if !hasOthers {
		for name, member := range v.Members() {
			at := next // Members mostly come in the declared order.
			if at >= len(t.Fields) || t.Fields[at].Name != name {
				at = t.Fields.Index(name)
			}
			if at < 0 {
				hasOthers = true
			} else {
				values[at], next = member, at+1
			}
		}
	}
	dst, start := parquetfile.Begin(dst, parquetfile.Struct)
	for i, f := range t.Fields {
		dst, err = Append(dst, values[i], f.Type)
		if err != nil {
			return dst, fmt.Errorf("field %q: %w", f.Name, err)
		}
	}
	if hasOthers && t.Kind == types.Record {
		for name, member := range v.Members() {
			if t.Fields.Index(name) < 0 {
				dst, _ = Append(parquetfile.AppendText(dst, name), member, types.Type{}) // which takes any value
			}
		}
	}
	return parquetfile.End(dst, start), nil
}
