package lines

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// ErrBrokenArray means that nobody can tell where the next element starts.
var ErrBrokenArray = errors.New("the JSON array is broken")

const jsonSpace = " \t\r\n"

// StartsArray reports whether the head of a text is that of one JSON array of objects, rather than of JSON Lines.
func StartsArray(head []byte) bool {
	head = bytes.Trim(head, jsonSpace)
	inside, opens := bytes.CutPrefix(head, []byte("["))
	inside = bytes.TrimLeft(inside, jsonSpace)
	mayHoldObjects := len(inside) == 0 || inside[0] == '{' || inside[0] == ']'
	if !opens || !mayHoldObjects {
		return false
	}
	firstLine, _, more := bytes.Cut(head, []byte("\n"))
	return !more || !json.Valid(firstLine)
}

// Elements counts the elements of JSON arrays passed.
func (s *Scanner) Elements() int64 { return s.elements }

// SeekElement moves to the next element of a JSON array, or returns io.EOF. Another array may follow the first.
func (s *Scanner) SeekElement() error {
	for {
		s.start = s.next
		if s.next == len(s.block) {
			if err := s.fillArray(); err != nil {
				return err
			}
			continue
		}
		switch c := s.block[s.next]; {
		case c == '\n':
			s.lines++
		case c == ' ', c == '\t', c == '\r', c == ',' && s.inArray:
		case c == '[' && !s.inArray, c == ']' && s.inArray:
			s.inArray = !s.inArray
		case s.inArray:
			return nil
		default:
			return fmt.Errorf("%w: text follows its closing bracket", ErrBrokenArray)
		}
		s.next++
	}
}

// Element returns the element that [Scanner.SeekElement] has found. It looks for its end only, and checks nothing else.
func (s *Scanner) Element() ([]byte, error) {
	var n nesting
	var excerpt []byte
	for {
		size, ended := n.pass(s.block[s.next:])
		s.next += size
		if n.broken {
			s.next = s.start
			return nil, fmt.Errorf("%w: a string is not closed on its line", ErrBrokenArray)
		}
		if excerpt == nil && s.next-s.start > MaxRecord {
			excerpt = bytes.Clone(s.block[s.start : s.start+excerptSize])
		}
		if excerpt != nil {
			s.start = s.next
		}
		if ended {
			break
		}
		if err := s.fillArray(); err != nil {
			s.next = s.start // a repaired file is read from this element on
			return nil, err
		}
	}
	s.lines += n.lines
	s.elements++
	if excerpt != nil {
		return excerpt, ErrTooLong
	}
	return s.block[s.start:s.next:s.next], nil
}

func (s *Scanner) fillArray() error {
	err := s.fill()
	if s.inArray && errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: the file ends before its closing bracket", ErrBrokenArray)
	}
	return err
}

// nesting follows the brackets and strings of one JSON value.
type nesting struct {
	depth             int
	lines             int64
	inString, escaped bool
	broken            bool
}

// pass returns how much of the text belongs to the value, and whether the value ends there.
func (n *nesting) pass(text []byte) (size int, ended bool) {
	for i, c := range text {
		if n.inString {
			if c == '\n' {
				n.broken = true
				return i, true
			}
			n.inString = n.escaped || c != '"'
			n.escaped = !n.escaped && c == '\\'
			continue
		}
		switch c {
		case '"':
			n.inString = true
		case '\n':
			n.lines++
		case '{', '[':
			n.depth++
		case ',':
			if n.depth == 0 {
				return i, true
			}
		case '}', ']':
			if n.depth == 0 && c == ']' {
				return i, true
			}
			n.depth--
			if n.depth <= 0 {
				return i + 1, true
			}
		}
	}
	return len(text), false
}
