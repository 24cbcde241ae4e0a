// Package row holds a table's rows and their values, and reads and writes them as JSON and CBOR.
//
// Values never change, so any goroutine may use them. Numbers and nested values that no
// step touched are written out as they were read. Decoders and builders belong to one goroutine.
//
// Both readers are Weir's own. With fxamacker/cbor for stored rows, Nexmark's q9 and q19 take about 70% more
// CPU time. For JSON, q2 takes about 35% more with sonic, and at least 40% more with jsontext or simdjson-go.
// goccy/go-json comes within 20% by filling a struct, but no struct keeps undeclared fields in their order.
package row

import (
	"cmp"
	"encoding/base64"
	"math"
	"strings"
	"unicode/utf8"
)

// Kind says what a value is. Values of different kinds sort in this order, except that all numbers sort together.
type Kind uint8

// The kinds. Ordered bytes in stored state hold their numbers.
const (
	Null Kind = iota
	Bool
	String
	Array
	// Object is a JSON object, a record, or a nested row.
	Object
	// Time is a YAML expression's time: an event time with its offset from UTC.
	Time
	Duration
	Bytes
	// Map is like Object, with keys of any kind.
	Map
	Date
	TimeOfDay
	// Timestamp is what a clock shows, and Instant a point in time. Both span the years 1 to 9999.
	Timestamp
	Instant
	Int
	// BigInt is an integer that needs more than 64 bits with its sign.
	BigInt
	Float
	Decimal
)

var kindNames = [...]string{
	"null", "a boolean", "text", "an array", "an object", "a time", "a duration", "bytes", "a map",
	"a date", "a time of day", "a timestamp", "a time", "a number",
}

// String names the kind for an error message.
func (k Kind) String() string { return kindNames[min(k, Int)] }

// Value is the content of a column. The zero Value is null.
//
// It has four fields, since the compiler keeps no larger struct in registers.
type Value struct {
	kind Kind
	// extra is a Time's offset in seconds, a Timestamp's or Instant's nanoseconds, a Decimal's scale, or packedItems.
	extra int32
	n     int64
	// text is the content of text or bytes, of an array, object or map, or a number as it was written.
	text string
}

// packedItems marks a nested value whose text holds CBOR items, which keep their kinds, and not JSON.
const packedItems = math.MinInt32

func (v Value) isPacked() bool { return v.extra == packedItems }

// OfBool returns b as a value.
func OfBool(b bool) Value {
	if b {
		return Value{kind: Bool, n: 1}
	}
	return Value{kind: Bool}
}

// OfInt returns n as a value.
func OfInt(n int64) Value { return Value{kind: Int, n: n} }

// OfString returns s, which must be UTF-8, as a value.
func OfString(s string) Value { return Value{kind: String, text: s} }

// OfBytes returns any bytes as a value.
func OfBytes(data string) Value { return Value{kind: Bytes, text: data} }

// Kind returns what the value is.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.kind == Null }

// IsNumber reports whether v is a number of any kind.
func (v Value) IsNumber() bool { return v.kind >= Int }

// IsTrue reports whether v is the boolean true.
func (v Value) IsTrue() bool { return v.kind == Bool && v.n != 0 }

// Int returns an Int's value, or a Date's days since 1970.
func (v Value) Int() int64 { return v.n }

// Bytes returns the content of bytes or of text.
func (v Value) Bytes() string { return v.text }

// Text returns the content of text, the spelling of a time or a duration, bytes as Base64, and anything else as JSON.
func (v Value) Text() string {
	if v.kind == String {
		return v.text
	}
	return v.spelling()
}

func (v Value) spelling() string {
	switch {
	case v.kind == Bytes:
		return base64.StdEncoding.EncodeToString([]byte(v.text))
	case v.text != "" && !v.isPacked():
		return v.text
	case v.kind == Duration:
		return v.Duration().String()
	case v.isOnTheClock():
		return string(v.appendClock(make([]byte, 0, 40)))
	}
	return string(v.AppendJSON(nil))
}

// Describe shows the value in an error message, cut short if it is long.
func (v Value) Describe() string {
	if v.kind == Null {
		return "null"
	}
	return v.kind.String() + " (" + Excerpt(string(v.AppendJSON(nil))) + ")"
}

// Excerpt cuts text to a length that suits an error message.
func Excerpt(text string) string {
	const limit = 60
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text[:min(len(text), 4*limit)])[:limit]) + "…"
}

// Detached returns v with memory of its own. A value that was read from a record or a packed row
// keeps all of that alive, so state should hold the detached one.
func (v Value) Detached() Value {
	v.text = strings.Clone(v.text)
	return v
}

// DetachAll gives the values one allocation of their own, which they share.
func DetachAll(values []Value) {
	size := 0
	for i := range values {
		size += len(values[i].text)
	}
	if size == 0 {
		return
	}
	var all strings.Builder
	all.Grow(size)
	for i := range values {
		if text := values[i].text; text != "" {
			all.WriteString(text)
			values[i].text = all.String()[all.Len()-len(text):]
		}
	}
}

// Immutable tells the codec that a Value needs no copying.
func (Value) Immutable() {}

// HeapSize returns the bytes that v refers to.
func (v Value) HeapSize() int { return len(v.text) }

// SameKind reports whether a and b are both numbers, or else of one kind.
func SameKind(a, b Value) bool { return min(a.kind, Int) == min(b.kind, Int) }

// Compare orders any two values. Numbers compare exactly, whatever their kinds.
func Compare(a, b Value) int {
	switch {
	case a.kind == Int && b.kind == Int:
		return cmp.Compare(a.n, b.n)
	case !SameKind(a, b):
		return cmp.Compare(a.kind, b.kind)
	case a.IsNumber():
		return compareNumbers(a, b)
	case a.kind == String || a.kind == Bytes:
		return strings.Compare(a.text, b.text)
	case a.isNested():
		return strings.Compare(string(a.AppendCanonical(nil)), string(b.AppendCanonical(nil)))
	case a.n == b.n && a.kind != Time:
		return cmp.Compare(a.extra, b.extra)
	}
	return cmp.Compare(a.n, b.n)
}

// CompareJSON orders values by their JSON, which settles ties between records.
func CompareJSON(a, b Value) int {
	if a == b {
		return 0
	}
	return strings.Compare(string(a.AppendJSON(nil)), string(b.AppendJSON(nil)))
}
