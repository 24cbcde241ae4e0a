// Package jsonvalue is the connectors' default record format: encoding/json, without HTML escaping.
//
// Its functions are safe for concurrent use.
package jsonvalue

import (
	"bytes"
	"encoding/json"
)

// Append appends v as one line of JSON, without a line end.
func Append[T any](dst []byte, v T) ([]byte, error) {
	buf := bytes.NewBuffer(dst)
	enc := json.NewEncoder(buf)
	enc.SetEscapeHTML(false)
	// A pointer, so that methods on *T count as they do when decoding.
	if err := enc.Encode(&v); err != nil {
		return dst, err
	}
	return buf.Bytes()[:buf.Len()-1], nil
}

// Decode reads one JSON value.
func Decode[T any](data []byte) (T, error) {
	var v T
	err := json.Unmarshal(data, &v)
	return v, err
}
