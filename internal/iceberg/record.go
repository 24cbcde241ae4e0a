package iceberg

import (
	"encoding/binary"
	"errors"
	"math"
)

// A record is how a spool and a journal hold a change. Its key is the partition's values and then the primary key's.
// The rest is the row, or nothing for a delete. docs/formats.md has the layout.

var errDamaged = errors.New("the staged rows are damaged")

func appendValue(dst []byte, v Value, t *Type) []byte {
	if !v.Present {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	switch {
	case t.holdsBytes():
		return append(binary.AppendUvarint(dst, uint64(len(v.Bytes))), v.Bytes...)
	case !t.isNested():
		// With the sign flipped, numbers sort as their bytes do, so a file's keys lie close together.
		return binary.BigEndian.AppendUint64(dst, uint64(v.N^math.MinInt64))
	}
	dst = binary.AppendUvarint(dst, uint64(len(v.Parts)))
	for i, part := range v.Parts {
		dst = appendValue(dst, part, &t.Fields[i%len(t.Fields)].Type)
	}
	return dst
}

// A decoder reverses appendValue. Once it is damaged, what it returns means nothing.
type decoder struct {
	rest    string
	damaged bool
	// parts is reused, so values last only until the next start.
	parts []Value
}

func (d *decoder) start(data string) { d.rest, d.parts = data, d.parts[:0] }

func (d *decoder) take(length int) string {
	if length > len(d.rest) {
		d.damaged = true
		return string(make([]byte, length))
	}
	taken := d.rest[:length]
	d.rest = d.rest[length:]
	return taken
}

func (d *decoder) length() int {
	n, size := binary.Uvarint([]byte(d.rest[:min(len(d.rest), binary.MaxVarintLen64)]))
	if size <= 0 || n > uint64(len(d.rest)) {
		d.damaged = true
		return 0
	}
	d.rest = d.rest[size:]
	return int(n)
}

func (d *decoder) value(t *Type) Value {
	switch {
	case d.take(1)[0] == 0:
		return Value{}
	case t.holdsBytes():
		return OfBytes(d.take(d.length()))
	case !t.isNested():
		return OfInt(int64(binary.BigEndian.Uint64([]byte(d.take(8)))) ^ math.MinInt64)
	}
	return d.values(t.Fields, d.length())
}

// values reads the parts of a nested value.
func (d *decoder) values(fields Fields, count int) Value {
	d.parts = append(d.parts, make([]Value, count)...)
	parts := d.parts[len(d.parts)-count:]
	for i := range parts {
		parts[i] = d.value(&fields[i%len(fields)].Type)
	}
	return OfParts(parts)
}
