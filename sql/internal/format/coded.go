package format

import (
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Coded is any format whose values have types of their own, such as Avro. Columns go by name, and are cast.
type Coded struct {
	formats.Codec
	IgnoreErrors bool
	encode       formats.Encoder
}

// NewDecoder implements [Format].
func (c Coded) NewDecoder(fields types.Schema, wanted []bool) Decoder {
	selection := selectionOf(fields, pathsOf(nil, fields, wanted))
	decode := c.Decoder(selection)
	found, values := make([]row.Value, len(selection.Paths)), make([]row.Value, len(fields))
	columns := codedColumns(fields, wanted)
	return leniency(c.IgnoreErrors).records(func(data []byte) (none plan.Decoded, err error) {
		if data == nil {
			return none, nil
		}
		if err := decode(data, found); err != nil {
			return none, err
		}
		for i, v := range found {
			column := &columns[i]
			if !v.IsNull() && v.Kind() != column.ready {
				v, err = cast.To(v, column.Type)
				if err != nil {
					return none, inField(column.Name, err)
				}
			}
			values[column.at] = v
		}
		return plan.Decoded{Added: values}, nil
	})
}

// A codedColumn is one that is wanted. A value of the kind ready needs no cast.
type codedColumn struct {
	types.Field
	at    int
	ready row.Kind
}

var readyKinds = map[types.Kind]row.Kind{
	types.Boolean: row.Bool, types.BigInt: row.Int, types.String: row.String, types.Bytes: row.Bytes,
}

func codedColumns(fields types.Schema, wanted []bool) (columns []codedColumn) {
	for at, field := range fields {
		if wanted[at] {
			field.Type = field.Type.Nullable()
			columns = append(columns, codedColumn{field, at, readyKinds[field.Type.Kind]})
		}
	}
	return columns
}

// CastColumn gives a value its column's type. It leaves NOT NULL to the reader, which knows which rows must be whole.
func CastColumn(v row.Value, t types.Type) (row.Value, error) { return cast.To(v, t.Nullable()) }

// WritingTo implements [Bound].
func (c Coded) WritingTo(to Destination, fields types.Schema) (_ Format, err error) {
	c.encode, err = c.Encoder(formats.Target{Destination: to, Type: types.RowOf(fields)})
	return c, err
}

// Append implements [Format], for what [Coded.WritingTo] has returned.
func (c Coded) Append(dst []byte, fields types.Schema, values []row.Value, _ row.Change) ([]byte, error) {
	return c.encode(dst, recordOf(fields, values))
}

func recordOf(fields types.Schema, values []row.Value) row.Value {
	var b row.Builder
	for i := range fields {
		b.Add(fields[i].Name, values[i])
	}
	return b.Record()
}
