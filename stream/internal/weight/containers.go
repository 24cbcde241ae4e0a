package weight

import (
	"reflect"
	"unsafe"
)

// byMethod asks the value itself. example holds a pointer to a value of its type.
func byMethod(example sizer) func(unsafe.Pointer, int) int {
	return func(p unsafe.Pointer, _ int) int {
		// An interface is a type and a pointer. Replacing the pointer spares a lookup by reflection for each record.
		value := example
		(*[2]unsafe.Pointer)(unsafe.Pointer(&value))[1] = p
		return value.HeapSize()
	}
}

func ofSlice(t reflect.Type, exported bool) func(unsafe.Pointer, int) int {
	element := later(t.Elem())
	return func(p unsafe.Pointer, reach int) int {
		if !exported {
			reach = 0
		}
		header := *(*[]struct{})(p)
		return element().weighRow(unsafe.Pointer(unsafe.SliceData(header)), len(header), reach)
	}
}

func ofArray(t reflect.Type) func(unsafe.Pointer, int) int {
	element := layoutOf(t.Elem())
	return func(p unsafe.Pointer, reach int) int { return element.weighRow(p, t.Len(), reach) - int(t.Size()) }
}

// weighRow weighs n values that lie one after another.
func (l *layout) weighRow(first unsafe.Pointer, n, reach int) (total int) {
	if n == 0 || l.flat() {
		return n * l.size
	}
	taken := min(n, sample)
	for i := range taken {
		total += l.weigh(unsafe.Add(first, i*n/taken*l.size), reach/taken)
	}
	return total * n / taken
}

func ofMap(t reflect.Type) func(unsafe.Pointer, int) int {
	if t == reflect.TypeFor[map[string]any]() {
		return func(p unsafe.Pointer, reach int) int { return ofObject(*(*map[string]any)(p), reach) }
	}
	keys, values := later(t.Key()), later(t.Elem())
	return func(p unsafe.Pointer, reach int) (total int) {
		m := reflect.NewAt(t, p).Elem()
		if m.Len() == 0 || keys().flat() && values().flat() {
			return m.Len() * (keys().size + values().size)
		}
		key, value := reflect.New(t.Key()), reflect.New(t.Elem())
		taken, entries := min(m.Len(), sample), m.MapRange()
		for i := 0; i < taken && entries.Next(); i++ {
			key.Elem().SetIterKey(entries)
			value.Elem().SetIterValue(entries)
			total += keys().weigh(key.UnsafePointer(), 0) + values().weigh(value.UnsafePointer(), reach/taken)
		}
		return total * m.Len() / taken
	}
}

func ofInterface(t reflect.Type) func(unsafe.Pointer, int) int {
	return func(p unsafe.Pointer, reach int) int { return ofAny(reflect.NewAt(t, p).Elem().Interface(), reach) }
}

// slotBytes is the size of an interface, and of a string's header.
const slotBytes = int(unsafe.Sizeof(any(nil)))

// ofAny does without reflection for what JSON decodes to.
func ofAny(value any, reach int) (total int) {
	switch v := value.(type) {
	case nil, bool, int, int64, float64:
		return 0
	case string:
		return slotBytes + len(v)
	case map[string]any:
		return ofObject(v, reach)
	default:
		copied := reflect.New(reflect.TypeOf(v))
		copied.Elem().Set(reflect.ValueOf(v))
		return layoutOf(reflect.TypeOf(v)).weigh(copied.UnsafePointer(), reach)
	}
}

func ofObject(object map[string]any, reach int) (total int) {
	total = 2 * slotBytes * len(object)
	if reach == 0 {
		return total
	}
	for key, value := range object {
		total += len(key) + ofAny(value, reach/(len(object)+1))
	}
	return total
}
