package format

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Raw has rows of one field, which is the whole line or message.
type Raw struct{ LittleEndian bool }

var rawSizes = map[types.Kind]int{
	types.Boolean: 1, types.TinyInt: 1, types.SmallInt: 2, types.Int: 4, types.BigInt: 8, types.Float: 4, types.Double: 8,
}

// RawHolds reports whether the format can hold the type.
func RawHolds(t types.Type) bool {
	return t.Kind == types.String || t.Kind == types.Bytes || rawSizes[t.Kind] > 0
}

// NewDecoder implements [Format].
func (r Raw) NewDecoder(fields types.Schema, _ []bool) Decoder {
	values := make([]row.Value, 1)
	return func(data []byte) (_ plan.Decoded, err error) {
		values[0], err = r.read(data, fields[0].Type)
		return plan.Decoded{Added: values}, err
	}
}

func (r Raw) read(data []byte, t types.Type) (row.Value, error) {
	size := rawSizes[t.Kind]
	switch {
	case data == nil:
		return row.Value{}, nil
	case t.Kind == types.String:
		return row.OfString(strings.ToValidUTF8(string(data), "\uFFFD")), nil
	case t.Kind == types.Bytes:
		return row.OfBytes(string(data)), nil
	case len(data) != size:
		return row.Value{}, fmt.Errorf("the record has %d bytes, but a raw %v has %d", len(data), t.Kind, size)
	}
	var bits uint64
	for i := range size {
		if r.LittleEndian {
			i = size - 1 - i
		}
		bits = bits<<8 | uint64(data[i])
	}
	switch t.Kind {
	case types.Boolean:
		return row.OfBool(bits != 0), nil
	case types.Float:
		return cast.OfFloat32(math.Float32frombits(uint32(bits))), nil
	case types.Double:
		return row.OfDouble(math.Float64frombits(bits)), nil
	}
	unused := 64 - 8*size
	return row.OfInt(int64(bits) << unused >> unused), nil
}

// Append implements [Format].
func (r Raw) Append(dst []byte, fields types.Schema, values []row.Value, _ row.Change) ([]byte, error) {
	v, kind := values[0], fields[0].Type.Kind
	if v.IsNull() {
		return dst, nil
	}
	if dst == nil {
		dst = []byte{} // Empty text is an empty message, and no tombstone.
	}
	bits := uint64(v.Int())
	switch kind {
	case types.String:
		return append(dst, v.Text()...), nil
	case types.Bytes:
		return append(dst, v.Bytes()...), nil
	case types.Float:
		bits = uint64(math.Float32bits(float32(v.Float())))
	case types.Double:
		bits = math.Float64bits(v.Float())
	}
	start := len(dst)
	for i := range rawSizes[kind] {
		dst = append(dst, byte(bits>>(8*i)))
	}
	if !r.LittleEndian {
		slices.Reverse(dst[start:])
	}
	return dst, nil
}
