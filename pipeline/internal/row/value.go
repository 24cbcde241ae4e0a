// Package row holds a pipeline's records and their values, and reads and writes them as JSON and CBOR.
//
// Rows and values never change, so any goroutine may use them. Numbers and nested values that no
// step touched are written out as they were read. Decoders and builders belong to one goroutine.
package row

import (
	"cmp"
	"math"
	"strings"
	"time"
	"unicode/utf8"
)

// Kind is the type of a value. Values of different kinds sort in this order, except that all numbers sort together.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Bool
	String
	Array
	Object
	Time
	Duration
	Int
	// BigInt is an integer that needs more than 64 bits with its sign.
	BigInt
	Float
)

// String names the kind for an error message.
func (k Kind) String() string {
	return [...]string{"null", "a boolean", "text", "an array", "an object", "a time", "a duration", "a number", "a number", "a number"}[k]
}

// Value is a JSON value, a time or a duration. The zero Value is null.
type Value struct {
	kind Kind
	// zone is a time's offset from UTC in seconds.
	zone int32
	n    int64
	// text is a string's content, an array's or object's compact JSON, or a number as it was written.
	text string
}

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

// OfDuration returns d as a value.
func OfDuration(d time.Duration) Value { return Value{kind: Duration, n: int64(d)} }

// OfTime returns t, which must lie in the range of event times, as a value.
func OfTime(t time.Time) Value {
	_, offset := t.Zone()
	return Value{kind: Time, n: t.UnixNano(), zone: int32(offset)}
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.kind == Null }

// IsNumber reports whether v is a number of any kind.
func (v Value) IsNumber() bool { return v.kind >= Int }

// IsTrue reports whether v is the boolean true.
func (v Value) IsTrue() bool { return v.kind == Bool && v.n != 0 }

// Int returns an Int's value.
func (v Value) Int() int64 { return v.n }

// Duration returns a Duration's value.
func (v Value) Duration() time.Duration { return time.Duration(v.n) }

// Time returns a Time's value.
func (v Value) Time() time.Time {
	if v.zone == 0 {
		return time.Unix(0, v.n).UTC()
	}
	return time.Unix(0, v.n).In(time.FixedZone("", int(v.zone)))
}

// Text returns the content of text, a time or a duration, and anything else as JSON.
func (v Value) Text() string {
	switch {
	case v.kind == String || v.text != "":
		return v.text
	case v.kind == Time:
		return v.Time().Format(time.RFC3339Nano)
	case v.kind == Duration:
		return v.Duration().String()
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

// Immutable tells the codec that a Value needs no copying.
func (Value) Immutable() {}

// HeapSize returns the bytes that v refers to.
func (v Value) HeapSize() int { return len(v.text) }

// SameKind reports whether a and b are both numbers, or else of one kind.
func SameKind(a, b Value) bool { return min(a.kind, Int) == min(b.kind, Int) }

// Compare orders any two values. Numbers compare exactly, whatever their kinds.
func Compare(a, b Value) int {
	switch {
	case !SameKind(a, b):
		return cmp.Compare(a.kind, b.kind)
	case a.IsNumber():
		return compareNumbers(a, b)
	case a.kind == String:
		return strings.Compare(a.text, b.text)
	case a.kind == Array || a.kind == Object:
		return strings.Compare(string(a.AppendCanonical(nil)), string(b.AppendCanonical(nil)))
	}
	return cmp.Compare(a.n, b.n)
}

func ofFloat(f float64) Value { return Value{kind: Float, n: int64(math.Float64bits(f))} }
