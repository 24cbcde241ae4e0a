package typed

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/timefmt"
	"github.com/weirstream/weir/table/types"
)

// A conversion gets a value that is not null.
type conversion func(row.Value) (row.Value, error)

func (convert conversion) orNull(v row.Value) (row.Value, error) {
	if v.IsNull() {
		return v, nil
	}
	return convert(v)
}

// Cast returns CAST(e AS to) or, if try is set, TRY_CAST, which gives null for a value that does not convert.
func Cast(e *expr.Expr, to types.Type, try bool, s Settings) (*expr.Expr, error) {
	from := e.Type
	// A decimal that does not fit is null.
	staysNotNull := from.NotNull && !try
	to.NotNull = staysNotNull && (to.Kind != types.Decimal || holdsAllOf(to, from))
	if from.Equal(to) {
		return e, nil
	}
	if from.Kind == types.Null {
		return expr.Literal(row.Value{}, to), nil
	}
	convert := conversionOf(from, to, s.zone())
	if convert == nil {
		return nil, fmt.Errorf("a %v cannot be cast to %v", from.Nullable(), to.Nullable())
	}
	bind := func(_ *expr.Expr, args []expr.Term) (expr.Term, error) {
		return expr.Term{Eval: func(f *expr.Frame) (row.Value, error) {
			v, err := args[0].Eval(f)
			if err != nil {
				return v, err
			}
			converted, err := convert.orNull(v)
			if err != nil && try {
				return row.Value{}, nil
			}
			return converted, err
		}}, nil
	}
	return expr.Call(&expr.Function{Name: "CAST AS " + to.Nullable().String(), Bind: bind}, to, e), nil
}

// cast returns e as it is along with an error, so that a call's arguments stay whole.
func (c call) cast(e *expr.Expr, to types.Type) (*expr.Expr, error) {
	converted, err := Cast(e, to, false, Settings{Zone: c.zone})
	return cmp.Or(converted, e), err
}

func holdsAllOf(decimal, from types.Type) bool {
	from = asDecimal(from)
	return from.Kind == types.Decimal && from.Scale <= decimal.Scale &&
		from.Precision-from.Scale <= decimal.Precision-decimal.Scale
}

func unchanged(v row.Value) (row.Value, error) { return v, nil }

// conversionOf returns nil if there is no cast between the types.
func conversionOf(from, to types.Type, zone *time.Location) conversion {
	isClock := func(t types.Type) bool { return isMoment(t.Kind) || t.Kind == types.Time }
	isTimeToDate := from.Kind == types.Time && to.Kind == types.Date
	switch {
	case from.Kind == types.Null || from.Equal(to):
		return unchanged
	case to.Kind == types.String:
		return func(v row.Value) (row.Value, error) {
			return row.OfString(firstRunes(show(v, from, zone), to.Precision)), nil
		}
	case from.Kind == types.String:
		return fromText(to, zone)
	case from.Kind.IsNumber() && to.Kind.IsNumber():
		return func(v row.Value) (row.Value, error) { return toNumber(v, from, to), nil }
	case from.Kind == types.Boolean && to.Kind.IsNumber():
		return func(v row.Value) (row.Value, error) { return toNumber(row.OfInt(v.Int()), integer, to), nil }
	case from.Kind.IsInteger() && to.Kind == types.Boolean:
		return func(v row.Value) (row.Value, error) { return row.OfBool(v.Int() != 0), nil }
	case from.Kind == types.Bytes && to.Kind == types.Bytes:
		return fromText(to, zone)
	case isClock(from) && isClock(to) && !isTimeToDate:
		return func(v row.Value) (row.Value, error) { return toClock(v, to, zone), nil }
	case from.Kind == to.Kind && len(from.Fields) == len(to.Fields):
		return nestedConversion(from, to, zone)
	}
	return nil
}

func firstRunes(s string, limit int) string {
	if limit == 0 || len(s) <= limit {
		return s
	}
	first, _ := cutRunes(s, limit)
	return first
}

// toNumber cuts and wraps as Java does.
func toNumber(v row.Value, from, to types.Type) row.Value {
	switch {
	case to.Kind == types.Double:
		return row.OfDouble(v.Float())
	case to.Kind == types.Float:
		return cast.OfFloat32(float32(v.Float()))
	case to.Kind == types.Decimal:
		return fitted(v, to)
	case from.Kind.IsInteger():
		return wrapped(v.Int(), to.Kind)
	case from.Kind == types.Decimal:
		unit := powerOfTen(v.Scale())
		return wrapped(unit.Quo(v.Unscaled(), unit).Int64(), to.Kind)
	}
	most := int64(math.MaxInt32)
	if to.Kind == types.BigInt {
		most = math.MaxInt64
	}
	switch f := v.Float(); {
	case math.IsNaN(f):
		return row.OfInt(0)
	case f >= float64(most):
		return wrapped(most, to.Kind)
	case f <= float64(-most-1):
		return wrapped(-most-1, to.Kind)
	default:
		return wrapped(int64(f), to.Kind)
	}
}

// fitted rounds a number to a decimal type, and gives null if it is too large for that.
func fitted(v row.Value, decimal types.Type) row.Value {
	if rounded, ok := row.ToDecimal(v, decimal.Scale); ok && rounded.HasAtMost(decimal.Precision) {
		return rounded
	}
	return row.Value{}
}

var unusedBits = [...]int{types.TinyInt: 56, types.SmallInt: 48, types.Int: 32, types.BigInt: 0}

// wrapped keeps the bits of n that an integer kind has.
func wrapped(n int64, kind types.Kind) row.Value {
	return row.OfInt(n << unusedBits[kind] >> unusedBits[kind])
}

// wallClock returns a date, time, timestamp or instant as the zone's clock shows it.
func wallClock(v row.Value, zone *time.Location) time.Time {
	if v.Kind() == row.Instant {
		return v.Time().In(zone)
	}
	return v.Time()
}

func toClock(v row.Value, to types.Type, zone *time.Location) row.Value {
	t := cast.Truncate(wallClock(v, zone), to.Precision)
	switch {
	case to.Kind == types.Date:
		return row.OfDate(t)
	case to.Kind == types.Time:
		return row.OfTimeOfDay(t)
	case to.Kind == types.Timestamp:
		return row.OfTimestamp(t)
	case v.Kind() == row.Instant:
		return row.OfInstant(t)
	}
	return row.OfInstant(timefmt.InZone(t, zone))
}

// nestedConversion converts an array, a map or a row part by part.
func nestedConversion(from, to types.Type, zone *time.Location) conversion {
	converts := make([]conversion, len(from.Fields))
	for i, field := range from.Fields {
		converts[i] = conversionOf(field.Type, to.Fields[i].Type, zone)
	}
	if slices.ContainsFunc(converts, func(c conversion) bool { return c == nil }) {
		return nil
	}
	return func(v row.Value) (_ row.Value, err error) {
		parts := partsOf(v)
		for i := range parts {
			parts[i], err = converts[i%len(converts)].orNull(parts[i])
			if err != nil {
				return v, err
			}
		}
		return ofParts(to, parts), nil
	}
}

// partsOf returns an array's elements, a map's keys and values in turn, or a row's fields.
func partsOf(v row.Value) (parts []row.Value) {
	switch v.Kind() {
	case row.Array:
		return slices.Collect(v.Elements())
	case row.Map:
		for key, value := range v.Entries() {
			parts = append(parts, key, value)
		}
	default:
		for _, value := range v.Members() {
			parts = append(parts, value)
		}
	}
	return parts
}

// ofParts reverses [partsOf]. Where a map's key repeats, it keeps its first place and its last value.
func ofParts(t types.Type, parts []row.Value) row.Value {
	if t.Kind == types.Array {
		return row.OfList(parts)
	}
	if t.Kind != types.Map {
		return new(row.Builder).Of(t.Fields.Names(), parts)
	}
	var pairs []row.Value
	places := map[row.Key]int{}
	for i := 0; i < len(parts); i += 2 {
		key := row.KeyOf(parts[i])
		if at, seen := places[key]; seen {
			pairs[at+1] = parts[i+1]
		} else {
			places[key], pairs = len(pairs), append(pairs, parts[i], parts[i+1])
		}
	}
	return row.OfMap(pairs)
}
