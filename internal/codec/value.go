package codec

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// For returns the codec of T, or says which part of T would not come back from storage.
//
// Struct fields go by the name in their cbor or json tag, or else by their own; the tag "-"
// leaves one out. A type brings its own encoding with MarshalCBOR and UnmarshalCBOR, or with
// AppendBinary or MarshalBinary and UnmarshalBinary. These methods refine the rest:
//
//	AppendCBOR(dst []byte) []byte  spares MarshalCBOR's copy
//	Clone() T                      replaces the deep copy
//	Immutable()                    says that no copy is needed
//	HeapSize() int                 replaces the estimate
//	JSONText()                     says that a string or byte slice holds JSON, which tools then show as such
func For[T any]() (Codec[T], error) {
	p, err := valuePlan(reflect.TypeFor[T]())
	if err != nil {
		return Codec[T]{}, err
	}
	return Codec[T]{
		Info: describe(valueEncoding, p),
		Append: func(dst []byte, v *T) ([]byte, error) {
			out, err := p.encode(dst, unsafe.Pointer(v), 0)
			if err != nil {
				return dst, fmt.Errorf("cannot store %s: %w", p.typ, err)
			}
			return out, nil
		},
		Decode: func(src []byte, v *T) error {
			var zero T
			*v = zero
			if err := p.decodeAll(src, unsafe.Pointer(v)); err != nil {
				return fmt.Errorf("cannot read a stored %s: %w", p.typ, err)
			}
			return nil
		},
		Clone:    cloneFunc[T](p),
		HeapSize: func(v *T) int { return p.heapSize(unsafe.Pointer(v), 0) },
	}, nil
}

func cloneFunc[T any](p *plan) func(T) T {
	if !p.mutable {
		return nil
	}
	if p.ownClone.IsValid() && p.typ.Kind() == reflect.Struct {
		switch clone := p.ownClone.Interface().(type) {
		case func(T) T:
			return clone
		case func(*T) T:
			return func(v T) T { return clone(&v) }
		}
	}
	// A local variable would escape, and cost an allocation for every copy.
	scratch := sync.Pool{New: func() any { return new(T) }}
	return func(v T) T {
		var zero T
		held, _ := scratch.Get().(*T)
		*held = v
		p.detach(unsafe.Pointer(held), 0)
		v, *held = *held, zero
		scratch.Put(held)
		return v
	}
}
