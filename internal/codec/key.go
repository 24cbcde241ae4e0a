package codec

import (
	"cmp"
	"fmt"
	"reflect"
	"time"
	"unsafe"
)

// KeyFor returns the key encoding of K, which may be made of bools, numbers, strings, bytes,
// times, arrays and structs. Every field of a struct counts, exported or not. Times are one
// key if they are one instant, the two zeros of a float are one key, and so are all NaNs.
//
// A string type with a method JSONText() holds JSON in the form of canonicalJSON; tools
// show such a key, and take it, as that JSON.
func KeyFor[K any]() (Key[K], error) {
	t := reflect.TypeFor[K]()
	p, err := keyPlan(t, t.String())
	if err != nil {
		return Key[K]{}, err
	}
	key := Key[K]{
		Info:   describe(keyEncoding, p),
		Append: func(dst []byte, k K) []byte { return p.appendKey(dst, unsafe.Pointer(&k)) },
		Decode: func(src []byte) (k K, err error) {
			r := keyReader{src}
			err = p.decodeKey(&r, unsafe.Pointer(&k))
			if err == nil && len(r.rest) > 0 {
				err = errDamagedKey
			}
			if err != nil {
				err = fmt.Errorf("cannot read a stored key of type %s: %w", p.typ, err)
			}
			return k, err
		},
	}
	switch p.kind {
	case kindInt64:
		key.Append = func(dst []byte, k K) []byte { return appendKeyInt(dst, *(*int64)(unsafe.Pointer(&k))) }
	case kindString:
		key.Append = func(dst []byte, k K) []byte { return appendKeyString(dst, *(*string)(unsafe.Pointer(&k))) }
	}
	return key, nil
}

func keyPlan(t reflect.Type, path string) (*plan, error) {
	p, leaf := newPlan(t)
	switch {
	case leaf:
		return p, nil
	case t.Kind() == reflect.Array:
		elem, err := keyPlan(t.Elem(), path+"[]")
		p.kind, p.len, p.elem = kindArray, t.Len(), elem
		return p, err
	case t.Kind() != reflect.Struct:
		return nil, refuse(path, "cannot be in a key, because %s has no canonical form; "+
			"build the key from bools, numbers, strings, times, and arrays or structs of those", t)
	}
	p.kind = kindTuple
	taken := map[string]bool{}
	for sf := range t.Fields() {
		if sf.Name == "_" {
			continue
		}
		part, err := keyPlan(sf.Type, path+"."+sf.Name)
		if err != nil {
			return nil, err
		}
		name, _, _ := parseTag(sf)
		name = cmp.Or(name, sf.Name)
		if taken[name] {
			return nil, refuse(path+"."+sf.Name, "is named %q, and so is another field; change its tag", name)
		}
		taken[name] = true
		p.fields = append(p.fields, field{name: name, offset: sf.Offset, plan: part})
	}
	return p, nil
}

func (p *plan) appendKey(dst []byte, ptr unsafe.Pointer) []byte {
	switch p.kind {
	case kindBool:
		return append(dst, *(*byte)(ptr))
	case kindFloat32:
		return appendKeyFloat(dst, float64(*(*float32)(ptr)))
	case kindFloat64:
		return appendKeyFloat(dst, *(*float64)(ptr))
	case kindString, kindBytes: // a slice starts as a string does
		return appendKeyString(dst, *(*string)(ptr))
	case kindByteArray:
		return append(dst, unsafe.Slice((*byte)(ptr), p.len)...)
	case kindTime:
		return appendKeyTime(dst, *(*time.Time)(ptr))
	case kindArray:
		for i := range p.len {
			dst = p.elem.appendKey(dst, p.elem.index(ptr, i))
		}
		return dst
	case kindTuple:
		for i := range p.fields {
			dst = p.fields[i].plan.appendKey(dst, unsafe.Add(ptr, p.fields[i].offset))
		}
		return dst
	default:
		n, negative := loadInteger(p.kind, ptr)
		return appendKeyInteger(dst, n, negative)
	}
}

func (p *plan) decodeKey(r *keyReader, ptr unsafe.Pointer) (err error) {
	var b []byte
	switch p.kind {
	case kindBool:
		*(*bool)(ptr), err = r.bool()
	case kindFloat32, kindFloat64:
		var f float64
		f, err = r.float()
		p.storeFloat(ptr, f)
	case kindString:
		b, err = r.string()
		*(*string)(ptr) = string(b)
	case kindBytes:
		b, err = r.string()
		*(*[]byte)(ptr) = append([]byte(nil), b...)
	case kindByteArray:
		b, err = r.take(p.len)
		copy(unsafe.Slice((*byte)(ptr), p.len), b)
	case kindTime:
		*(*time.Time)(ptr), err = r.time()
	case kindArray:
		for i := 0; i < p.len && err == nil; i++ {
			err = p.elem.decodeKey(r, p.elem.index(ptr, i))
		}
	case kindTuple:
		for i := 0; i < len(p.fields) && err == nil; i++ {
			err = p.fields[i].plan.decodeKey(r, unsafe.Add(ptr, p.fields[i].offset))
		}
	default:
		n, negative, err := r.integer()
		if err != nil {
			return err
		}
		return p.storeInteger(ptr, n, negative)
	}
	return err
}
