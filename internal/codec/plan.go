package codec

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"
	"unsafe"
)

// A plan is all that encoding, decoding, copying and measuring need to know of one type.
// It is worked out once; after that, values are reached by offsets rather than by reflection.
type plan struct {
	kind   kind
	typ    reflect.Type
	size   uintptr
	json   bool
	len    int   // of an array
	key    *plan // of a map
	elem   *plan
	fields []field

	mutable  bool // holds something that can be changed in place
	indirect bool // refers to other memory

	ownClone reflect.Value // the Clone method, if it has one
	ownSize  bool
}

type field struct {
	name   string
	number bool
	label  string // the name in CBOR
	offset uintptr
	plan   *plan
}

var (
	timeType     = reflect.TypeFor[time.Time]()
	rawJSONType  = reflect.TypeFor[json.RawMessage]()
	jsonTextType = reflect.TypeFor[interface{ JSONText() }]()
)

// newPlan starts a plan. It reports whether the type is a leaf, with no parts to plan.
func newPlan(t reflect.Type) (p *plan, leaf bool) {
	p = &plan{typ: t, size: t.Size()}
	widths := map[uintptr]kind{1: 0, 2: 1, 4: 2, 8: 3}
	switch k := t.Kind(); {
	case k == reflect.Bool:
		p.kind = kindBool
	case reflect.Int <= k && k <= reflect.Int64:
		p.kind = kindInt8 + widths[p.size]
	case reflect.Uint <= k && k <= reflect.Uint64:
		p.kind = kindUint8 + widths[p.size]
	case k == reflect.Float32:
		p.kind = kindFloat32
	case k == reflect.Float64:
		p.kind = kindFloat64
	case k == reflect.String:
		p.kind, p.indirect, p.json = kindString, true, t.Implements(jsonTextType)
	case k == reflect.Slice && isByte(t.Elem()):
		p.kind, p.indirect, p.mutable = kindBytes, true, true
		p.json = t == rawJSONType || t.Implements(jsonTextType)
	case k == reflect.Array && isByte(t.Elem()):
		p.kind, p.len = kindByteArray, t.Len()
	case k == reflect.Struct && t.ConvertibleTo(timeType):
		p.kind = kindTime
	default:
		return p, false
	}
	return p, true
}

func isByte(t reflect.Type) bool { return t.Kind() == reflect.Uint8 && t.NumMethod() == 0 }

// refuse explains why the part of a type at path cannot be stored.
func refuse(path, format string, args ...any) error {
	return fmt.Errorf("%s %s", path, fmt.Sprintf(format, args...))
}

// at returns the addressable value of this type at ptr.
func (p *plan) at(ptr unsafe.Pointer) reflect.Value { return reflect.NewAt(p.typ, ptr).Elem() }

// methods returns a pointer to the value at ptr, which has all of the type's methods.
func (p *plan) methods(ptr unsafe.Pointer) any { return reflect.NewAt(p.typ, ptr).Interface() }

func (p *plan) allocate() unsafe.Pointer { return reflect.New(p.typ).UnsafePointer() }

// index returns the address of element i of the array, of this type's values, that starts at first.
func (p *plan) index(first unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(first, uintptr(i)*p.size)
}

// sliceHeader is the layout of every slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// elements returns the start and length of the slice or array at ptr.
func (p *plan) elements(ptr unsafe.Pointer) (unsafe.Pointer, int) {
	if p.kind == kindSlice {
		s := (*sliceHeader)(ptr)
		return s.data, s.len
	}
	return ptr, p.len
}

// makeSlice turns the nil slice at ptr into one of n zero values.
func (p *plan) makeSlice(ptr unsafe.Pointer, n int) {
	if n == 0 {
		*(*[]struct{})(ptr) = []struct{}{}
		return
	}
	p.at(ptr).Grow(n)
	(*sliceHeader)(ptr).len = n
}

// entries yields copies of each key and value of the map at ptr, valid until the next.
func (p *plan) entries(ptr unsafe.Pointer) func(yield func(key, value unsafe.Pointer) bool) {
	return func(yield func(key, value unsafe.Pointer) bool) {
		key, value := p.key.allocate(), p.elem.allocate()
		k, v := p.key.at(key), p.elem.at(value)
		for it := p.at(ptr).MapRange(); it.Next(); {
			k.SetIterKey(it)
			v.SetIterValue(it)
			if !yield(key, value) {
				return
			}
		}
	}
}

// isNil reports whether the slice, map or pointer at ptr is nil. Each starts with a pointer.
func isNil(ptr unsafe.Pointer) bool { return *(*unsafe.Pointer)(ptr) == nil }

// An integer of any kind is handled as CBOR does: a sign, and n for the number n or -1-n.

func loadInteger(k kind, ptr unsafe.Pointer) (n uint64, negative bool) {
	var v int64
	switch k {
	case kindInt64:
		v = *(*int64)(ptr)
	case kindInt32:
		v = int64(*(*int32)(ptr))
	case kindInt16:
		v = int64(*(*int16)(ptr))
	case kindInt8:
		v = int64(*(*int8)(ptr))
	case kindUint64:
		return *(*uint64)(ptr), false
	case kindUint32:
		v = int64(*(*uint32)(ptr))
	case kindUint16:
		v = int64(*(*uint16)(ptr))
	default:
		v = int64(*(*uint8)(ptr))
	}
	return splitSign(v)
}

func splitSign(v int64) (n uint64, negative bool) { return uint64(v ^ v>>63), v < 0 }

func joinSign(n uint64, negative bool) int64 {
	if negative {
		return ^int64(n)
	}
	return int64(n)
}

func (k kind) holds(n uint64, negative bool) bool {
	return n>>k.magnitudeBits() == 0 && (!negative || k.signed())
}

func (p *plan) storeInteger(ptr unsafe.Pointer, n uint64, negative bool) error {
	if !p.kind.holds(n, negative) {
		return fmt.Errorf("the stored number does not fit in %s", p.kind)
	}
	switch v := joinSign(n, negative); p.size {
	case 8:
		*(*int64)(ptr) = v
	case 4:
		*(*int32)(ptr) = int32(v)
	case 2:
		*(*int16)(ptr) = int16(v)
	default:
		*(*int8)(ptr) = int8(v)
	}
	return nil
}

func (p *plan) storeFloat(ptr unsafe.Pointer, f float64) {
	if p.kind == kindFloat32 {
		*(*float32)(ptr) = float32(f)
	} else {
		*(*float64)(ptr) = f
	}
}
