package icebergrow

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/internal/iceberg"
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/row"
)

// Fill converts a record's fields into the values of the columns of the same names. It looks only at
// the columns at the positions wanted, unless that is nil. A field without a column is an error unless it is null.
func Fill(values []iceberg.Value, record row.Value, columns iceberg.Fields, wanted []int) (err error) {
	clear(values)
	at := -1
	for name, member := range record.Members() {
		at++
		if at >= len(columns) || columns[at].Name != name { // Fields mostly come in the columns' order.
			at = columns.Index(name)
		}
		switch {
		case wanted != nil && !slices.Contains(wanted, at), at < 0 && member.IsNull():
		case at < 0:
			return fmt.Errorf("%w; add it to the table, or leave the field out", iceberg.NoColumn("", name, columns))
		default:
			values[at], err = valueOf(member, &columns[at].Type)
			if err != nil {
				return iceberg.InColumn(name, err)
			}
		}
	}
	return nil
}

func valueOf(v row.Value, t *iceberg.Type) (iceberg.Value, error) {
	var parts []row.Value
	switch hasMembers := v.Kind() == row.Object || v.Kind() == row.Map; {
	case v.IsNull():
		return iceberg.Value{}, nil
	case t.Kind == iceberg.Struct && hasMembers:
		fields := make([]iceberg.Value, len(t.Fields))
		return iceberg.OfParts(fields), Fill(fields, v, t.Fields, nil)
	case t.Kind == iceberg.List && v.Kind() == row.Array:
		parts = slices.Collect(v.Elements())
	case t.Kind == iceberg.Map && v.Kind() == row.Map:
		for key, value := range v.Entries() {
			parts = append(parts, key, value)
		}
	case t.Kind == iceberg.Map && hasMembers:
		for name, value := range row.OfFields(v.Members()).Members() { // which has each name once
			parts = append(parts, row.OfString(name), value)
		}
	case len(t.Fields) > 0:
		return iceberg.Value{}, fmt.Errorf("%s is no %v", v.Describe(), t)
	default:
		return scalar(v, t)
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

func scalar(v row.Value, t *iceberg.Type) (iceberg.Value, error) {
	if t.Kind == iceberg.UUID && v.Kind() == row.Bytes {
		return iceberg.OfBytes(v.Bytes()), nil
	}
	v, err := cast.To(v, scalarType(t))
	if err != nil {
		return iceberg.Value{}, err
	}
	switch t.Kind {
	case iceberg.Boolean:
		return iceberg.OfBool(v.IsTrue()), nil
	case iceberg.Int, iceberg.Long:
		return iceberg.OfInt(v.Int()), nil
	case iceberg.Float:
		return iceberg.OfFloat(float64(float32(v.Float()))), nil
	case iceberg.Double:
		return iceberg.OfFloat(v.Float()), nil
	case iceberg.Decimal:
		return iceberg.OfUnscaled(v.Unscaled()), nil
	case iceberg.Date, iceberg.Time, iceberg.Timestamp, iceberg.TimestampTZ:
		return iceberg.OfTime(v.Time(), t.Kind), nil
	case iceberg.UUID:
		return iceberg.OfUUID(v.Bytes())
	}
	return iceberg.OfBytes(v.Bytes()), nil
}
