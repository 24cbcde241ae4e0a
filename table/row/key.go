package row

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Key is canonical JSON that is the same exactly for equal lists of values: one value
// alone, or else an array. Stored state depends on it.
type Key string

// JSONText has the state tools show a Key as the JSON that it is.
func (Key) JSONText() {}

// lineSeparators escapes what encoding/json does, so that a key typed into the state tools is found.
var lineSeparators = strings.NewReplacer("\u2028", `\u2028`, "\u2029", `\u2029`)

// KeyOf returns the key of a list of values.
func KeyOf(values ...Value) Key { return keyOf(values, false) }

// RoundedKeyOf returns the key that format 1 gave the values. It differs from [KeyOf] only
// for a fraction that is written with more digits than a float keeps.
func RoundedKeyOf(values ...Value) Key { return keyOf(values, true) }

func keyOf(values []Value, rounded bool) Key {
	if len(values) == 1 && values[0].kind == Int {
		return Key(strconv.FormatInt(values[0].n, 10))
	}
	var space [128]byte
	text := space[:0]
	if len(values) == 1 {
		return Key(values[0].appendKeyPart(text, rounded))
	}
	text = append(text, '[')
	for _, v := range values {
		text = append(v.appendKeyPart(text, rounded), ',')
	}
	return Key(closeWith(text, ']'))
}

// appendKeyPart keeps the common kinds away from the code for nested ones, through which dst would escape.
func (v Value) appendKeyPart(dst []byte, rounded bool) []byte {
	switch {
	case v.kind == Int:
		return strconv.AppendInt(dst, v.n, 10)
	case v.kind == String && strings.IndexByte(v.text, "\u2028"[0]) < 0:
		return appendQuoted(dst, v.text)
	case v.isOnTheClock():
		return append(v.appendClock(append(dst, '"')), '"')
	}
	return append(dst, lineSeparators.Replace(string(v.appendCanonical(nil, rounded)))...)
}

// AppendValues reverses [KeyOf] for a list of the given length. What JSON has no type for comes back as text.
func (k Key) AppendValues(dst []Value, length int) []Value {
	whole := ofJSON(string(k))
	if length == 1 {
		return append(dst, whole)
	}
	for element := range whole.jsonElements {
		dst = append(dst, element)
	}
	return dst
}

// AppendCanonical appends JSON that is the same for equal values: 1.0 is 1, and an object's fields are sorted.
func (v Value) AppendCanonical(dst []byte) []byte { return v.appendCanonical(dst, false) }

func (v Value) appendCanonical(dst []byte, rounded bool) []byte {
	switch {
	case v.kind == String:
		return appendQuoted(dst, v.text)
	case v.IsNumber() && rounded:
		return v.appendRounded(dst)
	case v.IsNumber():
		return v.appendExact(dst)
	}
	switch v.kind {
	case Array:
		return v.appendElements(dst, func(element Value, dst []byte) []byte { return element.appendCanonical(dst, rounded) })
	case Object, Map:
		members := maps.Collect(v.Members())
		dst = append(dst, '{')
		for _, name := range slices.Sorted(maps.Keys(members)) {
			dst = append(members[name].appendCanonical(append(appendQuoted(dst, name), ':'), rounded), ',')
		}
		return closeWith(dst, '}')
	}
	return v.AppendJSON(dst)
}

// AppendOrdered appends bytes that sort as [Compare] does, or the other way round. No value's
// bytes start with another's, so several may follow each other. Stored state depends on them.
func (v Value) AppendOrdered(dst []byte, descending bool) []byte {
	start := len(dst)
	dst = append(dst, byte(min(v.kind, Int)))
	switch {
	case v.kind == Null:
	case v.kind == Int && v.n > 0:
		dst = appendOrderedPositive(dst, v.n)
	case v.IsNumber():
		dst = v.digits().appendOrdered(dst)
	case v.kind == String || v.kind == Bytes:
		dst = appendTerminated(dst, v.text)
	case v.isNested():
		dst = appendTerminated(dst, string(v.AppendCanonical(nil)))
	default:
		dst = binary.BigEndian.AppendUint64(dst, uint64(v.n)^1<<63)
		if v.kind == Timestamp || v.kind == Instant {
			dst = binary.BigEndian.AppendUint32(dst, uint32(v.extra))
		}
	}
	if descending {
		invert(dst[start:])
	}
	return dst
}

func (d digits) appendOrdered(dst []byte) []byte {
	dst = append(dst, byte(d.sign+1))
	start := len(dst)
	dst = binary.BigEndian.AppendUint32(dst, uint32(d.exponent)^1<<31)
	dst = append(append(dst, d.text...), 0)
	if d.sign < 0 {
		invert(dst[start:])
	}
	return dst
}

// appendOrderedPositive gives what [digits.appendOrdered] does, with no allocation.
func appendOrderedPositive(dst []byte, n int64) []byte {
	var space [20]byte
	text := strconv.AppendInt(space[:0], n, 10)
	dst = binary.BigEndian.AppendUint32(append(dst, 2), uint32(len(text))^1<<31)
	return append(append(dst, bytes.TrimRight(text, "0")...), 0)
}

func appendTerminated(dst []byte, text string) []byte {
	plain := strings.IndexByte(text, 0)
	if plain < 0 {
		plain = len(text)
	}
	dst = append(dst, text[:plain]...)
	for i := plain; i < len(text); i++ {
		dst = append(dst, text[i])
		if text[i] == 0 {
			dst = append(dst, 0xff)
		}
	}
	return append(dst, 0, 1)
}

func invert(data []byte) {
	for ; len(data) >= 8; data = data[8:] {
		binary.LittleEndian.PutUint64(data, ^binary.LittleEndian.Uint64(data))
	}
	for i := range data {
		data[i] = ^data[i]
	}
}
