// Package reflected reads the fields of a Go job's records, for the sinks that write them as columns.
package reflected

import (
	"encoding"
	"reflect"
)

// Addressable returns v, or a copy of it whose address can be taken.
func Addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

// Text returns a string, or what a value's MarshalText gives. Any other value is no text.
func Text(v reflect.Value) (text string, isText bool, err error) {
	if v.Kind() == reflect.String {
		return v.String(), true, nil
	}
	marshaler, isText := reflect.TypeAssert[encoding.TextMarshaler](Addressable(v).Addr())
	if !isText {
		return "", false, nil
	}
	spelled, err := marshaler.MarshalText()
	return string(spelled), true, err
}
