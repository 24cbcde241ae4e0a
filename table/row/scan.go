package row

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxDepth is how deep arrays and objects may nest in a record, counting the record itself.
const MaxDepth = 128

// scanner checks JSON without building anything. Its methods take the offset at which
// something starts and return the one after it, or -1 once err is set.
type scanner struct {
	text string
	err  error
	// escaped is set on meeting a backslash, and the caller resets it. spaces grows on meeting white space.
	escaped bool
	spaces  int
}

func (s *scanner) fail(at int, expected string) int {
	if at >= len(s.text) {
		s.err = fmt.Errorf("invalid JSON: the record ends where %s should follow", expected)
		return -1
	}
	found, _ := utf8.DecodeRuneInString(s.text[at:])
	s.err = fmt.Errorf("invalid JSON: expected %s but found %s at byte %d", expected, strconv.QuoteRune(found), at+1)
	return -1
}

// at returns the byte at i, and zero past the end.
func (s *scanner) at(i int) byte {
	if uint(i) < uint(len(s.text)) {
		return s.text[i]
	}
	return 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func (s *scanner) space(i int) int {
	for ; i < len(s.text); i++ {
		if c := s.text[i]; c > ' ' || !isSpace(c) {
			break
		}
		s.spaces++
	}
	return i
}

func (s *scanner) value(i, depth int) int {
	switch rest := s.text[i:]; s.at(i) {
	case '"':
		return s.string(i)
	case '{':
		return s.container(i, depth+1, '}')
	case '[':
		return s.container(i, depth+1, ']')
	case 'n':
		if strings.HasPrefix(rest, "null") {
			return i + 4
		}
	case 't':
		if strings.HasPrefix(rest, "true") {
			return i + 4
		}
	case 'f':
		if strings.HasPrefix(rest, "false") {
			return i + 5
		}
	default:
		end, ok := numberEnd(s.text, i)
		if ok {
			return end
		}
		if end > i {
			return s.fail(end, "a digit")
		}
	}
	return s.fail(i, "a value")
}

func (s *scanner) container(i, depth int, closer byte) int {
	if depth > MaxDepth {
		s.err = fmt.Errorf("arrays and objects nest deeper than the limit of %d levels", MaxDepth)
		return -1
	}
	i = s.space(i + 1)
	if s.at(i) == closer {
		return i + 1
	}
	for more := true; more; {
		if closer == '}' {
			_, i = s.name(i)
			if i < 0 {
				return -1
			}
		}
		i = s.value(s.space(i), depth)
		if i < 0 {
			return -1
		}
		i, more = s.separator(i, closer)
	}
	return i
}

// name scans a field's name and its colon, and also returns the name in its quotes.
func (s *scanner) name(i int) (quoted string, next int) {
	if s.at(i) != '"' {
		return "", s.fail(i, "a field name in double quotes")
	}
	end := s.string(i)
	if end < 0 {
		return "", -1
	}
	next = s.space(end)
	if s.at(next) != ':' {
		return "", s.fail(next, "':'")
	}
	return s.text[i:end], next + 1
}

// separator scans what follows a member, and reports whether another member must come.
func (s *scanner) separator(i int, closer byte) (next int, more bool) {
	i = s.space(i)
	switch s.at(i) {
	case ',':
		return s.space(i + 1), true
	case closer:
		return i + 1, false
	}
	return s.fail(i, "',' or '"+string(closer)+"'"), false
}

func (s *scanner) string(i int) int {
	for i++; ; {
		i = plainEnd(s.text, i)
		switch s.at(i) {
		case '"':
			return i + 1
		case '\\':
			s.escaped = true
			i = s.escape(i + 1)
			if i < 0 {
				return -1
			}
		default:
			return s.fail(i, "a closing quote")
		}
	}
}

func (s *scanner) escape(i int) int {
	switch s.at(i) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 1
	case 'u':
		for digit := i + 1; digit < i+5; digit++ {
			if strings.IndexByte("0123456789abcdefABCDEF", s.at(digit)) < 0 {
				return s.fail(digit, "a hexadecimal digit")
			}
		}
		return i + 5
	}
	return s.fail(i, `an escape such as \n or \\`)
}

// plainEnd returns the offset of the next quote, backslash or control character, looking at eight bytes at a time.
func plainEnd(text string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		b := text[i : i+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// A subtraction borrows, and so sets the high bit, first in the lowest byte that matches.
		found := (((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')) &^ word & highs
		if found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] != '"' && text[i] != '\\' && text[i] >= ' ' {
		i++
	}
	return i
}

// plainScalar reads what most values are: text without escapes, a small natural number, or one of the three words.
// For anything else, end is 0. The value may refer to text.
func plainScalar(text string, start int) (v Value, end int) {
	switch rest := text[start:]; {
	case len(rest) == 0:
	case rest[0] == '"':
		end = plainEnd(text, start+1)
		if end < len(text) && text[end] == '"' {
			return OfString(text[start+1 : end]), end + 1
		}
	case rest[0]-'0' <= 9:
		return plainNumber(text, start)
	case len(rest) < len("false"):
	case rest[:4] == "null":
		return v, start + 4
	case rest[:4] == "true":
		return OfBool(true), start + 4
	case rest[:5] == "false":
		return OfBool(false), start + 5
	}
	return v, 0
}

func plainNumber(text string, start int) (v Value, end int) {
	var n int64
	for end = start; end < len(text) && text[end]-'0' <= 9; end++ {
		n = n*10 + int64(text[end]-'0')
	}
	isWhole := end < len(text) && (text[end] == ',' || text[end] == '}')
	hasLeadingZero := text[start] == '0' && end > start+1
	if !isWhole || hasLeadingZero || end-start > shortDigits {
		return v, 0
	}
	return OfInt(n), end
}

func digitsEnd(text string, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}

// numberEnd returns the offset after the JSON number at i, or that of the first byte that does not fit.
func numberEnd(text string, i int) (end int, ok bool) {
	is := func(a, b byte) bool { return i < len(text) && (text[i] == a || text[i] == b) }
	digits := func() bool {
		start := i
		i = digitsEnd(text, i)
		return i > start
	}
	if is('-', '-') {
		i++
	}
	if is('0', '0') {
		i++
	} else if !digits() {
		return i, false
	}
	if is('.', '.') {
		i++
		if !digits() {
			return i, false
		}
	}
	if is('e', 'E') {
		i++
		if is('+', '-') {
			i++
		}
		if !digits() {
			return i, false
		}
	}
	return i, true
}
