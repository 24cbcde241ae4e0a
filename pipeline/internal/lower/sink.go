package lower

import (
	"maps"
	"slices"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

// lowerSink returns a sink even after a mistake, so that the rest of the pipeline can be checked.
func lowerSink(at check.Place, spec *pipelinespec.PipelineSink, in relation, secrets Secrets) *plan.Sink {
	sink := &plan.Sink{Connector: plan.Stdout{}, Record: in.record, Key: sinkKey(at.Field("primaryKey"), spec.PrimaryKey, in)}
	changes, keyed := in.Properties().Changes, len(sink.Key) > 0
	written := in.over(expr.Column(types.Schema{{Name: expr.RecordName, Type: in.record.Type}}, 0))
	kinds := map[string]bool{
		"file": spec.File != nil, "kafka": spec.Kafka != nil, "postgres": spec.Postgres != nil,
		"iceberg": spec.Iceberg != nil, "stdout": spec.Stdout != nil,
	}
	switch {
	case !slices.Contains(slices.Collect(maps.Values(kinds)), true):
		at.Fail("set one of file, kafka, postgres, iceberg and stdout; the last is written `stdout: {}`")
	case !at.ExactlyOne(kinds):
	case spec.File != nil:
		at = at.Field("file")
		lowerFileSink(at, spec.File, sink, written, secrets)
	case spec.Kafka != nil:
		if changes && !keyed {
			at.Fail("its input is a table, whose rows change, so it needs a primaryKey, such as [id], to say which " +
				"message replaces which")
		}
		at = at.Field("kafka")
		output := kafkaOutput(at, spec.Kafka, spec.PrimaryKey, written.scope(), secrets)
		addEncoders(at, spec.Kafka, output, sink, secrets)
		sink.Connector = output
	case changes && !keyed && spec.Stdout == nil:
		at.Fail("its input is a table, whose rows change, so it needs a primaryKey, such as [id], to say which " +
			"row replaces which")
	case spec.Iceberg != nil:
		at = at.Field("iceberg")
		output := icebergOutput(at, spec.Iceberg, in.record.Type, secrets)
		sink.Connector = output
		if !changes { // A table's rows are told apart by its own key already.
			sink.Key = asDeclared(sink.Key, output.Columns)
		}
	case spec.Postgres != nil:
		at = at.Field("postgres")
		sink.Connector = postgresOutput(at, spec.Postgres)
	}
	if !at.Failed() {
		at.Report(table.CheckSink(sink))
	}
	return sink
}

// over returns r for expressions that get its record in another way.
func (r relation) over(record *expr.Expr) relation {
	r.record = record
	return r
}

func sinkKey(at check.Place, names []string, in relation) (key plan.Columns) {
	for i, name := range primaryKey(at, names) {
		e := in.reach(name)
		if fields := in.record.Type.Fields.Names(); e.Op == expr.OpLiteral && !slices.Contains(fields, name) {
			at.Index(i).Fail("the sink's records have no field %q; %s", name, spelling.Hint(name, fields))
		}
		key = append(key, plan.Column{Name: name, Expr: e})
	}
	return key
}
