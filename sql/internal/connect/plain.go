package connect

import (
	"time"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/timefmt"
)

func (t *Table) plainOption(key string) string {
	for _, option := range t.Options {
		if option.Key == key {
			return option.Value
		}
	}
	return ""
}

// Source returns a table's source, and the value of each column. It reads JSON files.
func Source(t *Table, _ Environment) (*plan.Source, []*expr.Expr, error) {
	format := t.plainOption("format")
	if t.plainOption("connector") != "filesystem" || format != "json" && format != "debezium-json" {
		return nil, nil, t.Errorf("only JSON files can be read")
	}
	input := &plan.FileInput{Path: t.plainOption("path"), Options: []file.SourceOption{file.JSONLines}}
	source := plan.NewSource(input, t.Schema())
	if format == "debezium-json" {
		source.Table = &plan.Table{Key: t.PrimaryKey, Debezium: true}
	}
	if t.Time != nil {
		times, err := timefmt.New("", time.UTC)
		if err != nil {
			return nil, nil, err
		}
		source.Time = &plan.EventTime{Field: t.Time.Column, Format: times, MaxDelay: &t.Time.Delay, KeepLate: true}
	}
	values := make([]*expr.Expr, len(t.Columns))
	for i, c := range t.Columns {
		values[i] = expr.Field(source.Columns[0].Expr, c.Name)
	}
	return source, values, nil
}

// Sink returns a table's sink. It prints.
func Sink(t *Table, values plan.Columns, _ plan.Properties, _ Environment) (*plan.Sink, error) {
	if t.plainOption("connector") != "print" {
		return nil, t.Errorf("only the print connector can be written to")
	}
	return Print(values, t.Zone), nil
}

// Print returns the sink of a bare query.
func Print(values plan.Columns, _ *time.Location) *plan.Sink {
	return &plan.Sink{Connector: plan.Stdout{}, Record: expr.Record(values.Schema().Names(), values.Exprs())}
}
