// Package icebergrow converts between a table's types and values and Iceberg's. It is safe for concurrent use.
package icebergrow

import (
	"github.com/weirstream/weir/internal/iceberg"
	"github.com/weirstream/weir/table/types"
)

// microDigits is how many digits Iceberg keeps after a time's seconds.
const microDigits = 6

// icebergKinds leaves out those that only a value can tell the column for.
var icebergKinds = map[types.Kind]iceberg.Kind{
	types.Boolean: iceberg.Boolean, types.TinyInt: iceberg.Int, types.SmallInt: iceberg.Int, types.Int: iceberg.Int,
	types.BigInt: iceberg.Long, types.Float: iceberg.Float, types.Double: iceberg.Double, types.Decimal: iceberg.Decimal,
	types.String: iceberg.String, types.Bytes: iceberg.Binary, types.Date: iceberg.Date, types.Time: iceberg.Time,
	types.Timestamp: iceberg.Timestamp, types.Instant: iceberg.TimestampTZ, types.Months: iceberg.Int,
	types.Duration: iceberg.String, types.Row: iceberg.Struct, types.Record: iceberg.Struct,
}

var ownKinds = [...]types.Kind{
	iceberg.Boolean: types.Boolean, iceberg.Int: types.Int, iceberg.Long: types.BigInt, iceberg.Float: types.Float,
	iceberg.Double: types.Double, iceberg.Decimal: types.Decimal, iceberg.String: types.String, iceberg.UUID: types.String,
	iceberg.Binary: types.Bytes, iceberg.Fixed: types.Bytes, iceberg.Date: types.Date, iceberg.Time: types.Time,
	iceberg.Timestamp: types.Timestamp, iceberg.TimestampTZ: types.Instant,
	iceberg.Struct: types.Row, iceberg.List: types.Array, iceberg.Map: types.Map,
}

// Offered returns what a job has for a column if its values are of that type.
func Offered(t types.Type) iceberg.Type {
	switch t.Kind {
	case types.Array:
		return iceberg.ListOf(Offered(t.Element()))
	case types.Map:
		return iceberg.MapOf(Offered(t.Key()), Offered(t.Element()))
	case types.Decimal:
		return iceberg.Type{Kind: iceberg.Decimal, Precision: t.Precision, Scale: t.Scale}
	}
	offered := iceberg.Type{Kind: icebergKinds[t.Kind]}
	if t.Kind == types.Record {
		offered.Open, offered.Also = true, []iceberg.Kind{iceberg.Map}
	}
	for _, f := range t.Fields {
		offered.Fields = append(offered.Fields, iceberg.Field{Name: f.Name, Required: f.Type.NotNull, Type: Offered(f.Type)})
	}
	return offered
}

// SchemaOf returns an Iceberg table's columns in SQL's types.
func SchemaOf(fields iceberg.Fields) (schema types.Schema) {
	for _, f := range fields {
		t := scalarType(&f.Type)
		t.Fields, t.NotNull = SchemaOf(f.Type.Fields), f.Required
		if t.Kind == types.Array || t.Kind == types.Map {
			for i := range t.Fields {
				t.Fields[i] = types.Field{Type: t.Fields[i].Type.Nullable()}
			}
		}
		schema = append(schema, types.Field{Name: f.Name, Type: t})
	}
	return schema
}

// scalarType leaves out a type's parts.
func scalarType(t *iceberg.Type) types.Type {
	own := types.Type{Kind: ownKinds[t.Kind], Precision: t.Precision, Scale: t.Scale}
	if own.Kind == types.Time || own.Kind == types.Timestamp || own.Kind == types.Instant {
		own.Precision = microDigits
	}
	return own
}
