package connect

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// The most characters in generated text, and the most elements in all the arrays and maps of one value.
const maxLength, maxElements = 1 << 20, 10_000

func datagenKeys(v vocabulary, o options) {
	v.add(applied, "", "rows-per-second number-of-rows")
	for _, c := range o.Columns {
		v.addField("fields."+c.Name+".", c.Type)
	}
}

func (v vocabulary) addField(prefix string, t types.Type) {
	v.add(applied, prefix, "kind min max max-past length var-len start end null-rate")
	for i, name := range partNames(t) {
		v.addField(prefix+name+".", t.Fields[i].Type)
	}
}

// partNames returns what options call the parts of a nested type.
func partNames(t types.Type) []string {
	switch t.Kind {
	case types.Array:
		return []string{"element"}
	case types.Map:
		return []string{"key", "value"}
	}
	return t.Fields.Names()
}

// A maker makes the value of a field in the row with that number.
type maker func(index int64) row.Value

// A generator reads the options of generated fields.
type generator struct {
	// rows is where the shortest sequence ends, or the table does.
	rows int64
}

func datagenSource(o options) *plan.Source {
	o.refuseMetadata("datagen has none")
	g := generator{rows: o.integer("number-of-rows", math.MaxInt64, 1, math.MaxInt64)}
	var makers []maker
	for _, c := range o.Columns {
		makers = append(makers, g.field(o.under("fields."+c.Name+"."), c.Type, 1))
	}
	input := &plan.Generator{Start: time.Unix(0, 0), Interval: time.Nanosecond}
	if g.rows < math.MaxInt64 {
		input.Count = g.rows
	}
	source := plan.NewSource(input, o.Schema())
	source.RateLimit = float64(o.integer("rows-per-second", 10_000, 1, math.MaxInt64))
	source.Decoding = func(wanted []bool) func(plan.Reading) (plan.Decoded, error) {
		values := make([]row.Value, len(makers))
		return func(in plan.Reading) (plan.Decoded, error) {
			for i, next := range makers {
				if wanted[i] {
					values[i] = next(in.Offset)
				}
			}
			return plan.Decoded{Added: values}, nil
		}
	}
	return source
}

// field returns the maker of a field of which each row has that many copies.
func (g *generator) field(o options, t types.Type, copies int64) maker {
	if o.oneOf("kind", "random", "sequence") == "sequence" {
		return g.sequence(o, t)
	}
	var next maker
	if t.Kind >= types.Array {
		next = g.nested(o, t, copies)
	} else {
		next = randomScalar(o, t)
	}
	nullRate := o.number("null-rate", 0)
	outOfRange := nullRate < 0 || nullRate > 1
	forbidden := nullRate > 0 && t.NotNull
	if outOfRange || forbidden {
		o.fail("null-rate", "must be from 0 to 1, and 0 for a column that is NOT NULL")
	}
	return func(index int64) row.Value {
		if nullRate > 0 && rand.Float64() < nullRate {
			return row.Value{}
		}
		return next(index)
	}
}

func integerRange(kind types.Kind) (least, most int64) {
	unused := map[types.Kind]int{types.TinyInt: 56, types.SmallInt: 48, types.Int: 32}[kind]
	return math.MinInt64 >> unused, math.MaxInt64 >> unused
}

func (g *generator) sequence(o options, t types.Type) maker {
	if !t.Kind.IsNumber() && t.Kind != types.String {
		o.fail("kind", "is sequence, which needs a column of numbers or text")
	}
	o.required("start")
	o.required("end")
	least, most := integerRange(t.Kind)
	start := o.integer("start", 0, least, most)
	if length := o.integer("end", 0, start, most) - start + 1; length > 0 { // or else it has overflowed
		g.rows = min(g.rows, length)
	}
	return func(index int64) row.Value { return orNull(cast.To(row.OfInt(start+index), t)) }
}

// orNull gives null for a number that is too large for its decimal type, as a cast does.
func orNull(v row.Value, err error) row.Value {
	if err != nil {
		return row.Value{}
	}
	return v
}

func (g *generator) nested(o options, t types.Type, copies int64) maker {
	length := int64(1)
	if t.Kind != types.Row {
		length = o.integer("length", 3, 0, maxElements)
	}
	copies *= length
	if copies > maxElements {
		o.fail("length", "makes for more than the limit of %d elements in a value", maxElements)
	}
	var makers []maker
	names := partNames(t)
	for i, name := range names {
		makers = append(makers, g.field(o.under(name+"."), t.Fields[i].Type, copies))
	}
	return func(index int64) row.Value {
		var parts []row.Value
		for range length {
			for _, next := range makers {
				parts = append(parts, next(index))
			}
		}
		switch t.Kind {
		case types.Array:
			return row.OfList(parts)
		case types.Map:
			return mapOf(parts)
		}
		return new(row.Builder).Of(names, parts)
	}
}

// mapOf leaves out the pairs whose keys repeat.
func mapOf(pairs []row.Value) row.Value {
	distinct, seen := pairs[:0], map[row.Value]bool{}
	for i := 0; i < len(pairs); i += 2 {
		if !seen[pairs[i]] {
			seen[pairs[i]], distinct = true, append(distinct, pairs[i], pairs[i+1])
		}
	}
	return row.OfMap(distinct)
}

func randomScalar(o options, t types.Type) maker {
	switch {
	case t.Kind == types.Boolean:
		return func(int64) row.Value { return row.OfBool(rand.N(2) == 0) }
	case t.Kind.IsInteger():
		least, most := integerRange(t.Kind)
		least = o.integer("min", least, least, most)
		most = o.integer("max", most, least, most)
		return func(int64) row.Value { return row.OfInt(between(least, most)) }
	case t.Kind.IsNumber():
		return randomFraction(o, t)
	case t.Kind == types.String || t.Kind == types.Bytes:
		return randomText(o, t)
	case t.Kind < types.Date || t.Kind > types.Instant:
		o.Fail("datagen cannot make a value of the type %v", t)
	}
	past := o.duration("max-past")
	of := map[types.Kind]func(time.Time) row.Value{
		types.Date: row.OfDate, types.Time: row.OfTimeOfDay, types.Timestamp: row.OfTimestamp, types.Instant: row.OfInstant,
	}[t.Kind]
	return func(int64) row.Value {
		age := time.Duration(between(0, int64(past)))
		return of(cast.Truncate(time.Now().Add(-age).In(o.Zone), min(t.Precision, 3)))
	}
}

func between(least, most int64) int64 {
	if span := uint64(most-least) + 1; span != 0 {
		return least + int64(rand.Uint64N(span))
	}
	return int64(rand.Uint64())
}

func randomFraction(o options, t types.Type) maker {
	largest := math.MaxFloat64
	switch t.Kind {
	case types.Float:
		largest = math.MaxFloat32
	case types.Decimal:
		largest = math.Pow10(t.Precision-t.Scale)*(1-1e-15) - math.Pow10(-t.Scale)
	}
	least, most := max(o.number("min", 0), -largest), min(o.number("max", largest), largest)
	if least > most {
		o.fail("min", "must not be more than the max, or than the type holds")
	}
	return func(int64) row.Value {
		share := rand.Float64()
		return orNull(cast.To(row.OfDouble(least*(1-share)+most*share), t))
	}
}

func randomText(o options, t types.Type) maker {
	usual, longest := int64(100), int64(maxLength)
	if t.Precision > 0 {
		longest = min(int64(t.Precision), maxLength)
		usual = longest
	}
	longest = o.integer("length", usual, 1, longest)
	shortest := longest
	if o.flag("var-len") {
		shortest = 1
	}
	return func(int64) row.Value {
		digits := make([]byte, between(shortest, longest))
		for i := range digits {
			digits[i] = "0123456789abcdef"[rand.N(16)]
		}
		if t.Kind == types.Bytes {
			return row.OfBytes(string(digits))
		}
		return row.OfString(string(digits))
	}
}
