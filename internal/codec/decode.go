package codec

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/fxamacker/cbor/v2"
)

// maxSharedString is the longest string that shares an allocation. It bounds what a
// string that outlives its neighbours keeps alive.
const maxSharedString = 256

// A decoder holds strings back, so that several of them share one allocation.
type decoder struct {
	reader
	pending [8]pendingString
	waiting int
}

type pendingString struct {
	dst      *string
	end, len int
}

func (p *plan) decodeAll(src []byte, ptr unsafe.Pointer) error {
	if p.kind == kindCBOR {
		return p.methods(ptr).(cbor.Unmarshaler).UnmarshalCBOR(src)
	}
	d := decoder{reader: reader{src: src}}
	if err := d.decode(p, ptr, 0); err != nil {
		return err
	}
	d.flushStrings()
	return d.end()
}

// decode reads one item into the zero value at ptr.
func (d *decoder) decode(p *plan, ptr unsafe.Pointer, depth int) (err error) {
	switch p.kind {
	case kindBool:
		*(*bool)(ptr), err = d.bool()
		return err
	case kindFloat32, kindFloat64:
		return d.decodeFloat(p, ptr)
	case kindString:
		return d.decodeString((*string)(ptr))
	case kindByteArray:
		b, err := d.bytes()
		if err == nil && len(b) != p.len {
			return wrongLength(len(b), p.len)
		}
		copy(unsafe.Slice((*byte)(ptr), p.len), b)
		return err
	case kindTime:
		*(*time.Time)(ptr), err = d.time()
		return err
	case kindBigInt, kindBinary, kindCBOR:
		return d.decodeOwn(p, ptr)
	case kindStruct:
		return d.decodeStruct(p, ptr, depth)
	case kindTuple:
		return d.decodeTuple(p, ptr, depth)
	case kindArray:
		return d.decodeElements(p, ptr, depth)
	case kindBytes, kindSlice, kindMap, kindPointer:
		return d.decodeReference(p, ptr, depth+1)
	default:
		n, negative, err := d.integer()
		if err != nil {
			return err
		}
		return p.storeInteger(ptr, n, negative)
	}
}

func wrongLength(stored, want int) error {
	return fmt.Errorf("%d elements are stored where %d are expected", stored, want)
}

func (d *decoder) decodeFloat(p *plan, ptr unsafe.Pointer) error {
	if p.kind == kindFloat32 && d.left() > 4 && d.take(cborFloat32) {
		// Going through float64 would change the bits of some NaNs.
		*(*uint32)(ptr) = binary.BigEndian.Uint32(d.src[d.pos:])
		d.pos += 4
		return nil
	}
	f, err := d.float()
	if p.kind == kindFloat32 && float64(float32(f)) != f {
		return fmt.Errorf("the stored number does not fit in %s", p.kind)
	}
	p.storeFloat(ptr, f)
	return err
}

func (d *decoder) decodeString(dst *string) error {
	b, err := d.bytes()
	if len(b) <= 1 || len(b) > maxSharedString {
		*dst = string(b)
		return err
	}
	if d.waiting == len(d.pending) {
		d.flushStrings()
	}
	d.pending[d.waiting] = pendingString{dst: dst, end: d.pos, len: len(b)}
	d.waiting++
	return nil
}

func (d *decoder) flushStrings() {
	if d.waiting == 0 {
		return
	}
	total := 0
	for _, s := range d.pending[:d.waiting] {
		total += s.len
	}
	shared := make([]byte, total)
	for _, s := range d.pending[:d.waiting] {
		copy(shared, d.src[s.end-s.len:s.end])
		*s.dst, shared = unsafe.String(&shared[0], s.len), shared[s.len:]
	}
	d.waiting = 0
}

func (d *decoder) decodeStruct(p *plan, ptr unsafe.Pointer, depth int) error {
	n, err := d.count(majorMap)
	if err != nil {
		return err
	}
	for next := 0; n > 0; n-- {
		// Unless the type has changed, the fields come in order.
		if next >= len(p.fields) || !d.takeAll(p.fields[next].label) {
			next = d.findField(p)
			if next < 0 {
				if err := d.skipEntry(); err != nil {
					return err
				}
				next = 0
				continue
			}
		}
		f := &p.fields[next]
		next++
		if err := d.decode(f.plan, unsafe.Add(ptr, f.offset), depth); err != nil {
			return inField(f.name, err)
		}
	}
	return nil
}

// findField consumes the next name and returns its field, or returns -1 if p has none such.
func (d *decoder) findField(p *plan) int {
	for i := range p.fields {
		if d.takeAll(p.fields[i].label) {
			return i
		}
	}
	return -1
}

func (d *decoder) skipEntry() error {
	if _, err := d.item(); err != nil {
		return err
	}
	_, err := d.item()
	return err
}

func (d *decoder) decodeTuple(p *plan, ptr unsafe.Pointer, depth int) error {
	n, err := d.count(majorArray)
	if err != nil {
		return err
	}
	if n != len(p.fields) {
		return wrongLength(n, len(p.fields))
	}
	for _, f := range p.fields {
		if err := d.decode(f.plan, unsafe.Add(ptr, f.offset), depth); err != nil {
			return inField(f.name, err)
		}
	}
	return nil
}

func (d *decoder) decodeElements(p *plan, ptr unsafe.Pointer, depth int) error {
	n, err := d.count(majorArray)
	switch {
	case err != nil:
		return err
	case p.kind == kindSlice:
		p.makeSlice(ptr, n)
	case n != p.len:
		return wrongLength(n, p.len)
	}
	first, _ := p.elements(ptr)
	for i := 0; i < n && err == nil; i++ {
		err = d.decode(p.elem, p.elem.index(first, i), depth)
	}
	return err
}

func (d *decoder) decodeReference(p *plan, ptr unsafe.Pointer, depth int) error {
	switch {
	case d.take(cborNull):
		return nil
	case p.kind == kindBytes:
		b, err := d.bytes()
		*(*[]byte)(ptr) = bytes.Clone(b)
		return err
	case depth > maxDepth:
		return errTooDeep
	case p.kind == kindSlice:
		*(*[]byte)(ptr) = nil // damaged data may name a field twice
		return d.decodeElements(p, ptr, depth)
	case p.kind == kindMap:
		return d.decodeMap(p, ptr, depth)
	}
	target := p.elem.allocate()
	*(*unsafe.Pointer)(ptr) = target
	if d.take(cborUndefined) {
		return p.elem.decodeAll([]byte{cborNull}, target)
	}
	return d.decode(p.elem, target, depth)
}

func (d *decoder) decodeMap(p *plan, ptr unsafe.Pointer, depth int) error {
	n, err := d.count(majorMap)
	if err != nil {
		return err
	}
	m := reflect.MakeMapWithSize(p.typ, n)
	p.at(ptr).Set(m)
	key, value := p.key.allocate(), p.elem.allocate()
	k, v := p.key.at(key), p.elem.at(value)
	for range n {
		if err := d.decode(p.key, key, depth); err != nil {
			return err
		}
		if err := d.decode(p.elem, value, depth); err != nil {
			return err
		}
		d.flushStrings() // the map copies the entry
		m.SetMapIndex(k, v)
		k.SetZero()
		v.SetZero()
	}
	return nil
}

func (d *decoder) decodeOwn(p *plan, ptr unsafe.Pointer) error {
	read := d.item
	if p.kind == kindBinary {
		read = d.bytes
	}
	data, err := read()
	switch {
	case err != nil:
		return err
	case p.kind == kindBinary:
		return p.methods(ptr).(encoding.BinaryUnmarshaler).UnmarshalBinary(data)
	case p.kind == kindCBOR:
		return p.methods(ptr).(cbor.Unmarshaler).UnmarshalCBOR(data)
	}
	return library.Unmarshal(data, p.methods(ptr))
}
