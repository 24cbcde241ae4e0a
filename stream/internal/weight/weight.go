// Package weight estimates the memory that a record keeps alive, quickly enough to do so for every record.
//
// Unlike a codec it takes any type, since what a source reads need never be stored. It follows pointers, maps and
// interfaces only through exported fields: what a type hides is often shared, and may be changing.
// For the same reason it leaves alone a struct with a lock.
//
// A [Scale] is safe for concurrent use.
package weight

import (
	"reflect"
	"sync"
	"unsafe"
)

const (
	// reach bounds the parts that are visited of one record, which also ends the walk around a cycle.
	reach = 1 << 16
	// sample is the number of elements from which a long slice or a large map is estimated.
	sample = 256
)

// A sizer knows the bytes that it refers to. State is measured by the same method.
type sizer interface{ HeapSize() int }

// Scale weighs records of type T.
type Scale[T any] struct{ layout *layout }

// For returns the scale of T.
func For[T any]() Scale[T] { return Scale[T]{layoutOf(reflect.TypeFor[T]())} }

// Of returns the bytes of v and of what it refers to.
// The zero Scale weighs nothing.
func (s Scale[T]) Of(v *T) int {
	if s.layout == nil {
		return 0
	}
	return s.layout.weigh(unsafe.Pointer(v), reach)
}

// A layout is a type with its nested structs flattened, so that the common fields cost a load each.
type layout struct {
	size int
	// lengths holds the offset of the length of each string and byte slice.
	lengths []uintptr
	// measured holds the parts that know their own size.
	measured []other
	pointers []pointer
	others   []other
}

type pointer struct {
	offset uintptr
	// target is made on first use, since types may refer to themselves.
	target func() *layout
}

type other struct {
	offset uintptr
	// behind returns the bytes that the value at p refers to.
	behind func(p unsafe.Pointer, reach int) int
}

var layouts sync.Map // reflect.Type to *layout

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{size: int(t.Size())}
	l.add(t, 0, true)
	layouts.Store(t, l)
	return l
}

func later(t reflect.Type) func() *layout {
	return sync.OnceValue(func() *layout { return layoutOf(t) })
}

func (l *layout) weigh(p unsafe.Pointer, reach int) int {
	total := l.size
	for _, offset := range l.lengths {
		total += *(*int)(unsafe.Add(p, offset))
	}
	for i := range l.measured {
		total += l.measured[i].behind(unsafe.Add(p, l.measured[i].offset), 0)
	}
	if reach == 0 {
		return total
	}
	for i := range l.pointers {
		if target := *(*unsafe.Pointer)(unsafe.Add(p, l.pointers[i].offset)); target != nil {
			total += l.pointers[i].target().weigh(target, l.share(reach))
		}
	}
	for i := range l.others {
		total += l.others[i].behind(unsafe.Add(p, l.others[i].offset), l.share(reach))
	}
	return total
}

// share divides what is left of the reach among the parts.
func (l *layout) share(reach int) int {
	if parts := len(l.pointers) + len(l.others); parts > 2 {
		return reach / parts
	}
	return reach / 2
}

func (l *layout) add(t reflect.Type, offset uintptr, exported bool) {
	const lengthOffset = unsafe.Sizeof(uintptr(0))
	own, measuresItself := reflect.New(t).Interface().(sizer)
	switch kind := t.Kind(); {
	case measuresItself:
		l.measured = append(l.measured, other{offset, byMethod(own)})
	case kind == reflect.String, kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		l.lengths = append(l.lengths, offset+lengthOffset)
	case kind == reflect.Struct && hasLock(t):
	case kind == reflect.Struct:
		for field := range t.Fields() {
			l.add(field.Type, offset+field.Offset, exported && (field.IsExported() || field.Anonymous))
		}
	case kind == reflect.Slice:
		l.others = append(l.others, other{offset, ofSlice(t, exported)})
	case !exported:
	case kind == reflect.Array && !layoutOf(t.Elem()).flat():
		l.others = append(l.others, other{offset, ofArray(t)})
	case kind == reflect.Pointer:
		l.pointers = append(l.pointers, pointer{offset, later(t.Elem())})
	case kind == reflect.Map:
		l.others = append(l.others, other{offset, ofMap(t)})
	case kind == reflect.Interface:
		l.others = append(l.others, other{offset, ofInterface(t)})
	}
}

func hasLock(t reflect.Type) bool {
	for field := range t.Fields() {
		if field.Type == reflect.TypeFor[sync.Mutex]() || field.Type == reflect.TypeFor[sync.RWMutex]() {
			return true
		}
	}
	return false
}

func (l *layout) flat() bool {
	return len(l.lengths)+len(l.measured)+len(l.pointers)+len(l.others) == 0
}
