package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A writer appends values in Avro's binary encoding.
type writer struct {
	// exact takes only values that would be read back as they are. Otherwise they are cast as for a declared type.
	exact bool
	// spareText writes a plain value that fits no branch of a union as text.
	spareText bool
}

var errNullKey = errors.New("a map's key is null, which Avro cannot hold")

func misfit(v row.Value, n *node) error {
	return fmt.Errorf("%s does not fit the type %v", v.Describe(), n)
}

func noField(n *node, name string) error {
	return fmt.Errorf("the %v has no field %q; add it there, or leave it out of what is written", n, name)
}

// root also writes a record of one field with a schema that is a single value.
func (w writer) root(dst []byte, n *node, v row.Value) ([]byte, error) {
	if !n.holdsRecords() && n.kind != mapKind {
		v = formats.Sole(v)
	}
	return w.value(dst, n, v)
}

func (w writer) value(dst []byte, n *node, v row.Value) ([]byte, error) {
	hasMembers := v.Kind() == row.Object || v.Kind() == row.Map
	mayConvert := hasMembers && !w.exact
	switch {
	case n.kind == unionKind:
		return w.branch(dst, n, v)
	case n.kind == nullKind && v.IsNull():
		return dst, nil
	case v.IsNull():
	case n.name == variableDecimal && v.IsNumber():
		if parts, ok := formats.DecimalParts(v); ok {
			return w.record(dst, n, parts)
		}
	case n.kind == recordKind && (v.Kind() == row.Object || mayConvert):
		return w.record(dst, n, v)
	case n.kind == mapKind && (v.Kind() == row.Map || mayConvert):
		return w.entries(dst, n, v)
	case n.kind == arrayKind && v.Kind() == row.Array:
		return w.elements(dst, n, v)
	case !hasMembers && v.Kind() != row.Array:
		if out, fits := w.scalar(dst, n, v); fits {
			return out, nil
		}
	}
	return nil, misfit(v, n)
}

// branch takes the first that holds the value exactly, or else the first that it can be cast to.
func (w writer) branch(dst []byte, n *node, v row.Value) ([]byte, error) {
	switch null := n.branch(nullKind); {
	case null >= 0 && v.IsNull():
		return binary.AppendVarint(dst, int64(null)), nil
	case null >= 0 && len(n.branches) == 2 && !w.spareText:
		return w.value(binary.AppendVarint(dst, int64(1-null)), n.branches[1-null], v)
	}
	for _, attempt := range slices.Compact([]writer{{exact: true, spareText: w.spareText}, w}) {
		for i, branch := range n.branches {
			if out, err := attempt.value(binary.AppendVarint(dst, int64(i)), branch, v); err == nil {
				return out, nil
			}
		}
	}
	if text := n.branch(stringKind); w.spareText && text >= 0 {
		return appendSized(binary.AppendVarint(dst, int64(text)), v.Text()), nil
	}
	return nil, misfit(v, n)
}

func (w writer) record(dst []byte, n *node, v row.Value) (_ []byte, err error) {
	type member struct {
		row.Value
		present bool
	}
	var space [16]member
	members, next := append(space[:0], make([]member, len(n.fields))...), 0
	for name, value := range v.Members() {
		if next >= len(n.fields) || n.fields[next].name != name {
			next = n.fieldAt(name)
		}
		if next >= 0 {
			members[next] = member{value, true}
		} else if !value.IsNull() {
			return nil, noField(n, name)
		}
		next++
	}
	for i, f := range n.fields {
		if members[i].present {
			dst, err = w.value(dst, f.node, members[i].Value)
		} else {
			dst, err = appendAbsent(dst, f)
		}
		if err != nil {
			return nil, formats.InField(f.name, err)
		}
	}
	return dst, nil
}

func appendAbsent(dst []byte, f field) ([]byte, error) {
	switch null := f.branch(nullKind); {
	case f.fallback != nil:
		encoded, err := f.fallback()
		return append(dst, encoded...), err
	case null >= 0:
		return binary.AppendVarint(dst, int64(null)), nil
	}
	return nil, errors.New("it is missing, and the schema gives it no default")
}

func (w writer) elements(dst []byte, n *node, v row.Value) (_ []byte, err error) {
	start, count := len(dst), 0
	for element := range v.Elements() {
		count++
		dst, err = w.value(dst, n.element, element)
		if err != nil {
			return nil, fmt.Errorf("element %d: %w", count, err)
		}
	}
	return asBlock(dst, start, count), nil
}

func (w writer) entries(dst []byte, n *node, v row.Value) (_ []byte, err error) {
	start, count := len(dst), 0
	if formats.HasNullKey(v) {
		return nil, errNullKey
	}
	for key, value := range v.Members() {
		count++
		dst, err = w.value(appendSized(dst, key), n.element, value)
		if err != nil {
			return nil, fmt.Errorf("entry %q: %w", row.Excerpt(key), err)
		}
	}
	return asBlock(dst, start, count), nil
}

// asBlock puts their count before the elements from start on, and the end after them.
func asBlock(dst []byte, start, count int) []byte {
	if count > 0 {
		var space [binary.MaxVarintLen64]byte
		dst = slices.Insert(dst, start, binary.AppendVarint(space[:0], int64(count))...)
	}
	return append(dst, 0)
}

func appendSized[T string | []byte](dst []byte, content T) []byte {
	return append(binary.AppendVarint(dst, int64(len(content))), content...)
}

// as returns v as a value of a type, if it is one of the kinds or may be cast.
func (w writer) as(v row.Value, t types.Type, kinds ...row.Kind) (row.Value, bool) {
	if w.exact && !slices.Contains(kinds, v.Kind()) {
		return v, false
	}
	v, err := cast.To(v, t)
	return v, err == nil
}

func (w writer) scalar(dst []byte, n *node, v row.Value) (_ []byte, fits bool) {
	switch n.kind {
	case booleanKind:
		v, fits = w.as(v, types.Of(types.Boolean), row.Bool)
		return append(dst, byte(v.Int())), fits
	case intKind, longKind:
		count, fits := w.integer(n, v)
		return binary.AppendVarint(dst, count), fits && (n.kind == longKind || count == int64(int32(count)))
	case floatKind:
		f, fits := w.float(v)
		narrowed := cast.OfFloat32(float32(f)).Float()
		mayRound := !w.exact && !math.IsInf(narrowed, 0)
		isKept := narrowed == f || math.IsNaN(f) || mayRound
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(f))), fits && isKept
	case doubleKind:
		f, fits := w.float(v)
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f)), fits
	case stringKind:
		v, fits = w.as(v, types.Of(types.String), row.String, row.Duration)
		return appendSized(dst, v.Bytes()), fits
	case enumKind:
		at := slices.Index(n.symbols, v.Text())
		return binary.AppendVarint(dst, int64(at)), at >= 0
	case bytesKind:
		data, fits := w.content(n, v)
		return appendSized(dst, data), fits
	case fixedKind:
		data, fits := w.content(n, v)
		return append(dst, data...), fits && len(data) == n.size
	}
	return nil, false
}

func (w writer) float(v row.Value) (float64, bool) {
	const exactUpTo = 1 << 53
	mustBeExact := w.exact && v.Kind() == row.Int
	if mustBeExact && (v.Int() > exactUpTo || v.Int() < -exactUpTo) {
		return 0, false
	}
	v, fits := w.as(v, types.Of(types.Double), row.Float, row.Int)
	return v.Float(), fits
}

var timeKinds = map[types.Kind][]row.Kind{
	types.Date: {row.Date}, types.Time: {row.TimeOfDay}, types.Timestamp: {row.Timestamp}, types.Instant: {row.Instant, row.Time},
}

func (w writer) integer(n *node, v row.Value) (_ int64, fits bool) {
	if n.unit == 0 || v.IsNumber() && !w.exact {
		v, fits = w.as(v, types.Of(types.BigInt), row.Int)
		return v.Int(), fits
	}
	v, fits = w.as(v, types.Type{Kind: n.means, Precision: 9}, timeKinds[n.means]...)
	if !fits {
		return 0, false
	}
	switch t := v.Time(); n.unit {
	case day:
		return v.Int(), true
	case time.Millisecond:
		return t.UnixMilli(), !w.exact || t.Nanosecond()%int(time.Millisecond) == 0
	case time.Microsecond:
		return t.UnixMicro(), true
	default:
		return t.UnixNano(), time.Unix(0, t.UnixNano()).Equal(t)
	}
}

func (w writer) content(n *node, v row.Value) (_ []byte, fits bool) {
	switch {
	case v.Kind() == row.Bytes && (n.means == types.Any || !w.exact):
		return []byte(v.Bytes()), true
	case n.means == types.String:
		id, err := uuid.Parse(v.Text())
		return id[:], err == nil
	case n.means != types.Decimal:
		v, fits = w.as(v, types.Of(types.Bytes))
		return []byte(v.Bytes()), fits
	case w.exact && v.Scale() > n.scale:
		return nil, false
	}
	v, fits = w.as(v, types.DecimalOf(n.precision, n.scale), row.Decimal, row.Int, row.BigInt)
	if !fits {
		return nil, false
	}
	return formats.BytesOfDecimal(v, n.size), true
}
