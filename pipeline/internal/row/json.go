package row

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ParseJSON reads any JSON value.
func ParseJSON(text string) (Value, error) {
	s := scanner{text: text}
	start := s.space(0)
	end := s.value(start, 0)
	if end >= 0 && s.space(end) < len(text) {
		s.fail(s.space(end), "the end")
	}
	if s.err != nil {
		return Value{}, s.err
	}
	return ofJSON(compact(text[start:end])), nil
}

// ofJSON reads a value from valid, compact JSON.
func ofJSON(text string) Value {
	switch text[0] {
	case '"':
		return OfString(unquote(text))
	case '{':
		return Value{kind: Object, text: text}
	case '[':
		return Value{kind: Array, text: text}
	case 'n':
		return Value{}
	case 't', 'f':
		return OfBool(text[0] == 't')
	}
	return ofNumberText(text)
}

// compact removes the white space from valid JSON.
func compact(text string) string {
	var out bytes.Buffer
	_ = json.Compact(&out, []byte(text)) // It fails only on invalid JSON.
	return out.String()
}

// unquote returns the content of a valid JSON string.
func unquote(quoted string) string {
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	var content string
	_ = json.Unmarshal([]byte(quoted), &content) // It fails only on invalid JSON.
	return content
}

func appendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for {
		plain := plainEnd(s, 0)
		dst = append(dst, s[:plain]...)
		if plain == len(s) {
			return append(dst, '"')
		}
		const hex = "0123456789abcdef"
		if short := strings.IndexByte("\"\\\n\r\t\b\f", s[plain]); short >= 0 {
			dst = append(dst, '\\', `"\nrtbf`[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[s[plain]>>4], hex[s[plain]&15])
		}
		s = s[plain+1:]
	}
}

// AppendJSON appends v as compact JSON. Times and durations become text.
func (v Value) AppendJSON(dst []byte) []byte {
	switch {
	case v.kind == String || v.kind == Time || v.kind == Duration:
		return appendQuoted(dst, v.Text())
	case v.text != "":
		return append(dst, v.text...)
	case v.kind == Int:
		return strconv.AppendInt(dst, v.n, 10)
	case v.kind == Float:
		return appendFloat(dst, v.Float())
	case v.kind == Bool:
		return strconv.AppendBool(dst, v.IsTrue())
	}
	return append(dst, "null"...)
}

// AppendCanonical appends JSON that is the same for equal values: 1.0 is 1, and an object's fields are sorted.
func (v Value) AppendCanonical(dst []byte) []byte {
	switch {
	case v.IsNumber():
		return v.appendCanonicalNumber(dst)
	case v.kind == Array:
		dst = append(dst, '[')
		for element := range v.Elements() {
			dst = append(element.AppendCanonical(dst), ',')
		}
		return closeWith(dst, ']')
	case v.kind == Object:
		members := maps.Collect(v.Members())
		dst = append(dst, '{')
		for _, name := range slices.Sorted(maps.Keys(members)) {
			dst = append(members[name].AppendCanonical(append(appendQuoted(dst, name), ':')), ',')
		}
		return closeWith(dst, '}')
	}
	return v.AppendJSON(dst)
}

// closeWith ends an array or object whose members were each followed by a comma.
func closeWith(dst []byte, closer byte) []byte {
	return append(bytes.TrimSuffix(dst, []byte{','}), closer)
}

// OfArray returns an array of the elements.
func OfArray(elements []Value) Value {
	text := []byte{'['}
	for _, element := range elements {
		text = append(element.AppendJSON(text), ',')
	}
	return Value{kind: Array, text: string(closeWith(text, ']'))}
}

// Elements yields an array's elements, and nothing for any other value.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for i := 1; v.kind == Array && i < len(v.text)-1; {
			end := validEnd(v.text, i)
			if !yield(ofJSON(v.text[i:end])) {
				return
			}
			i = end + 1
		}
	}
}

// Members yields an object's fields in order, and nothing for any other value.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for name, text := range v.rawMembers {
			if !yield(name, ofJSON(text)) {
				return
			}
		}
	}
}

// Member returns an object's field. It is null when there is no such field, or v is no object.
func (v Value) Member(name string) Value {
	found := "null"
	for candidate, text := range v.rawMembers {
		if candidate == name {
			found = text
		}
	}
	return ofJSON(found)
}

func (v Value) rawMembers(yield func(name, text string) bool) {
	for i := 1; v.kind == Object && i < len(v.text)-1; {
		colon := validEnd(v.text, i)
		end := validEnd(v.text, colon+1)
		if !yield(unquote(v.text[i:colon]), v.text[colon+1:end]) {
			return
		}
		i = end + 1
	}
}

// validEnd returns the offset after the name or value at i, inside a valid, compact array or object.
func validEnd(text string, i int) int {
	for depth := 0; ; i++ {
		switch text[i] {
		case '"':
			for i = plainEnd(text, i+1); text[i] != '"'; {
				i = plainEnd(text, i+2)
			}
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth < 0 {
				return i
			}
		case ',', ':':
			if depth == 0 {
				return i
			}
		}
	}
}
