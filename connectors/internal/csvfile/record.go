package csvfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/weirstream/weir/connectors/internal/lines"
)

const orNoQuotes = `; if quotes are plain text in this file, set quote to ""`

var (
	// ErrOpenQuote comes with a last record whose quote is never closed.
	ErrOpenQuote = errors.New("a quote opens a cell and is never closed" + orNoQuotes)
	// ErrRunaway means that nobody can tell where the next record starts.
	ErrRunaway = errors.New("a quote opens a cell and is not closed within the record limit of 16 MiB" + orNoQuotes)
)

// syntax cuts text into records and cells. A quote is special only at the start of a cell,
// so 5" pipe needs no escaping.
type syntax struct {
	separator byte
	// quote is zero where no character quotes.
	quote byte
}

// Record returns the next record, which has several lines where a quoted cell does.
func (x syntax) Record(s *lines.Scanner) ([]byte, error) {
	record, err := s.Next()
	quoted := x.endsQuoted(record, false)
	if quoted && errors.Is(err, lines.ErrTooLong) {
		return nil, ErrRunaway
	}
	for quoted {
		longer, err := s.Extend()
		switch {
		case errors.Is(err, io.EOF):
			return longer, ErrOpenQuote
		case errors.Is(err, lines.ErrTooLong):
			return nil, ErrRunaway
		case err != nil:
			return nil, err
		}
		record, quoted = longer, x.endsQuoted(longer[len(record):], true)
	}
	return record, err
}

// endsQuoted reports whether a line ends inside a quoted cell.
func (x syntax) endsQuoted(line []byte, quoted bool) bool {
	if x.quote == 0 {
		return false
	}
	for i := 0; ; i++ {
		skip := bytes.IndexByte(line[i:], x.quote)
		if skip < 0 {
			return quoted
		}
		i += skip
		switch {
		case !quoted:
			before := bytes.TrimRight(line[:i], x.padding())
			quoted = len(before) == 0 || before[len(before)-1] == x.separator
		case i+1 < len(line) && line[i+1] == x.quote:
			i++
		default:
			quoted = false
		}
	}
}

func (x syntax) padding() string {
	if x.separator == '\t' {
		return " "
	}
	return " \t"
}

// split appends a record's cells, without their quotes or the padding around them.
func (x syntax) split(cells []string, rest string) ([]string, error) {
	padding := x.padding()
	for {
		var cell string
		rest = strings.TrimLeft(rest, padding)
		if x.startsWithQuote(rest) {
			var closed bool
			cell, rest, closed = x.cutQuoted(rest[1:])
			if !closed {
				return cells, ErrOpenQuote
			}
			rest = strings.TrimLeft(rest, padding)
			if rest != "" && rest[0] != x.separator {
				return cells, fmt.Errorf("cell %d goes on after its closing quote; double each quote inside a quoted cell%s",
					len(cells)+1, orNoQuotes)
			}
		} else {
			end := strings.IndexByte(rest, x.separator)
			if end < 0 {
				end = len(rest)
			}
			cell, rest = strings.TrimRight(rest[:end], padding), rest[end:]
		}
		cells = append(cells, cell)
		if rest == "" {
			return cells, nil
		}
		rest = rest[1:]
	}
}

func (x syntax) startsWithQuote(s string) bool { return x.quote != 0 && s != "" && s[0] == x.quote }

// cutQuoted cuts s at the quote that closes a cell.
func (x syntax) cutQuoted(s string) (cell, rest string, closed bool) {
	for i := 0; ; i += 2 {
		skip := strings.IndexByte(s[i:], x.quote)
		if skip < 0 {
			return "", "", false
		}
		i += skip
		if !x.startsWithQuote(s[i+1:]) {
			quote := s[i : i+1]
			return strings.ReplaceAll(s[:i], quote+quote, quote), s[i+1:], true
		}
	}
}

// width is the number of cells up to the last that is not empty.
func width(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}
