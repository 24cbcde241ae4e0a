package csvfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/connectors/internal/lines"
)

const (
	// HeadSize is how much of a file is looked at, and must hold its header.
	HeadSize   = 256 << 10
	sampleRows = 20
)

// ErrNotUTF8 is the fault of text in another character set.
var ErrNotUTF8 = errors.New("the text is not UTF-8; save the file as UTF-8, or in YAML or Go set encoding, for example to windows-1252")

// A Layout is the shape of one CSV file.
type Layout struct {
	syntax
	// DataStart is the offset of the text below the header.
	DataStart int64
	// Header is nil for a file that holds nothing.
	Header []string

	dialect Dialect
	columns []column
	// written is the header as the file has it.
	written []string
}

type column struct {
	// key is the name as a JSON object spells it, with its colon.
	key           []byte
	unnamed, text bool
}

// A sampled row is one of a file's first rows that is not empty.
type sampled struct {
	cells     []string
	line, end int64
}

// FindLayout looks at the first [HeadSize] bytes of a file's text. Its errors start with a line number.
func FindLayout(head []byte, d Dialect) (*Layout, error) {
	whole := len(head) < HeadSize
	if !whole {
		head = head[:bytes.LastIndexAny(head, "\r\n")+1]
	}
	top, sep := skipPreamble(head, d)
	quote := byte(d.quote())
	if sep == 0 {
		sep = guessSeparator(head, top, quote)
	}
	l := &Layout{syntax: syntax{sep, quote}, DataStart: top.Offset, dialect: d}
	if len(d.Columns) > 0 {
		if err := l.name(d.Columns); err != nil {
			return nil, fmt.Errorf("line 1: %w", err)
		}
		return l, nil
	}
	rows, err := sample(head, top, l.syntax)
	switch {
	case len(rows) > 0:
	case err != nil:
		return nil, err
	case whole:
		l.DataStart = int64(len(head))
		return l, nil
	default:
		return nil, errors.New("line 1: the first 256 KiB hold no complete header")
	}
	l.DataStart, l.written = rows[0].end, rows[0].cells
	err = vetHeader(rows, d)
	if err == nil {
		err = l.name(l.written)
	}
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", rows[0].line, err)
	}
	return l, nil
}

// skipPreamble passes the lines that the user said to skip, and Excel's "sep=;" line.
func skipPreamble(head []byte, d Dialect) (lines.Mark, byte) {
	s := lines.NewScanner(bytes.NewReader(head), lines.Mark{})
	defer s.Release()
	var top lines.Mark
	sep := byte(d.Separator)
	for {
		line, err := s.Next()
		if err != nil {
			return top, sep
		}
		line = bytes.Trim(line, `"`)
		switch {
		case len(line) == len("sep=;") && bytes.EqualFold(line[:4], []byte("sep=")) && canSeparate(rune(line[4])):
			if sep == 0 {
				sep = line[4]
			}
		case d.SkipLines == nil || s.Lines() > int64(*d.SkipLines):
			return top, sep
		}
		top = s.Mark()
	}
}

// guessSeparator picks the separator that gives the most rows one number of cells,
// above all when the first row is among them.
func guessSeparator(head []byte, top lines.Mark, quote byte) byte {
	best, bestScore := byte(','), [2]int{}
	for _, sep := range []byte{',', '\t', ';', '|'} {
		rows, _ := sample(head, top, syntax{sep, quote}) // the wrong separator may well trip over quotes
		votes := map[int]int{}
		for _, row := range rows {
			n := len(row.cells)
			votes[n]++
			if n == len(rows[0].cells) {
				votes[n]++
			}
			if score := [2]int{votes[n], n}; n > 1 && slices.Compare(score[:], bestScore[:]) > 0 {
				best, bestScore = sep, score
			}
		}
	}
	return best
}

// sample returns the first rows, up to a faulty one.
func sample(head []byte, top lines.Mark, x syntax) (rows []sampled, err error) {
	s := lines.NewScanner(bytes.NewReader(head[top.Offset:]), top)
	defer s.Release()
	for len(rows) < sampleRows {
		line := s.Lines() + 1
		record, err := x.Record(s)
		if errors.Is(err, io.EOF) {
			break
		}
		var cells []string
		if err == nil {
			cells, err = x.split(nil, string(record))
		}
		if err != nil {
			return rows, fmt.Errorf("line %d: %w", line, err)
		}
		if width(cells) > 0 {
			rows = append(rows, sampled{cells, line, s.Offset()})
		}
	}
	return rows, nil
}

// vetHeader refuses a first row that is probably not the header.
func vetHeader(rows []sampled, d Dialect) error {
	header := rows[0].cells
	if all := strings.Join(header, ""); !utf8.ValidString(all) || strings.ContainsRune(all, 0) {
		return ErrNotUTF8
	}
	if d.SkipLines != nil {
		return nil
	}
	names, numbers := census(header)
	if names == 0 {
		return errors.New("the first row holds only numbers, so the file seems to have no header; set columns, or set skipLines to 0 if it is the header")
	}
	// Below a title stands a row of words that is fuller than it, and so are most rows after that.
	var likely *sampled
	var most, fuller, below int
	for i, row := range rows {
		words, numeric := census(row.cells)
		outgrows := width(row.cells) > width(header) || words+numeric >= 2*(names+numbers)
		if outgrows && numeric == 0 && words > most {
			likely, most, fuller, below = &rows[i], words, 0, 0
			continue
		}
		below++
		if outgrows {
			fuller++
		}
	}
	if likely == nil || 2*fuller <= below {
		return nil
	}
	return fmt.Errorf("%.40q looks like a title above the header on line %d; set skipLines to %d, or to %d if it is the header",
		strings.Join(header[:width(header)], " "), likely.line, likely.line-1, rows[0].line-1)
}

// census counts the cells that hold words and those that hold numbers.
func census(cells []string) (words, numbers int) {
	for _, cell := range cells {
		switch {
		case cell == "":
		case plainNumber(cell) != "" || commaNumber.MatchString(cell):
			numbers++
		default:
			words++
		}
	}
	return words, numbers
}

// name gives each column a name of its own: an empty one becomes column3, and a second "a" a_2.
func (l *Layout) name(written []string) error {
	taken := map[string]bool{}
	for _, name := range written {
		taken[strings.TrimSpace(name)] = true
	}
	uses := map[string]int{}
	for i, name := range written {
		name = strings.TrimSpace(name)
		unnamed := name == ""
		if unnamed {
			name = "column" + strconv.Itoa(i+1)
		}
		base := name
		uses[base]++
		if uses[base] > 1 || unnamed && taken[base] {
			for n := max(2, uses[base]); taken[name]; n++ {
				name = base + "_" + strconv.Itoa(n)
			}
		}
		taken[name] = true
		l.Header = append(l.Header, name)
		l.columns = append(l.columns, column{
			key: append(appendString(nil, name), ':'), unnamed: unnamed, text: slices.Contains(l.dialect.TextColumns, name),
		})
	}
	for _, name := range l.dialect.TextColumns {
		if !slices.Contains(l.Header, name) {
			return fmt.Errorf("textColumns names %q, but the columns are %.300s", name, strings.Join(l.Header, ", "))
		}
	}
	return nil
}
