package iceberg

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/iceberg"
)

var (
	timeType      = reflect.TypeFor[time.Time]()
	numberType    = reflect.TypeFor[json.Number]()
	marshalerType = reflect.TypeFor[encoding.TextMarshaler]()
)

// A member is a struct's field that is written.
type member struct {
	reflect.StructField
	column, typeName string
}

var membersByType sync.Map // of reflect.Type to []member

func membersOf(t reflect.Type) []member {
	if known, found := membersByType.Load(t); found {
		return known.([]member)
	}
	var all []member
	var leftOut [][]int // the embedded structs whose fields do not count as t's
	for _, f := range reflect.VisibleFields(t) {
		encloses := func(outer []int) bool { return slices.Equal(outer, f.Index[:min(len(outer), len(f.Index))]) }
		if slices.ContainsFunc(leftOut, encloses) {
			continue
		}
		jsonName, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		name, typeName, _ := strings.Cut(f.Tag.Get("iceberg"), ",")
		name = cmp.Or(name, jsonName)
		inner := pointee(f.Type)
		isPlainStruct := inner.Kind() == reflect.Struct && !isText(inner)
		if f.Anonymous && name == "" && isPlainStruct {
			continue
		}
		leftOut = append(leftOut, f.Index)
		if f.IsExported() && name != "-" {
			all = append(all, member{f, cmp.Or(name, f.Name), typeName})
		}
	}
	membersByType.Store(t, all)
	return all
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

func isText(t reflect.Type) bool {
	return t.Kind() == reflect.String || reflect.PointerTo(t).Implements(marshalerType)
}

func isBytes(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() == reflect.Uint8
}

// rowType describes a sink's records. The columns of the key are required unless they can be nil.
func rowType(t reflect.Type, key []string) (iceberg.Type, error) {
	t = pointee(t)
	if t.Kind() == reflect.Map && t.Key().Kind() == reflect.String {
		return iceberg.Type{Kind: iceberg.Struct, Open: true}, nil
	}
	if t.Kind() != reflect.Struct || isText(t) {
		return iceberg.Type{}, fmt.Errorf("a %v has no columns; write a struct, or a map with text for keys", t)
	}
	row, err := typeOf(t, nil)
	if err != nil {
		return row, err
	}
	for i, m := range membersOf(t) {
		canBeNil := slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Slice}, m.Type.Kind())
		row.Fields[i].Required = slices.Contains(key, m.column) && !canBeNil
	}
	return row, nil
}

func kinds(first iceberg.Kind, also ...iceberg.Kind) iceberg.Type {
	return iceberg.Type{Kind: first, Also: also}
}

// typeOf takes the types that t is a part of, so as to refuse one that contains itself.
func typeOf(t reflect.Type, outer []reflect.Type) (iceberg.Type, error) {
	t = pointee(t)
	if scalar, is := scalarType(t); is {
		return scalar, nil
	}
	if slices.Contains(outer, t) {
		return iceberg.Type{}, fmt.Errorf("a %v contains itself, which no column can", t)
	}
	outer = append(outer, t)
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		element, err := typeOf(t.Elem(), outer)
		return iceberg.ListOf(element), err
	case reflect.Map:
		key, keyErr := typeOf(t.Key(), outer)
		value, err := typeOf(t.Elem(), outer)
		entries := iceberg.MapOf(key, value)
		if t.Key().Kind() == reflect.String {
			entries.Also = []iceberg.Kind{iceberg.Struct}
		}
		return entries, cmp.Or(keyErr, err)
	case reflect.Struct:
		return structType(t, outer)
	}
	return iceberg.Type{}, fmt.Errorf("no column can hold a %v", t)
}

func scalarType(t reflect.Type) (iceberg.Type, bool) {
	kind := t.Kind()
	isUUIDSized := kind == reflect.Array && isBytes(t) && t.Len() == 16
	switch {
	case kind == reflect.Interface:
		return kinds(iceberg.Dynamic), true
	case t == timeType:
		return kinds(iceberg.TimestampTZ, iceberg.Timestamp, iceberg.Date, iceberg.Time), true
	case t == numberType:
		return kinds(iceberg.Double, iceberg.Int, iceberg.Long, iceberg.Float, iceberg.Decimal, iceberg.String), true
	case isUUIDSized && isText(t):
		return kinds(iceberg.UUID, iceberg.Fixed, iceberg.Binary), true
	case isText(t):
		return kinds(iceberg.String, iceberg.Decimal), true
	case isBytes(t):
		return kinds(iceberg.Binary), true
	case kind == reflect.Bool:
		return kinds(iceberg.Boolean), true
	case kind == reflect.Int || kind == reflect.Uint:
		return kinds(iceberg.Long, iceberg.Int), true
	case kind >= reflect.Int8 && kind <= reflect.Int32, kind == reflect.Uint8, kind == reflect.Uint16:
		return kinds(iceberg.Int), true
	case kind == reflect.Int64, kind == reflect.Uint32, kind == reflect.Uint64:
		return kinds(iceberg.Long), true
	case kind == reflect.Float32:
		return kinds(iceberg.Float, iceberg.Decimal), true
	case kind == reflect.Float64:
		return kinds(iceberg.Double, iceberg.Decimal), true
	}
	return iceberg.Type{}, false
}

func structType(t reflect.Type, outer []reflect.Type) (iceberg.Type, error) {
	described := iceberg.Type{Kind: iceberg.Struct}
	for _, m := range membersOf(t) {
		own, err := typeOf(m.Type, outer)
		if err == nil && m.typeName != "" {
			own, err = tagged(own, m)
		}
		if err == nil && described.Fields.Index(m.column) >= 0 {
			err = fmt.Errorf("another field is also named %q", m.column)
		}
		if err != nil {
			return described, fmt.Errorf("the field %s of %v: %w", m.Name, t, err)
		}
		described.Fields = append(described.Fields, iceberg.Field{Name: m.column, Type: own})
	}
	return described, nil
}

func tagged(own iceberg.Type, m member) (iceberg.Type, error) {
	named, err := iceberg.ParseType(m.typeName)
	if err == nil && !iceberg.Holds(named, own) {
		err = fmt.Errorf("a %v cannot be written as a %v", m.Type, named)
	}
	return named, err
}
