package endpoints

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/capture"
	"github.com/weirstream/weir/capture/pglog"
	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/pgvalue"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// captured is a source that reads a table of PostgreSQL.
type captured struct {
	*source
	input *plan.PostgresChanges
}

func (c captured) declaredColumns() []string {
	return slices.DeleteFunc(c.Declared.Names(), func(name string) bool { return c.input.Metadata[name] != nil })
}

// check refuses a table that lacks a declared column, and warns of fields that look misspelt.
func (c captured) check(columns []pg.Column) error {
	table := &pg.Table{Columns: columns}
	var names []string
	for _, column := range columns {
		names = append(names, column.Name)
	}
	for _, name := range c.declaredColumns() {
		if _, err := table.Position(name); err != nil {
			return fmt.Errorf("the schema declares %q, but its columns are %q", name, names)
		}
	}
	if !c.input.DeclaredOnly {
		c.spellingChecked.Do(func() {
			c.warnOfSlips(new(row.Builder).Of(names, make([]row.Value, len(names))), connectors.Origin{})
		})
	}
	return nil
}

// A capturedField is one of a record's. It has no reader if nothing needs it, or if the rows are older than it.
type capturedField struct {
	types.Field
	column int
	read   pgvalue.Reader
}

// fieldsOf returns the declared fields or, if the source has others too, one for each column.
func (c captured) fieldsOf(columns []pg.Column) (fields []capturedField, err error) {
	if !c.input.DeclaredOnly {
		for at, column := range columns {
			fields = append(fields, capturedField{Field: types.Field{Name: column.Name}, column: at})
		}
	}
	table := &pg.Table{Columns: columns}
	for _, field := range c.Declared {
		at, missing := table.Position(field.Name)
		if missing != nil || c.input.Metadata[field.Name] != nil {
			at = -1
		}
		if c.input.DeclaredOnly {
			fields = append(fields, capturedField{Field: field, column: at})
		} else if at >= 0 {
			fields[at].Field = field
		}
	}
	for i, field := range fields {
		if field.column < 0 || c.Declared.Index(field.Name) < 0 && !c.reads(field.Name) {
			continue
		}
		fields[i].read, err = pgvalue.ReaderOf(columns[field.column], field.Type)
		if err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func (c captured) reads(name string) bool {
	hasIt := func(path []string) bool { return len(path) == 0 || path[0] == name }
	return slices.Contains(c.read, name) || slices.ContainsFunc(c.columns, hasIt)
}

// capturedDecoder is one goroutine's means to read rows with certain columns.
type capturedDecoder struct {
	// decoding goes by the fields in place of the declared ones.
	*decoding
	input  *plan.PostgresChanges
	fields []capturedField
	values []row.Value
}

func (c captured) newDecoder(columns []pg.Column) (capture.Decoder[row.Row], error) {
	fields, err := c.fieldsOf(columns)
	if err != nil {
		return nil, err
	}
	d := &capturedDecoder{decoding: &decoding{source: c.source, supply: c.newSupply()}, input: c.input, fields: fields}
	for _, field := range fields {
		d.names = append(d.names, field.Name)
	}
	// The value after the last field stays null, for the columns that the rows lack.
	d.values = make([]row.Value, len(fields)+1)
	for _, path := range c.columns {
		switch {
		case len(path) == 0:
			d.fieldAt = append(d.fieldAt, -1)
		case slices.Contains(d.names, path[0]):
			d.fieldAt = append(d.fieldAt, slices.Index(d.names, path[0]))
		default:
			d.fieldAt = append(d.fieldAt, len(fields))
		}
	}
	if c.Time != nil && c.Time.Expr != nil {
		d.time = expr.MustCompile(c.Time.Expr)
	}
	return d.decodeRow, nil
}

func (d *capturedDecoder) decodeRow(texts []pglog.Value, committed int64) (r row.Row, err error) {
	clear(d.values)
	for i, field := range d.fields {
		switch metadata := d.input.Metadata[field.Name]; {
		case metadata != nil:
			d.values[i], err = metadata(committed)
		case field.read == nil:
		case !texts[field.column].Null:
			d.values[i], err = field.read(texts[field.column].Text)
		case field.Type.NotNull:
			err = fmt.Errorf("%s is null, but its type is %v", field.Name, field.Type)
		}
		if err != nil {
			return r, err
		}
	}
	r, err = d.rowOf(d.values, connectors.Origin{})
	if err != nil || d.Time == nil || d.time != nil {
		return r, err
	}
	r.Time, err = d.timeByField()
	return r, err
}

func (d *capturedDecoder) timeByField() (int64, error) {
	for _, path := range readings(d.Time.Field) {
		if at := slices.Index(d.names, path[0]); at >= 0 {
			return d.timeOf(d.values[at].Reach(path[1:]), true, false)
		}
	}
	return d.timeOf(row.Value{}, false, false)
}
