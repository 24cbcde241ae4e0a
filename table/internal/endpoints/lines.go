package endpoints

import (
	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/upsert"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// These stand in for the connectors, so that a job can be tested on lines of JSON.

// RowDecoder returns what decodes a line for a source that is not a table.
func RowDecoder(name string, op *plan.Source) func([]byte, connectors.Origin) (row.Row, error) {
	return newSource(name, op).rowDecoders().line
}

// ChangeDecoder returns what decodes a line for a table.
func ChangeDecoder(name string, op *plan.Source) func([]byte, connectors.Origin) (upsert.Change, error) {
	return newSource(name, op).changeDecoders().line
}

// MessageDecoder returns what decodes a Kafka message for a table.
func MessageDecoder(name string, op *plan.Source) func(kafka.Record, connectors.Origin) (upsert.Change, error) {
	return newSource(name, op).changeDecoders().message
}

// Deletion returns the change that removes the row with a record's key. It has the record's time, if that has one.
func Deletion(name string, op *plan.Source, record row.Value, origin connectors.Origin) (c upsert.Change, err error) {
	s := newSource(name, op)
	c = s.changeAt(origin)
	if whole, err := s.changeDecoders().line(record.AppendJSON(nil), origin); err == nil {
		c.Time, c.Untimed = whole.Time, false
	}
	c.Key, err = s.keyIn(record)
	return c, err
}

// EditOf returns the record that makes one change to a table without a key.
func EditOf(r row.Row, change row.Change) Edit {
	r.Change, r.Watermark = change, eventtime.None
	return Edit{Rows: []row.Row{r}}
}

// FieldsRead names the fields of a source's records that the job looks at.
func FieldsRead(op *plan.Source) []string { return newSource("", op).read }

// WrittenKey returns the key of a row that has reached a sink with one.
func WrittenKey(r row.Row) string { return r.Values[upsert.Written.Index("key")].Text() }

// EncodeLine returns the line that a sink writes for a row.
func EncodeLine(op *plan.Sink, r row.Row) ([]byte, error) {
	return sink{op, expr.MustCompile(written(op))}.appendLine(nil, r)
}
