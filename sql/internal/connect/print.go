package connect

import (
	"fmt"
	"strings"
	"time"

	"github.com/weirstream/weir/sql/internal/format"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/typed"
	"github.com/weirstream/weir/table/types"
)

// Print returns the sink of a bare SELECT, whose values all have different names.
// Flink's json format writes an instant in UTC, whatever the session's zone.
func Print(values plan.Columns, _ *time.Location) *plan.Sink {
	sink, fields := &plan.Sink{Connector: plan.Stdout{}, Record: recordOf(values)}, values.Schema()
	plain, marked := PrintedLine(fields, false), PrintedLine(fields, true)
	sink.Fields = func(dst []byte, record []row.Value, change row.Change) ([]byte, error) {
		if sink.Mode == plan.Append {
			return plain(dst, record, change)
		}
		return marked(dst, record, change)
	}
	sink.Line = sink.Fields.OfRecords()
	return sink
}

// PrintedLine spells rows with those fields as a bare SELECT does.
func PrintedLine(fields types.Schema, markChanges bool) plan.FieldEncoding {
	json := format.JSON{Style: format.Style{PlainDecimals: true}, NullKey: new("null"), MarkChanges: markChanges}
	return func(dst []byte, values []row.Value, change row.Change) ([]byte, error) {
		return json.Append(dst, fields, values, change)
	}
}

func printKeys(v vocabulary, _ options) {
	v.add(applied, "", "print-identifier")
	v.add(ignored, "", "standard-error")
}

func printSink(o options, values plan.Columns, _ plan.Properties) *plan.Sink {
	o.refuseMetadata("print has none")
	label, rowType := o.text("print-identifier", ""), types.RowOf(o.Schema())
	if label != "" {
		label += "> "
	}
	line := func(dst []byte, record row.Value, change row.Change) ([]byte, error) {
		return fmt.Appendf(dst, "%s%v%s", label, change, printedFields(record, rowType)), nil
	}
	return &plan.Sink{Connector: plan.Stdout{}, Record: recordOf(values), Line: line}
}

func printedFields(record row.Value, t types.Type) string {
	var parts []string
	for i, v := range format.Values(nil, record) {
		parts = append(parts, printed(v, t.Fields[i].Type))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// printed spells a value as Java's toString does.
func printed(v row.Value, t types.Type) string {
	var parts []string
	switch {
	case v.IsNull() || t.Kind == types.Boolean:
		return v.Text()
	case t.Kind == types.Row:
		return "+I" + printedFields(v, t)
	case t.Kind == types.Time:
		return printedClock(v.Time(), false)
	case t.Kind == types.Timestamp:
		return v.Time().Format(time.DateOnly) + "T" + printedClock(v.Time(), false)
	case t.Kind == types.Instant:
		return v.Time().Format(time.DateOnly) + "T" + printedClock(v.Time(), true) + "Z"
	case t.Kind == types.Map:
		for key, value := range v.Entries() {
			parts = append(parts, printed(key, t.Key())+"="+printed(value, t.Element()))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case t.Kind == types.Bytes:
		for _, b := range []byte(v.Bytes()) {
			parts = append(parts, fmt.Sprint(int8(b)))
		}
	case t.Kind == types.Array:
		for element := range v.Elements() {
			parts = append(parts, printed(element, t.Element()))
		}
	default:
		return typed.Show(v, t, typed.Settings{})
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// printedClock leaves out the zeros at the end, three at a time, and then the seconds if they are zero too.
func printedClock(t time.Time, keepSeconds bool) string {
	clock := t.Format("15:04:05.000000000")
	for range 3 {
		clock = strings.TrimSuffix(clock, "000")
	}
	clock = strings.TrimSuffix(clock, ".")
	if keepSeconds {
		return clock
	}
	return strings.TrimSuffix(clock, ":00")
}

func blackhole(_ options, values plan.Columns, _ plan.Properties) *plan.Sink {
	return &plan.Sink{Connector: plan.Discard{}, Record: recordOf(values)}
}
