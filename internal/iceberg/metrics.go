package iceberg

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// An extent sums up values without parts.
type extent struct {
	nulls, nans  int64
	lower, upper Value
}

func (e *extent) add(v Value, t *Type) {
	switch {
	case !v.Present:
		e.nulls++
	case t.isFloating() && math.IsNaN(v.float()):
		e.nans++
	case !e.lower.Present:
		e.lower, e.upper = v, v
	case compare(v, e.upper, t) > 0:
		e.upper = v
	case compare(v, e.lower, t) < 0:
		e.lower = v
	}
}

func (e *extent) addRange(r partitionRange, t *Type) {
	if r.HasNull {
		e.nulls++
	}
	if r.HasNaN != nil && *r.HasNaN {
		e.nans++
	}
	if r.Lower != nil && r.Upper != nil {
		e.add(ofBound(*r.Lower, t), t)
		e.add(ofBound(*r.Upper, t), t)
	}
}

func (e *extent) asRange(t Type) partitionRange {
	r := partitionRange{HasNull: e.nulls > 0, HasNaN: new(e.nans > 0)}
	if e.lower.Present {
		r.Lower, r.Upper = new(e.lower.bound(t)), new(e.upper.bound(t))
	}
	return r
}

// A gauge measures a column of one file, so that readers can tell when to pass over that.
type gauge struct {
	extent
	field Field
	path  []int
	// length is how much of text or bytes a bound may show. It is 0 where the table wants no bounds.
	length int
}

// gauges returns one for each field that is in no list or map, unless the table's properties want no metrics of it.
func gauges(fields Fields, properties map[string]string, prefix string, path []int) (all []gauge) {
	for i, f := range fields {
		g := gauge{field: f, path: append(path[:len(path):len(path)], i)}
		mode := strings.ToLower(cmp.Or(properties["write.metadata.metrics.column."+prefix+f.Name],
			properties["write.metadata.metrics.default"], "truncate(16)"))
		if mode == "full" {
			g.length = math.MaxInt
		}
		_, _ = fmt.Sscanf(mode, "truncate(%d)", &g.length) // Other modes have no length.
		switch {
		case f.Type.Kind == Struct:
			all = append(all, gauges(f.Type.Fields, properties, prefix+f.Name+".", g.path)...)
		case !f.Type.isNested() && mode != "none":
			all = append(all, g)
		}
	}
	return all
}

func (g *gauge) report(file *dataFile) {
	id, t := g.field.ID, g.field.Type
	file.Values = append(file.Values, ofColumn[int64]{id, file.Rows})
	file.Nulls = append(file.Nulls, ofColumn[int64]{id, g.nulls})
	if t.isFloating() {
		file.NaNs = append(file.NaNs, ofColumn[int64]{id, g.nans})
	}
	if !g.lower.Present || g.length <= 0 || t.Kind == UUID { // Readers disagree on the order of UUIDs.
		return
	}
	lower, upper := g.lower, g.upper
	if t.Kind == String || t.Kind == Binary {
		lower, upper = truncated(lower, t, g.length), roundedUp(upper, t, g.length)
	}
	file.Lower = append(file.Lower, ofColumn[[]byte]{id, lower.bound(t)})
	if upper.Present {
		file.Upper = append(file.Upper, ofColumn[[]byte]{id, upper.bound(t)})
	}
}

// roundedUp returns text or bytes of at most that length that are no less than v, or null if there are none.
func roundedUp(v Value, t Type, length int) Value {
	short := truncated(v, t, length).Bytes
	if short == v.Bytes {
		return v
	}
	for short != "" {
		last, size := rune(short[len(short)-1]), 1
		if t.Kind == String {
			last, size = utf8.DecodeLastRuneInString(short)
		}
		short = short[:len(short)-size]
		switch {
		case t.Kind == String && utf8.ValidRune(last+1):
			return OfBytes(short + string(last+1))
		case t.Kind == Binary && last < math.MaxUint8:
			return OfBytes(short + string([]byte{byte(last + 1)}))
		}
	}
	return Value{}
}
