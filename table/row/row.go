package row

import (
	"encoding/binary"
	"unsafe"

	"github.com/weirstream/weir/connectors"
)

// Change says whether a row is added to its table or removed from it. The two halves of an
// update may be parted or swapped on their way, so operators go by [Change.Sign] alone.
type Change uint8

// The changes.
const (
	Insert Change = iota
	UpdateBefore
	UpdateAfter
	Delete
)

// Sign is 1 for an addition, and -1 for a removal.
func (c Change) Sign() int64 { return 1 - 2*int64(c&1) }

// Removes reports whether the row leaves its table.
func (c Change) Removes() bool { return c&1 == 1 }

// String is the change's mark in the _op field of output.
func (c Change) String() string { return [...]string{"+I", "-U", "+U", "-D"}[c] }

// Row is one change to a table.
type Row struct {
	// Values is lent for the call that the row is emitted in. A step must not alter it, and copies it to keep it.
	Values []Value
	Change Change
	// Late says that the row was at or behind Watermark, which was its own split's, when it was read.
	Late      bool
	Watermark int64
	// Origin says where the row was read. It is zero for a row that a step made.
	Origin connectors.Origin
	// Time takes the event time from a source's reader to the source's task. From there on the stream carries it,
	// which for a removal is the time of its addition. In a source's removal, Time then says when that happened.
	Time int64
}

// With returns r with other values.
func (r Row) With(values []Value) Row {
	r.Values = values
	return r
}

// Immutable tells the codec that state cannot be changed through a Row.
func (Row) Immutable() {}

// HeapSize returns the bytes that r refers to.
func (r Row) HeapSize() int {
	size := len(r.Values) * int(unsafe.Sizeof(Value{}))
	for i := range r.Values {
		size += len(r.Values[i].text)
	}
	return size
}

const lateFlag = 4

// AppendBinary appends the row as it travels between workers.
func (r Row) AppendBinary(dst []byte) ([]byte, error) {
	if r.Late {
		dst = binary.LittleEndian.AppendUint64(append(dst, byte(r.Change)|lateFlag), uint64(r.Watermark))
	} else {
		dst = append(dst, byte(r.Change))
	}
	if r.Change.Removes() {
		dst = binary.AppendVarint(dst, r.Time)
	}
	var space [128]byte
	origin, err := r.Origin.AppendBinary(space[:0])
	dst = append(binary.AppendUvarint(dst, uint64(len(origin))), origin...)
	for i := range r.Values {
		dst = r.Values[i].appendCBOR(dst)
	}
	return dst, err
}

// UnmarshalBinary reverses AppendBinary.
func (r *Row) UnmarshalBinary(data []byte) error {
	if len(data) < 2 || data[0]&lateFlag != 0 && len(data) < 10 {
		return errDamaged
	}
	*r = Row{Change: Change(data[0]) & Delete, Late: data[0]&lateFlag != 0}
	data = data[1:]
	if r.Late {
		r.Watermark, data = int64(binary.LittleEndian.Uint64(data)), data[8:]
	}
	if r.Change.Removes() {
		var size int
		r.Time, size = binary.Varint(data)
		data = data[max(size, 0):] // A damaged number fails as the length below.
	}
	length, start := binary.Uvarint(data)
	if start <= 0 || length > uint64(len(data)-start) {
		return errDamaged
	}
	origin, items := data[start:start+int(length)], string(data[start+int(length):])
	count, ok := checkedItems(items)
	if !ok {
		return errDamaged
	}
	r.Values = Packed{items}.AppendValues(make([]Value, 0, count))
	return r.Origin.UnmarshalBinary(origin)
}

// Packed is a row's values as state keeps them, in one allocation that shares memory with nothing.
// Two are == exactly if their values are the same and are spelled alike.
type Packed struct{ items string }

// Pack returns the values as state keeps them.
func Pack(values ...Value) Packed { return Packed{packItems(values)} }

// AppendValues appends the values to dst.
func (p Packed) AppendValues(dst []Value) []Value {
	for rest := p.items; rest != ""; {
		var v Value
		v, rest = cutValue(rest)
		dst = append(dst, v)
	}
	return dst
}

// List returns the values as an array.
func (p Packed) List() Value { return Value{kind: Array, extra: packedItems, text: p.items} }

// Packed reverses [Packed.List]. It has no values for anything that is not such an array.
func (v Value) Packed() Packed {
	if v.kind != Array || !v.isPacked() {
		return Packed{}
	}
	return Packed{v.text}
}

// Bytes returns the row's identity. The bytes are part of the stored format.
func (p Packed) Bytes() string { return p.items }

// Immutable tells the codec that a Packed needs no copying.
func (Packed) Immutable() {}

// HeapSize returns the bytes that p refers to.
func (p Packed) HeapSize() int { return len(p.items) }

// MarshalCBOR stores the values as an array.
func (p Packed) MarshalCBOR() ([]byte, error) { return p.AppendCBOR(nil), nil }

// AppendCBOR appends what MarshalCBOR returns.
func (p Packed) AppendCBOR(dst []byte) []byte {
	return append(append(append(dst, openArray...), p.items...), closer...)
}

// UnmarshalCBOR reverses MarshalCBOR. It reads a row of format 1 as one value, a record.
func (p *Packed) UnmarshalCBOR(data []byte) error {
	if items, isArray := enclosed(string(data), openArray); isArray {
		if _, ok := checkedItems(items); !ok {
			return errDamaged
		}
		p.items = items
		return nil
	}
	record, ok := recordOfFormat1(string(data))
	if !ok {
		return errDamaged
	}
	*p = Pack(record)
	return nil
}
