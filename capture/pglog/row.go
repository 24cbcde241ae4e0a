package pglog

import (
	"encoding/json"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/weirstream/weir/internal/pg"
)

// Row is a row in PostgreSQL's text form. State holds it.
type Row struct {
	// Shape stands for its columns.
	Shape uint32 `cbor:"shape"`
	// Cells has for each column a letter for its kind, its text, and a zero, which no text can hold.
	Cells string `cbor:"cells"`
	// Committed is in Unix nanoseconds, and zero for a row that was copied.
	Committed int64 `cbor:"committed,omitempty"`
}

const separator = "\x00"

// The kinds of cells, as the log spells them. It leaves out a large value that an update has not changed.
const (
	text      = 't'
	null      = 'n'
	unchanged = 'u'
)

// A Value is one column of a row.
type Value struct {
	Text string
	Null bool
}

// AppendValues appends the row's values, which share its memory.
func (r Row) AppendValues(dst []Value) []Value {
	for rest := r.Cells; rest != ""; {
		var cell string
		cell, rest, _ = strings.Cut(rest, separator)
		dst = append(dst, Value{Text: cell[1:], Null: cell[0] != text})
	}
	return dst
}

// IsPartial reports whether the row lacks values that an update has not changed.
func (r Row) IsPartial() bool {
	startsUnchanged := r.Cells != "" && r.Cells[0] == unchanged
	return startsUnchanged || strings.Contains(r.Cells, separator+string(unchanged))
}

// Over returns the row with the values that it lacks taken from the one that it replaces.
func (r Row) Over(earlier Row) Row {
	var cells strings.Builder
	for rest, earlierRest := r.Cells, earlier.Cells; rest != ""; {
		var cell, earlierCell string
		cell, rest, _ = strings.Cut(rest, separator)
		earlierCell, earlierRest, _ = strings.Cut(earlierRest, separator)
		if cell[0] == unchanged && earlierCell != "" {
			cell = earlierCell
		}
		cells.WriteString(cell)
		cells.WriteString(separator)
	}
	r.Cells = cells.String()
	return r
}

// A cell is a value while a row is put together.
type cell struct {
	kind byte
	text []byte
}

func appendResult(dst []cell, values [][]byte) []cell {
	for _, value := range values {
		if value == nil {
			dst = append(dst, cell{kind: null})
		} else {
			dst = append(dst, cell{text, value})
		}
	}
	return dst
}

func spell(cells []cell) string {
	size := 0
	for _, c := range cells {
		size += len(c.text) + 2
	}
	var spelt strings.Builder
	spelt.Grow(size)
	for _, c := range cells {
		spelt.WriteByte(c.kind)
		spelt.Write(c.text)
		spelt.WriteString(separator)
	}
	return spelt.String()
}

// column is what is stored of a [pg.Column].
type column struct {
	Name string `json:"name"`
	columnType
}

type columnType struct {
	OID      uint32      `json:"oid"`
	Modifier int32       `json:"modifier"`
	SQL      string      `json:"type"`
	Element  *columnType `json:"element,omitempty"`
}

func storedType(t pg.Type) columnType {
	stored := columnType{OID: t.OID, Modifier: t.Modifier, SQL: t.SQL}
	if t.Element != nil {
		stored.Element = new(storedType(*t.Element))
	}
	return stored
}

func (c columnType) restored() pg.Type {
	t := pg.Type{OID: c.OID, Modifier: c.Modifier, SQL: c.SQL}
	if c.Element != nil {
		t.Element = new(c.Element.restored())
	}
	return t
}

// describing returns the row of a [Describe] event.
func describing(columns []column) Row {
	spelt, _ := json.Marshal(columns) // They hold only text and numbers.
	return Row{Shape: uint32(xxh3.Hash(spelt)), Cells: string(spelt)}
}

// ParseShape returns the columns that a [Describe] event tells of.
func ParseShape(described string) ([]pg.Column, error) {
	var stored []column
	err := json.Unmarshal([]byte(described), &stored)
	columns := make([]pg.Column, len(stored))
	for i, c := range stored {
		columns[i] = pg.Column{Name: c.Name, Type: c.restored()}
	}
	return columns, err
}
