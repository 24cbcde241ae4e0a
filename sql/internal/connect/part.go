package connect

import (
	"slices"

	"github.com/weirstream/weir/sql/internal/format"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A part is those of a table's columns that one format holds.
type part struct {
	format format.Format
	fields types.Schema
	// columns has the position in the table of each field.
	columns []int
}

// physical returns the part with the physical columns but for the named ones. It has no format yet.
func (t *Table) physical(except []string) (p part) {
	for i, c := range t.Columns {
		if c.Metadata == "" && !slices.Contains(except, c.Name) {
			p.fields, p.columns = append(p.fields, types.Field{Name: c.Name, Type: c.Type}), append(p.columns, i)
		}
	}
	return p
}

func (p part) hasChanges() bool {
	_, is := p.format.(format.Debezium)
	return is
}

func (p part) newDecoder(wanted []bool) format.Decoder {
	return p.format.NewDecoder(p.fields, pick(nil, wanted, p.columns))
}

func pick[T any](dst, all []T, positions []int) []T {
	for _, at := range positions {
		dst = append(dst, all[at])
	}
	return dst
}

// place puts the part's fields where they belong in a row of the table.
func (p part) place(whole, fields []row.Value) {
	for i, at := range p.columns {
		whole[at] = fields[i]
	}
}

// append appends the part's share of a row of the table.
func (p part) append(dst []byte, whole []row.Value, change row.Change) ([]byte, error) {
	width := len(p.columns)
	isFirstColumns := width == 0 || p.columns[width-1] == width-1 && slices.IsSorted(p.columns)
	if isFirstColumns {
		return p.format.Append(dst, p.fields, whole[:width], change)
	}
	return p.format.Append(dst, p.fields, pick(make([]row.Value, 0, width), whole, p.columns), change)
}
