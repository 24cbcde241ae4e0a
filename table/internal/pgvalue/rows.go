package pgvalue

import (
	"fmt"

	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A RowReader reads fields from the columns that have their names.
type RowReader struct {
	// Columns has the position of each field's column.
	Columns []int
	table   *pg.Table
	fields  types.Schema
	readers []Reader
}

// RowReaderOf says why if the fields do not fit the table.
func RowReaderOf(t *pg.Table, fields types.Schema) (_ *RowReader, err error) {
	r := &RowReader{table: t, fields: fields, readers: make([]Reader, len(fields))}
	r.Columns, err = t.Positions(fields.Names())
	if err != nil {
		return nil, err
	}
	for i, at := range r.Columns {
		r.readers[i], err = ReaderOf(t.Columns[at], fields[i].Type)
		if err != nil {
			return nil, fmt.Errorf("in the table %v, %w", t, err)
		}
	}
	return r, nil
}

// Read fills values from the texts of the Columns, in which nil is NULL. It keeps none of those.
func (r *RowReader) Read(texts [][]byte, values []row.Value) (err error) {
	for i, read := range r.readers {
		switch {
		case texts[i] != nil:
			values[i], err = read(string(texts[i]))
		case r.fields[i].Type.NotNull:
			err = fmt.Errorf("column %q is null, but it was declared NOT NULL", r.fields[i].Name)
		default:
			values[i] = row.Value{}
		}
		if err != nil {
			return fmt.Errorf("a row of %v: %w", r.table, err)
		}
	}
	return nil
}
