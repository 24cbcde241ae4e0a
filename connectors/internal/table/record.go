package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/weirstream/weir/connectors/internal/lines"
)

var (
	// ErrOpenQuote comes with a last record whose quote is never closed.
	ErrOpenQuote = errors.New("a quote opens a cell and is never closed")
	// ErrRunaway means that nobody can tell where the next record starts.
	ErrRunaway = errors.New("a quote opens a cell and is not closed within the record limit of 16 MiB")
)

// separator cuts text into records and cells. A quote is special only at the start of a cell,
// so 5" pipe needs no escaping.
type separator byte

// Record returns the next record, which has several lines where a quoted cell does.
func (sep separator) Record(s *lines.Scanner) ([]byte, error) {
	record, err := s.Next()
	quoted := sep.endsQuoted(record, false)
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
		record, quoted = longer, sep.endsQuoted(longer[len(record):], true)
	}
	return record, err
}

// endsQuoted reports whether a line ends inside a quoted cell.
func (sep separator) endsQuoted(line []byte, quoted bool) bool {
	for i := 0; ; i++ {
		skip := bytes.IndexByte(line[i:], '"')
		if skip < 0 {
			return quoted
		}
		i += skip
		switch {
		case !quoted:
			before := bytes.TrimRight(line[:i], sep.padding())
			quoted = len(before) == 0 || before[len(before)-1] == byte(sep)
		case i+1 < len(line) && line[i+1] == '"':
			i++
		default:
			quoted = false
		}
	}
}

func (sep separator) padding() string {
	if sep == '\t' {
		return " "
	}
	return " \t"
}

// split appends a record's cells, without their quotes or the padding around them.
func (sep separator) split(cells []string, rest string) ([]string, error) {
	padding := sep.padding()
	for {
		var cell string
		rest = strings.TrimLeft(rest, padding)
		if strings.HasPrefix(rest, `"`) {
			var closed bool
			if cell, rest, closed = cutQuoted(rest[1:]); !closed {
				return cells, ErrOpenQuote
			}
			if rest = strings.TrimLeft(rest, padding); rest != "" && rest[0] != byte(sep) {
				return cells, fmt.Errorf("cell %d goes on after its closing quote; double each quote inside a quoted cell", len(cells)+1)
			}
		} else {
			end := strings.IndexByte(rest, byte(sep))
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

// cutQuoted cuts s at the quote that closes a cell.
func cutQuoted(s string) (cell, rest string, closed bool) {
	for i := 0; ; i += 2 {
		skip := strings.IndexByte(s[i:], '"')
		if skip < 0 {
			return "", "", false
		}
		if i += skip; !strings.HasPrefix(s[i+1:], `"`) {
			return strings.ReplaceAll(strings.ReplaceAll(s[:i], `""`, `"`), "\r\n", "\n"), s[i+1:], true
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
