package codec

import (
	"cmp"
	"encoding"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/fxamacker/cbor/v2"
)

const (
	leaveOut = "tag it `cbor:\"-\"` to leave it out"
	ownCodec = "give the type that holds it MarshalBinary and UnmarshalBinary methods"
)

type sizer interface{ HeapSize() int }

// An overrider says that its marshalling methods are its own, and not those of a field that it embeds.
type overrider interface{ MarshalsAllFields() }

// planner plans the types that one value is made of, each once.
type planner map[reflect.Type]*plan

func valuePlan(t reflect.Type) (*plan, error) { return planner{}.plan(t, t.String()) }

func (c planner) plan(t reflect.Type, path string) (*plan, error) {
	if p := c[t]; p != nil {
		return p, nil
	}
	p, leaf := newPlan(t)
	c[t] = p
	// A recursive type meets its own plan unfinished, and must then find these set.
	p.mutable = p.mutable || !leaf && refersToMutable(t)
	p.indirect = p.indirect || !leaf

	own, hasOwn := ownKind(t)
	switch {
	case hasOwn && p.kind != kindTime:
		if name := borrowedFrom(t, hasOwnKind); name != "" && !t.Implements(reflect.TypeFor[overrider]()) {
			return nil, refuse(path, "embeds %s, whose marshalling methods would store that field alone; give the field a name", name)
		}
		p.kind, p.json, p.len = own, false, 0
	case !leaf:
		if err := c.planParts(p, path); err != nil {
			return nil, err
		}
	}

	if immutable(t) {
		p.mutable = false
	}
	p.ownSize = declares[sizer](t)
	p.indirect = p.indirect || p.ownSize
	p.ownClone = cloneMethod(t)
	return p, nil
}

func (c planner) planParts(p *plan, path string) (err error) {
	t := p.typ
	switch t.Kind() {
	case reflect.Struct:
		return c.planStruct(p, path)
	case reflect.Slice:
		p.kind, path = kindSlice, path+"[]"
	case reflect.Array:
		p.kind, p.len, path = kindArray, t.Len(), path+"[]"
	case reflect.Map:
		p.kind = kindMap
		p.key, err = c.plan(t.Key(), path+"[key]")
		if err != nil {
			return err
		}
		if p.key.mutable && !hasOwnKind(t.Key()) {
			return refuse(path, "has keys that hold pointers, whose identity cannot be stored; key the map by plain values")
		}
		path += "[]"
	case reflect.Pointer:
		if t.Elem().Kind() == reflect.Pointer {
			return refuse(path, "is a pointer to a pointer, which cannot be stored; use a single pointer")
		}
		p.kind = kindPointer
	case reflect.Interface:
		return refuse(path, "is an interface, whose dynamic type would not come back from storage; "+
			"use a concrete type (json.RawMessage for free-form data), %s, or %s", leaveOut, ownCodec)
	default:
		return refuse(path, "is a %s, which cannot be stored; %s, or %s", t.Kind(), leaveOut, ownCodec)
	}
	p.elem, err = c.plan(t.Elem(), path)
	if err != nil {
		return err
	}
	p.indirect = p.kind != kindArray || p.elem.indirect
	return nil
}

func (c planner) planStruct(p *plan, path string) error {
	p.kind = kindStruct
	if err := c.addFields(p, p.typ, 0, path); err != nil {
		return err
	}
	p.mutable = slices.ContainsFunc(p.fields, func(f field) bool { return f.plan.mutable })
	p.indirect = slices.ContainsFunc(p.fields, func(f field) bool { return f.plan.indirect })
	return nil
}

// addFields adds the fields of t, which lies at base within p. An embedded struct's count as p's own.
func (c planner) addFields(p *plan, t reflect.Type, base uintptr, path string) error {
	for sf := range t.Fields() {
		path := path + "." + sf.Name
		name, options, omitted := parseTag(sf)
		isEmbeddedStruct := sf.Anonymous && name == "" && sf.Type.Kind() == reflect.Struct
		switch {
		case sf.Name == "_" && t == p.typ && slices.Contains(options, "toarray"):
			p.kind = kindTuple
			continue
		case sf.Name == "_" || omitted:
			continue
		case isEmbeddedStruct && !hasOwnKind(sf.Type) && !sf.Type.ConvertibleTo(timeType):
			if err := c.addFields(p, sf.Type, base+sf.Offset, path); err != nil {
				return err
			}
			continue
		case !sf.IsExported():
			return refuse(path, "is unexported, so it would be lost in storage; export it, %s, or %s", leaveOut, ownCodec)
		}

		f := field{name: cmp.Or(name, sf.Name), offset: base + sf.Offset, number: slices.Contains(options, "keyasint")}
		f.label = string(appendString(nil, f.name))
		if f.number {
			n, err := strconv.ParseInt(f.name, 10, 64)
			if err != nil {
				return refuse(path, "is tagged keyasint, but its name %q is not a number", f.name)
			}
			f.name, f.label = strconv.FormatInt(n, 10), string(AppendInt(nil, n))
		}
		if slices.ContainsFunc(p.fields, func(other field) bool { return other.name == f.name }) {
			return refuse(path, "is stored as %q, and so is another field; rename one with a `cbor:\"name\"` tag", f.name)
		}
		var err error
		f.plan, err = c.plan(sf.Type, path)
		if err != nil {
			return err
		}
		p.fields = append(p.fields, f)
	}
	return nil
}

// parseTag reads a field's cbor tag, or else its json tag. The options omitempty and omitzero
// have no effect, because they would turn an empty value into a nil one.
func parseTag(f reflect.StructField) (name string, options []string, omitted bool) {
	tag := cmp.Or(f.Tag.Get("cbor"), f.Tag.Get("json"))
	if tag == "-" {
		return "", nil, true
	}
	parts := strings.Split(tag, ",")
	return parts[0], parts[1:], false
}

// refersToMutable reports whether a copy of a t can share memory that might be changed in place.
func refersToMutable(t reflect.Type) bool {
	if immutable(t) {
		return false
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Map, reflect.Pointer, reflect.Interface, reflect.UnsafePointer:
		return true
	case reflect.Array:
		return refersToMutable(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if refersToMutable(f.Type) {
				return !t.ConvertibleTo(timeType)
			}
		}
	}
	return false
}

// immutable reports whether t, or what it points to, promises never to change.
func immutable(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return declares[interface{ Immutable() }](t)
}

// ownKind tells whether, and how, t encodes itself.
func ownKind(t reflect.Type) (kind, bool) {
	switch {
	case t == reflect.TypeFor[big.Int]():
		return kindBigInt, true
	case has[cbor.Marshaler](t) && has[cbor.Unmarshaler](t):
		return kindCBOR, true
	}
	return kindBinary, has[encoding.BinaryUnmarshaler](t) && (has[encoding.BinaryAppender](t) || has[encoding.BinaryMarshaler](t))
}

func hasOwnKind(t reflect.Type) bool {
	_, ok := ownKind(t)
	return ok
}

func has[I any](t reflect.Type) bool { return reflect.PointerTo(t).Implements(reflect.TypeFor[I]()) }

// declares reports whether t has the methods of I, and they speak for the whole of it.
func declares[I any](t reflect.Type) bool { return has[I](t) && borrowedFrom(t, has[I]) == "" }

// borrowedFrom names the embedded field that may have lent t some methods which do not cover all of t.
func borrowedFrom(t reflect.Type, hasMethods func(reflect.Type) bool) string {
	if t.Kind() != reflect.Struct {
		return ""
	}
	for f := range t.Fields() {
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if !f.Anonymous || !hasMethods(inner) {
			continue
		}
		if t.NumField() > 1 || inner != f.Type || borrowedFrom(inner, hasMethods) != "" {
			return f.Name
		}
	}
	return ""
}

// cloneMethod returns the method Clone() T as a function of a T or a *T.
func cloneMethod(t reflect.Type) reflect.Value {
	for _, receiver := range []reflect.Type{t, reflect.PointerTo(t)} {
		m, found := receiver.MethodByName("Clone")
		takesNothing := found && m.Type.NumIn() == 1
		if takesNothing && m.Type.NumOut() == 1 && m.Type.Out(0) == t {
			return m.Func
		}
	}
	return reflect.Value{}
}
