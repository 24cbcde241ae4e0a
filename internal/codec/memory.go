package codec

import (
	"bytes"
	"fmt"
	"reflect"
	"unsafe"
)

// mapOverhead is about what a Go map takes before its first entry.
const mapOverhead = 48

// detach replaces all mutable memory that the value at ptr refers to with copies.
func (p *plan) detach(ptr unsafe.Pointer, depth int) {
	k := p.typ.Kind()
	canBeNil := k == reflect.Slice || k == reflect.Map || k == reflect.Pointer
	switch {
	case !p.mutable, canBeNil && isNil(ptr):
		return
	case k == reflect.Interface:
		detachAny((*any)(ptr), depth+1)
		return
	case p.ownClone.IsValid():
		receiver := p.at(ptr)
		if p.ownClone.Type().In(0) != p.typ {
			receiver = receiver.Addr()
		}
		p.at(ptr).Set(p.ownClone.Call([]reflect.Value{receiver})[0])
		return
	}
	p.checkDepth(depth)
	switch p.kind {
	case kindBytes:
		*(*[]byte)(ptr) = bytes.Clone(*(*[]byte)(ptr))
	case kindStruct, kindTuple:
		for i := range p.fields {
			if f := &p.fields[i]; f.plan.mutable {
				f.plan.detach(unsafe.Add(ptr, f.offset), depth)
			}
		}
	case kindSlice:
		old := *(*sliceHeader)(ptr)
		*(*sliceHeader)(ptr) = sliceHeader{}
		p.makeSlice(ptr, old.len)
		reflect.Copy(p.at(ptr), reflect.SliceAt(p.elem.typ, old.data, old.len))
		p.detachElements(ptr, depth+1)
	case kindArray:
		p.detachElements(ptr, depth)
	case kindMap:
		m := reflect.MakeMapWithSize(p.typ, p.at(ptr).Len())
		for key, value := range p.entries(ptr) {
			p.elem.detach(value, depth+1)
			m.SetMapIndex(p.key.at(key), p.elem.at(value))
		}
		p.at(ptr).Set(m)
	case kindPointer:
		target := p.elem.allocate()
		p.elem.at(target).Set(p.elem.at(*(*unsafe.Pointer)(ptr)))
		p.elem.detach(target, depth+1)
		*(*unsafe.Pointer)(ptr) = target
	default: // only the type's own codec knows what is inside
		data := p.mustEncode(ptr)
		p.at(ptr).SetZero()
		if err := p.decodeAll(data, ptr); err != nil {
			panic(fmt.Errorf("cannot copy a %s, which does not read back what it wrote: %w", p.typ, err))
		}
	}
}

func (p *plan) detachElements(ptr unsafe.Pointer, depth int) {
	if !p.elem.mutable {
		return
	}
	first, n := p.elements(ptr)
	for i := range n {
		p.elem.detach(p.elem.index(first, i), depth)
	}
}

// heapSize estimates the bytes that the value at ptr refers to.
func (p *plan) heapSize(ptr unsafe.Pointer, depth int) (total int) {
	switch {
	case !p.indirect:
		return 0
	case p.ownSize:
		return p.methods(ptr).(sizer).HeapSize()
	}
	p.checkDepth(depth)
	switch p.kind {
	case kindString:
		return len(*(*string)(ptr))
	case kindBytes:
		return cap(*(*[]byte)(ptr))
	case kindStruct, kindTuple:
		for i := range p.fields {
			if f := &p.fields[i]; f.plan.kind == kindString && !f.plan.ownSize {
				total += len(*(*string)(unsafe.Add(ptr, f.offset)))
			} else if f.plan.indirect {
				total += f.plan.heapSize(unsafe.Add(ptr, f.offset), depth)
			}
		}
		return total
	case kindSlice:
		return (*sliceHeader)(ptr).cap*int(p.elem.size) + p.elementsSize(ptr, depth+1)
	case kindArray:
		return p.elementsSize(ptr, depth)
	case kindMap:
		return p.mapSize(ptr, depth+1)
	case kindPointer:
		if isNil(ptr) {
			return 0
		}
		return int(p.elem.size) + p.elem.heapSize(*(*unsafe.Pointer)(ptr), depth+1)
	default:
		return len(p.mustEncode(ptr))
	}
}

// sizeSample is the number of elements from which the size of a large slice or map is estimated,
// so that updating a large value does not cost a walk over all of it.
const sizeSample = 64

func (p *plan) elementsSize(ptr unsafe.Pointer, depth int) (total int) {
	first, n := p.elements(ptr)
	if n == 0 || !p.elem.indirect {
		return 0
	}
	sample := min(n, sizeSample)
	for i := range sample {
		total += p.elem.heapSize(p.elem.index(first, i*n/sample), depth)
	}
	return total * n / sample
}

func (p *plan) mapSize(ptr unsafe.Pointer, depth int) int {
	if isNil(ptr) {
		return 0
	}
	n := p.at(ptr).Len()
	// Slots come in groups of eight with a control byte each, and are about two thirds full.
	table := mapOverhead + max(8, n*3/2)*int(p.key.size+p.elem.size+1)
	if n == 0 || !p.key.indirect && !p.elem.indirect {
		return table
	}
	total, sample := 0, 0
	for key, value := range p.entries(ptr) {
		total += p.key.heapSize(key, depth) + p.elem.heapSize(value, depth)
		sample++
		if sample == sizeSample {
			break
		}
	}
	return table + total*n/sample
}

func (p *plan) checkDepth(depth int) {
	if depth > maxDepth {
		panic(fmt.Errorf("cannot store %s: %w", p.typ, errTooDeep))
	}
}

func (p *plan) mustEncode(ptr unsafe.Pointer) []byte {
	data, err := p.encode(nil, ptr, 0)
	if err != nil {
		panic(fmt.Errorf("cannot store %s: %w", p.typ, err))
	}
	return data
}
