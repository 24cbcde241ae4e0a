package row

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// CellRules says how CSV cells become values.
type CellRules struct {
	Selected Selection
	// Nulls lists the cells that mean null, besides the empty one.
	Nulls []string
	// Text lists the columns whose cells are never numbers or booleans.
	Text []string
}

// Cells makes a row of one cell for each name in the header.
func (b *Builder) Cells(header, cells []string, rules *CellRules, origin Origin) (Row, error) {
	b.body = b.body[:0]
	for i, name := range header {
		cell := cells[i]
		switch {
		case !utf8.ValidString(cell) || !utf8.ValidString(name):
			return Row{}, errNotUTF8
		case !rules.Selected.Has(name):
		case cell == "" || slices.Contains(rules.Nulls, strings.TrimSpace(cell)):
			b.Add(name, Value{})
		case slices.Contains(rules.Text, name):
			b.Add(name, OfString(cell))
		default:
			b.Add(name, ofCell(cell))
		}
	}
	return b.Row(origin), nil
}

// ofCell takes a cell for a number only where that loses nothing: 00501 and +4930123 stay text.
func ofCell(cell string) Value {
	trimmed := strings.TrimSpace(cell)
	switch trimmed {
	case "true", "True", "TRUE":
		return OfBool(true)
	case "false", "False", "FALSE":
		return OfBool(false)
	}
	if strings.HasPrefix(trimmed, ".") || strings.HasPrefix(trimmed, "-.") {
		trimmed = strings.Replace(trimmed, ".", "0.", 1)
	}
	if number, ok := ParseNumber(trimmed); ok {
		return number
	}
	return OfString(cell)
}
