package format

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// CSV has a line of cells for each row, and no header.
type CSV struct {
	Style
	// Separator, Quote and Escape are ASCII. The last two may be zero.
	Separator, Quote, Escape byte
	// Within stands between the parts of an array or a nested row.
	Within string
	// Null is the cell that means null, if there is one.
	Null                        *string
	IgnoreErrors, AllowComments bool
	// AllowFormulas writes text as it is, even if a spreadsheet would run it.
	AllowFormulas bool
}

// CSVHolds reports whether CSV has a way to spell the type.
func CSVHolds(t types.Type) bool {
	isNested := func(f types.Field) bool { return f.Type.Kind >= types.Array }
	return t.Kind != types.Map && !slices.ContainsFunc(t.Fields, isNested)
}

// NewDecoder implements [Format].
func (c CSV) NewDecoder(fields types.Schema, wanted []bool) Decoder {
	var cells []string
	values := make([]row.Value, len(fields))
	return leniency(c.IgnoreErrors).records(func(data []byte) (none plan.Decoded, err error) {
		line := strings.TrimRight(string(data), "\r\n")
		if c.holdsNoRow(line, len(fields)) {
			return none, nil
		}
		if !utf8.ValidString(line) {
			return none, errNotUTF8
		}
		cells, err = c.split(cells[:0], line)
		if err != nil {
			return none, err
		}
		if len(cells) == len(fields)+1 && cells[len(fields)] == "" {
			cells = cells[:len(fields)] // a separator at the line's end
		}
		if len(cells) != len(fields) {
			err := fmt.Errorf("the row has %d cells, but the table has %d columns; 'csv.field-delimiter' is %q",
				len(cells), len(fields), c.Separator)
			if len(cells) > len(fields) || !c.IgnoreErrors {
				return none, err
			}
			warnOfNull(err)
		}
		clear(values)
		for i, cell := range cells {
			if !wanted[i] {
				continue
			}
			values[i], err = c.read(cell, fields[i].Type)
			if err != nil {
				return none, inField(fields[i].Name, withHeaderHint(err, cell, fields[i].Name))
			}
		}
		return plan.Decoded{Added: values}, nil
	})
}

// holdsNoRow reports whether a line is empty or a comment. Spaces alone are a row only where they can be all of its cells.
func (c CSV) holdsNoRow(line string, columns int) bool {
	content := strings.TrimLeft(line, " ")
	if content != "" {
		return c.AllowComments && content[0] == '#'
	}
	return line == "" || columns > 1 && c.Separator != ' '
}

func withHeaderHint(err error, cell, column string) error {
	if strings.EqualFold(strings.TrimSpace(cell), column) {
		return fmt.Errorf("%w; the row seems to be a header, which Flink's CSV does not have, so remove it", err)
	}
	return err
}

func (c CSV) split(cells []string, line string) ([]string, error) {
	for {
		cell, end, err := c.firstCell(line)
		cells = append(cells, cell)
		if err != nil || end == len(line) {
			return cells, err
		}
		line = line[end+1:]
	}
}

// firstCell also returns where the separator after the cell stands, or else the line's length.
func (c CSV) firstCell(line string) (cell string, end int, err error) {
	quoted := c.Quote != 0 && line != "" && line[0] == c.Quote
	if !quoted && c.Escape == 0 {
		cell, _, _ = strings.Cut(line, string(rune(c.Separator)))
		return cell, len(cell), nil
	}
	var content []byte
	if quoted {
		end++
	}
	for ; end < len(line) && (quoted || line[end] != c.Separator); end++ {
		next, isLast := line[end], end+1 == len(line)
		isClosingQuote := quoted && next == c.Quote
		switch {
		case isClosingQuote && (isLast || line[end+1] != c.Quote):
			return c.afterQuote(string(content), line, end+1)
		case quoted && next == c.Quote:
			end++
		case c.Escape != 0 && next == c.Escape && !isLast:
			end++
			next = line[end]
			if control := strings.IndexByte("0nrt", next); control >= 0 {
				next = "\x00\n\r\t"[control]
			}
		}
		content = append(content, next)
	}
	if quoted {
		return "", end, errors.New("a quote is never closed")
	}
	return string(content), end, nil
}

func (c CSV) afterQuote(cell, line string, end int) (string, int, error) {
	for end < len(line) && line[end] == ' ' && c.Separator != ' ' {
		end++
	}
	if end < len(line) && line[end] != c.Separator {
		return "", end, errors.New("text follows a closing quote; double a quote that belongs to the cell")
	}
	return cell, end, nil
}

func (c CSV) read(cell string, t types.Type) (row.Value, error) {
	switch {
	case c.Null != nil && cell == *c.Null:
		return row.Value{}, nil
	case t.Kind == types.Array || t.Kind == types.Row:
		return leniency(c.IgnoreErrors).value(c.readNested(cell, t))
	case cell == "" && (t.Kind.IsNumber() || t.Kind > types.Bytes):
		return row.Value{}, nil
	}
	return leniency(c.IgnoreErrors).value(c.Style.read(row.OfString(cell), t))
}

func (c CSV) readNested(cell string, t types.Type) (_ row.Value, err error) {
	var texts []string
	if cell != "" {
		texts = strings.Split(cell, c.Within)
	}
	if t.Kind == types.Row && len(texts) == 0 {
		return row.Value{}, nil
	}
	if t.Kind == types.Row && len(texts) != len(t.Fields) {
		return row.Value{}, misfit(row.OfString(cell), t)
	}
	parts := make([]row.Value, len(texts))
	for i, text := range texts {
		partType := t.Fields[i%len(t.Fields)].Type
		parts[i], err = c.read(text, partType)
		if err != nil {
			return row.Value{}, err
		}
		if parts[i].IsNull() && partType.NotNull {
			return row.Value{}, misfit(row.OfString(cell), t)
		}
	}
	if t.Kind == types.Array {
		return row.OfList(parts), nil
	}
	return new(row.Builder).Of(t.Fields.Names(), parts), nil
}
