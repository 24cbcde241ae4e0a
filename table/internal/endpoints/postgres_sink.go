package endpoints

import (
	"fmt"
	"strings"

	"github.com/weirstream/weir/connectors/postgres"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/pgvalue"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

func (s sink) postgres(c *plan.PostgresOutput) stream.Sink[row.Row] {
	config := c.Config
	config.Key = s.Key.Schema().Names()
	out := postgres.Sink[row.Row](config)
	out.(pg.Encodable[row.Row]).EncodeWith(func(table *pg.Table) (pg.Encoder[row.Row], error) {
		w := &postgresRows{sink: s, output: c, table: table, columns: map[string]postgresColumn{}}
		return w.encoder()
	})
	return out
}

// postgresRows makes rows of a table from one task's records.
type postgresRows struct {
	sink
	output *plan.PostgresOutput
	table  *pg.Table
	// columns has the column for each field that has come so far, and declared those of the record's type.
	columns  map[string]postgresColumn
	declared []postgresColumn
	// fields is set where the record need not be put together only to be taken apart.
	fields expr.Programs
	values []row.Value
	frame  expr.Frame
}

type postgresColumn struct {
	at    int
	write pgvalue.Writer
}

func (w *postgresRows) encoder() (pg.Encoder[row.Row], error) {
	encoder := pg.Encoder[row.Row]{Open: !w.Record.IsRecord(), Netted: true, Encode: w.encode}
	for _, f := range w.Record.Type.Fields {
		column, err := w.columnFor(f)
		if err != nil {
			return encoder, err
		}
		w.declared, encoder.Columns = append(w.declared, column), append(encoder.Columns, column.at)
	}
	if w.Record.IsRecord() && takesRowsAsTheyCome(w.Sink) {
		w.fields = expr.MustCompileAll(w.Record.Args)
	}
	return encoder, nil
}

func (w *postgresRows) columnFor(f types.Field) (c postgresColumn, err error) {
	c.at, err = w.table.Position(f.Name)
	if err != nil {
		return c, fmt.Errorf("%w; add the column, or leave the field out", err)
	}
	if f.Type.Kind == types.String && !w.output.JSONInText {
		f.Type = types.Type{}
	}
	c.write, err = pgvalue.WriterOf(w.table.Columns[c.at], f.Type)
	w.columns[f.Name] = c
	return c, err
}

func (w *postgresRows) encode(r row.Row, to *pg.Row) (err error) {
	to.Deleted = r.Change.Removes()
	w.frame.Columns, w.frame.Time = r.Values, eventtime.None
	if w.fields != nil {
		err = w.setFields(to)
	} else {
		err = w.setRecord(to)
	}
	if err != nil && r.Origin.String() != "" {
		return fmt.Errorf("%s: %w", r.Origin, err)
	}
	return err
}

func (w *postgresRows) setFields(to *pg.Row) (err error) {
	w.values, err = w.fields.Append(w.values[:0], &w.frame)
	if err != nil {
		return err
	}
	for i, v := range w.values {
		if err := w.set(to, w.declared[i], v); err != nil {
			return err
		}
	}
	return nil
}

func (w *postgresRows) setRecord(to *pg.Row) error {
	record, err := w.record.Eval(&w.frame)
	if err != nil {
		return err
	}
	for name, v := range record.Members() {
		column, known := w.columns[name]
		if !known {
			column, err = w.columnFor(types.Field{Name: strings.Clone(name)})
			if err != nil {
				return err
			}
		}
		if to.Gives(column.at) {
			return fmt.Errorf("two fields go to the column %q of %v; drop one", w.table.Columns[column.at].Name, w.table)
		}
		if err := w.set(to, column, v); err != nil {
			return err
		}
	}
	return nil
}

func (w *postgresRows) set(to *pg.Row, column postgresColumn, v row.Value) error {
	if v.IsNull() {
		to.Set(column.at, nil)
		return nil
	}
	text, err := column.write(to.Buffer(column.at), v)
	if err != nil {
		return fmt.Errorf("column %q of %v: %w", w.table.Columns[column.at].Name, w.table, err)
	}
	to.Set(column.at, text)
	return nil
}
