package codec

import (
	"reflect"
	"sync"
)

// CloneFor returns a deep copy for any T, also one that [For] refuses, or nil if T holds nothing
// that can be changed in place. The copy shares what has an identity rather than a value: funcs,
// channels, interfaces with methods, and unexported pointers to another package's types.
func CloneFor[T any]() func(T) T { return cloneFunc[T](clonePlan(reflect.TypeFor[T]())) }

var clonePlans sync.Map // of reflect.Type to *plan

func clonePlan(t reflect.Type) *plan {
	if p, ok := clonePlans.Load(t); ok {
		return p.(*plan)
	}
	p := planner{}.planClone(t)
	clonePlans.Store(t, p)
	return p
}

func (c planner) planClone(t reflect.Type) *plan {
	if p := c[t]; p != nil {
		return p
	}
	if p, err := valuePlan(t); err == nil {
		return p
	}
	p := &plan{typ: t, size: t.Size(), mutable: refersToMutable(t), ownClone: cloneMethod(t)}
	c[t] = p
	switch t.Kind() {
	case reflect.Struct:
		p.kind = kindStruct
		for f := range t.Fields() {
			isHiddenPointer := !f.IsExported() && f.Type.Kind() == reflect.Pointer
			foreign := isHiddenPointer && f.Type.Elem().PkgPath() != "" && f.Type.Elem().PkgPath() != f.PkgPath
			if _, _, omitted := parseTag(f); !foreign && !omitted {
				p.fields = append(p.fields, field{offset: f.Offset, plan: c.planClone(f.Type)})
			}
		}
	case reflect.Slice:
		p.kind, p.elem = kindSlice, c.planClone(t.Elem())
	case reflect.Array:
		p.kind, p.len, p.elem = kindArray, t.Len(), c.planClone(t.Elem())
	case reflect.Map:
		p.kind, p.key, p.elem = kindMap, c.planClone(t.Key()), c.planClone(t.Elem())
	case reflect.Pointer:
		p.kind, p.elem = kindPointer, c.planClone(t.Elem())
	default:
		p.mutable = t.Kind() == reflect.Interface && t.NumMethod() == 0
	}
	return p
}

// detachAny copies the dynamic value of an empty interface.
func detachAny(v *any, depth int) {
	if *v == nil {
		return
	}
	if p := clonePlan(reflect.TypeOf(*v)); p.mutable {
		held := p.allocate()
		p.at(held).Set(reflect.ValueOf(*v))
		p.detach(held, depth)
		*v = p.at(held).Interface()
	}
}
