// Package csv is the format of the rows of CSV files.
package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Format reads each cell as the number, boolean or text that it spells, unless its column is declared otherwise.
func Format(s formats.Selection) formats.Decoder[file.Row] {
	d := &decoder{selection: s, json: row.NewDecoder(s.Paths)}
	return d.decode
}

type decoder struct {
	selection formats.Selection
	json      *row.Decoder
	object    []byte

	// header is the last one seen, columns has those of it that are wanted, and problem says why it is no good.
	header  []string
	columns []column
	problem error
}

type column struct {
	index int
	// label is the field's name as JSON, with its colon.
	label    []byte
	declared types.Kind
}

func (d *decoder) decode(cells file.Row, values []row.Value) (err error) {
	if !slices.Equal(d.header, cells.Header) {
		d.readHeader(cells.Header)
	}
	if d.problem != nil {
		return d.problem
	}
	d.object = append(d.object[:0], '{')
	for n, c := range d.columns {
		if n > 0 {
			d.object = append(d.object, ',')
		}
		d.object, err = c.appendCell(append(d.object, c.label...), cells)
		if err != nil {
			return err
		}
	}
	d.object = append(d.object, '}')
	return d.json.Decode(d.object, values)
}

func (c column) appendCell(dst []byte, cells file.Row) ([]byte, error) {
	spelled, err := cells.AppendCell(dst, c.index)
	isNull := err == nil && bytes.Equal(spelled[len(dst):], []byte("null"))
	if c.declared == types.Any || c.declared.IsNumber() || isNull {
		return spelled, err
	}
	// The type decides what the text means, so that 1.50 and TRUE stay as they are written.
	text := cells.Cells[c.index]
	if c.declared >= types.Array {
		if nested, err := row.ParseJSON(text); err == nil {
			return nested.AppendJSON(dst), nil
		}
	}
	return row.OfString(text).AppendJSON(dst), nil
}

func (d *decoder) readHeader(header []string) {
	s := d.selection
	var names []string
	names, d.problem = fieldNames(header, slices.Concat(s.Read, s.Declared.Names()))
	d.header, d.columns = header, nil
	for i, name := range names {
		if !slices.ContainsFunc(s.Paths, func(path []string) bool { return len(path) == 0 || path[0] == name }) {
			continue
		}
		c := column{index: i, label: append(row.OfString(name).AppendJSON(nil), ':')}
		if at := s.Declared.Index(name); at >= 0 {
			c.declared = s.Declared[at].Type.Kind
		}
		d.columns = append(d.columns, c)
	}
}

// fieldNames gives a field that the job reads, and that no column has, the column
// that spells it another way: "Pickup Zone" for pickup_zone. It would otherwise be null in every row.
func fieldNames(header, read []string) ([]string, error) {
	names := slices.Clone(header)
	for _, name := range read {
		if slices.Contains(header, name) || letters(name) == "" {
			continue
		}
		for i, column := range names {
			if letters(column) != letters(name) || slices.Contains(read, column) {
				continue
			}
			if other := slices.Index(names, name); other >= 0 {
				return nil, fmt.Errorf("the job reads %q, which could be the column %q or %q; spell it as the header does",
					name, header[other], column)
			}
			names[i] = name
		}
	}
	return names, nil
}

// letters returns a name in lower case and without what separates its words.
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
