package csvfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/connectors/internal/jsonvalue"
)

// A Row is a row of a CSV file. Header and Cells have one length.
type Row struct {
	Header, Cells []string
	layout        *Layout
}

// Row cuts a record into cells, reusing buf. An empty row has no Cells.
func (l *Layout) Row(record []byte, buf []string) (Row, error) {
	cells, err := l.split(buf[:0], string(record))
	n := width(cells)
	switch {
	case err != nil || n == 0:
		return Row{}, err
	case n > len(l.Header) || len(cells) < len(l.Header) && len(cells) < l.named():
		return Row{}, fmt.Errorf("the header has %d cells, but this row has %d; quote cells that hold %q, or set separator or skipLines",
			len(l.Header), len(cells), rune(l.separator))
	case n > 1 && slices.Equal(cells, l.written):
		return Row{}, errors.New("the row repeats the header; remove it")
	}
	for len(cells) < len(l.Header) {
		cells = append(cells, "")
	}
	return Row{Header: l.Header, Cells: cells[:len(l.Header)], layout: l}, nil
}

// named is the number of columns up to the last that has a name.
func (l *Layout) named() int {
	if l.written == nil {
		return len(l.Header)
	}
	return width(l.written)
}

// plain serves a Row that was made by hand, as in a test of a decoder.
var plain = &Layout{}

func (r Row) rules() *Layout {
	if r.layout == nil {
		return plain
	}
	return r.layout
}

func (r Row) column(i int) column {
	if r.layout == nil {
		return column{key: append(appendString(nil, r.Header[i]), ':')}
	}
	return r.layout.columns[i]
}

func (r Row) isNull(i int) bool {
	return r.Cells[i] == "" || slices.Contains(r.rules().dialect.Nulls, r.Cells[i])
}

// number returns cell i as a JSON number, or "" if it is none.
func (r Row) number(i int) (string, error) {
	n, err := number(strings.TrimSpace(r.Cells[i]), r.rules().dialect.Decimal)
	if err != nil {
		return "", fmt.Errorf("column %q holds %.40q, %w", r.Header[i], r.Cells[i], err)
	}
	return n, nil
}

// AppendCell appends cell i as the JSON number, boolean, null or string that it spells.
func (r Row) AppendCell(dst []byte, i int) ([]byte, error) {
	cell := r.Cells[i]
	if r.isNull(i) {
		return append(dst, "null"...), nil
	}
	if r.column(i).text {
		return appendString(dst, cell), nil
	}
	switch cell {
	case "true", "True", "TRUE":
		return append(dst, "true"...), nil
	case "false", "False", "FALSE":
		return append(dst, "false"...), nil
	}
	n, err := r.number(i)
	if n == "" {
		return appendString(dst, cell), err
	}
	return append(dst, n...), nil
}

// AppendJSON appends the row as a JSON object. It leaves out empty cells of columns without a name.
func (r Row) AppendJSON(dst []byte) ([]byte, error) {
	dst = append(dst, '{')
	first := len(dst)
	for i, cell := range r.Cells {
		c := r.column(i)
		if c.unnamed && cell == "" {
			continue
		}
		if len(dst) > first {
			dst = append(dst, ',')
		}
		var err error
		dst, err = r.AppendCell(append(dst, c.key...), i)
		if err != nil {
			return dst, err
		}
	}
	return append(dst, '}'), nil
}

func appendString(dst []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c == '"' || c == '\\' {
			dst, _ = jsonvalue.Append(dst, s) // a string always encodes
			return dst
		}
	}
	return append(append(append(dst, '"'), s...), '"')
}
