// Package pgvalue maps PostgreSQL's types to Weir's, and reads and writes values in the text form that the
// sessions of package pg use. It is safe for concurrent use.
package pgvalue

import (
	"fmt"

	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/table/types"
)

var kinds = map[uint32]types.Kind{
	pg.Bool: types.Boolean, pg.Bytea: types.Bytes,
	pg.Int2: types.SmallInt, pg.Int4: types.Int, pg.Int8: types.BigInt, pg.OID: types.BigInt,
	pg.Numeric: types.Decimal, pg.Float4: types.Float, pg.Float8: types.Double,
	pg.Date: types.Date, pg.Time: types.Time, pg.Timestamp: types.Timestamp, pg.Timestamptz: types.Instant,
	pg.JSON: types.Any, pg.JSONB: types.Any,
}

// kindOf returns String for all that has no better kind, such as uuid, interval and enums.
func kindOf(t pg.Type) types.Kind {
	if t.Element != nil {
		return types.Array
	}
	if kind, known := kinds[t.OID]; known {
		return kind
	}
	return types.String
}

// TypeOf returns the type of a column that nobody declared. It is Any for JSON, and for a numeric that no
// DECIMAL can hold, whose values stay exact.
func TypeOf(t pg.Type) types.Type {
	const header, microseconds = 4, 6
	switch kind := kindOf(t); kind {
	case types.Array:
		return types.ArrayOf(TypeOf(*t.Element))
	case types.Decimal:
		precision, scale := int(t.Modifier-header)>>16, int(t.Modifier-header)&0xffff
		if t.Modifier < header || precision > types.MaxPrecision || scale > precision {
			return types.Type{}
		}
		return types.DecimalOf(precision, scale)
	case types.Time, types.Timestamp, types.Instant:
		if t.Modifier < 0 {
			return types.Type{Kind: kind, Precision: microseconds}
		}
		return types.Type{Kind: kind, Precision: int(t.Modifier)}
	default:
		return types.Of(kind)
	}
}

// Check returns an error if no value of a column can be one of the declared type, or the other way round.
func Check(column pg.Column, declared types.Type) error {
	if !fits(column.Type, declared) {
		return fmt.Errorf("the column %q is %s in PostgreSQL, which does not go with %v; declare it as %v",
			column.Name, column.Type.SQL, declared.Nullable(), suggested(column.Type))
	}
	return nil
}

func fits(t pg.Type, declared types.Type) bool {
	has, wants := kindOf(t), declared.Kind
	takesAll := wants == types.Any || wants == types.Null || wants == types.String
	switch {
	case has == types.Any || takesAll:
		return true
	case has == types.Array && wants == types.Array:
		return fits(*t.Element, declared.Element()) || fits(t, declared.Element()) // It may have more dimensions.
	case t.OID == pg.Interval:
		return wants == types.Duration
	}
	areNumbers := has.IsNumber() && wants.IsNumber()
	areMoments := isMoment(has) && isMoment(wants)
	return has == wants || areNumbers || areMoments
}

func isMoment(k types.Kind) bool {
	return k == types.Date || k == types.Timestamp || k == types.Instant
}

func suggested(t pg.Type) types.Type {
	if own := TypeOf(t); own.Kind != types.Any {
		return own
	}
	return types.DecimalOf(types.MaxPrecision, 18)
}
