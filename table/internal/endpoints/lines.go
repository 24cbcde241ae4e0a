package endpoints

import (
	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/kafka"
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

// EncodeLine returns the line that a sink writes for a row.
func EncodeLine(op *plan.Sink, r row.Row) ([]byte, error) {
	return sink{op, expr.MustCompile(written(op))}.appendLine(nil, r)
}
