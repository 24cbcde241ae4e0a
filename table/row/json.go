package row

import (
	"bytes"
	"encoding/json"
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

// AppendJSON appends v as compact JSON. Times, durations and bytes become text.
func (v Value) AppendJSON(dst []byte) []byte {
	switch {
	case v.kind == Null:
		return append(dst, "null"...)
	case v.kind == Bool:
		return strconv.AppendBool(dst, v.IsTrue())
	case v.IsNumber():
		return v.appendNumber(dst)
	case v.isOnTheClock():
		return append(v.appendClock(append(dst, '"')), '"')
	case !v.isNested():
		return appendQuoted(dst, v.Text())
	case !v.isPacked():
		return append(dst, v.text...)
	case v.kind == Array:
		return v.appendElements(dst, Value.AppendJSON)
	case v.kind == Object:
		return v.appendRecord(dst)
	}
	dst = append(dst, '{')
	for name, member := range v.Members() {
		dst = append(member.AppendJSON(append(appendQuoted(dst, name), ':')), ',')
	}
	return closeWith(dst, '}')
}

func (v Value) appendElements(dst []byte, appendOne func(Value, []byte) []byte) []byte {
	dst = append(dst, '[')
	for element := range v.Elements() {
		dst = append(appendOne(element, dst), ',')
	}
	return closeWith(dst, ']')
}

func (v Value) appendRecord(dst []byte) []byte {
	dst = append(dst, '{')
	for name, item := range v.packedMembers {
		dst = append(appendQuoted(dst, name), ':')
		if text, ok := embeddedJSON(item); ok {
			dst = append(dst, text...)
		} else {
			dst = ofItem(item).AppendJSON(dst)
		}
		dst = append(dst, ',')
	}
	return closeWith(dst, '}')
}

// closeWith ends an array or object whose members were each followed by a comma.
func closeWith(dst []byte, ending byte) []byte {
	return append(bytes.TrimSuffix(dst, []byte{','}), ending)
}

func (v Value) jsonElements(yield func(Value) bool) {
	for i := 1; i < len(v.text)-1; {
		end := validEnd(v.text, i)
		if !yield(ofJSON(v.text[i:end])) {
			return
		}
		i = end + 1
	}
}

func (v Value) jsonMembers(yield func(name, text string) bool) {
	for i := 1; i < len(v.text)-1; {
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
			depth--
			if depth < 0 {
				return i
			}
		case ',', ':':
			if depth == 0 {
				return i
			}
		}
	}
}
