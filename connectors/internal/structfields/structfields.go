// Package structfields lists the fields of a struct that stand for columns.
package structfields

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// A Field is a struct's field under the name of its column.
type Field struct {
	reflect.StructField
	// Options is what follows the name in the tag.
	Options string
}

// Of returns the exported fields, named by the first of the tags that each has, or else as in Go.
// As in encoding/json, "-" leaves one out, and the fields of an embedded struct without a name count as t's own.
func Of(t reflect.Type, tags ...string) (fields []Field) {
	var closed [][]int
	for _, f := range reflect.VisibleFields(t) {
		isWithin := func(outer []int) bool { return len(outer) < len(f.Index) && slices.Equal(outer, f.Index[:len(outer)]) }
		var tag string
		for _, key := range tags {
			tag = cmp.Or(tag, f.Tag.Get(key))
		}
		name, options, _ := strings.Cut(tag, ",")
		isEmbedded := f.Anonymous && name == "" && isStruct(f.Type)
		if slices.ContainsFunc(closed, isWithin) || isEmbedded {
			continue
		}
		closed = append(closed, f.Index)
		if f.IsExported() && tag != "-" {
			f.Name = cmp.Or(name, f.Name)
			fields = append(fields, Field{f, options})
		}
	}
	return fields
}

func isStruct(t reflect.Type) bool {
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct
}

// Find returns the position of a field's column, or -1. "Pickup Zone" and pickup_zone both fit PickupZone.
func Find(columns []string, name string) int {
	if at := slices.Index(columns, name); at >= 0 {
		return at
	}
	return slices.IndexFunc(columns, func(column string) bool { return fold(column) == fold(name) })
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
