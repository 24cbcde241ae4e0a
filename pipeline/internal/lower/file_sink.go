package lower

import (
	"cmp"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// lowerFileSink gives a sink its connector. The relation's one column is the record that is written.
func lowerFileSink(at check.Place, spec *pipelinespec.FileSink, sink *plan.Sink, written relation, secrets Secrets) {
	format := cmp.Or(fileFormat(at, spec.Format), file.JSONLines)
	out := &plan.FileOutput{Path: spec.Path, Options: []file.SinkOption{
		access(at, &spec.FileLocation, secrets), format,
		compression(at, spec.Compression, "None", "Gzip", "Zstd", "Snappy", "LZ4", "Brotli"),
	}}
	sink.Connector = out
	switch isTable := written.Properties().Changes || len(sink.Key) > 0; {
	case isTable && format != file.JSONLines:
		at.Field("format").Fail("the sink writes a table's changes, which %s files cannot hold; use JSONLines, "+
			"or write rows that are only added, such as the results of a window, without a primaryKey", format)
	case isTable && spec.Roll != nil:
		at.Field("roll").Fail("files of a table's changes end with each checkpoint, so they cannot roll; remove this")
	}
	lowerFileFormat(at, spec, format, sink)
	if roll, at := spec.Roll, at.Field("roll"); roll != nil {
		size, interval := at.Field("size").Bytes(roll.Size), at.Field("interval").Positive(roll.Interval)
		out.Options = append(out.Options, file.Roll(size, interval))
	}
	at.Field("partitionBy").Count(len(spec.PartitionBy), 0, 8)
	for i, partition := range spec.PartitionBy {
		value := formula(at.Field("partitionBy").Index(i).Field("value"), partition.Value, written.scope())
		out.PartitionBy = append(out.PartitionBy, plan.Column{Name: partition.Name, Expr: value.Expr})
	}
	if marker := spec.SuccessMarker; marker != nil {
		out.Options = append(out.Options, successMarker(at.Field("successMarker"), marker, written))
	}
}

func lowerFileFormat(at check.Place, spec *pipelinespec.FileSink, format file.Format, sink *plan.Sink) {
	out, schema := sink.Connector.(*plan.FileOutput), sinkSchema(at.Field("schema"), spec.Schema, sink.Record.Type)
	switch {
	case format != file.CSV && (spec.Separator != "" || spec.AllowFormulas):
		at.Fail("separator and allowFormulas are for CSV, but the format is %s", format)
	case format == file.JSONLines && schema != nil:
		at.Field("schema").Fail("JSON Lines files have no schema; set format, or remove this")
	case format == file.CSV:
		csv := file.CSVOutput{Separator: character(at.Field("separator"), spec.Separator), AllowFormulas: spec.AllowFormulas}
		if schema != nil {
			csv.Columns, sink.Line = schema.Names(), castLine(types.RowOf(schema))
		} else if sink.Record.Type.Kind == types.Row {
			csv.Columns = sink.Record.Type.Fields.Names()
		}
		out.Options = append(out.Options, csv)
	case format != file.JSONLines:
		out.Format, out.Schema = format, schema
	}
}

// sinkSchema refuses a column that the records are known to lack.
func sinkSchema(at check.Place, text string, record types.Type) types.Schema {
	schema := schemaOf(at, text)
	for _, name := range schema.Names() {
		if record.Kind == types.Row && record.Fields.Index(name) < 0 {
			at.Fail("the sink's records have no field %q; %s", name, spelling.Hint(name, record.Fields.Names()))
		}
	}
	return schema
}

func castLine(t types.Type) plan.LineEncoding {
	return func(dst []byte, record row.Value, _ row.Change) ([]byte, error) {
		record, err := cast.To(record, t)
		return record.AppendJSON(dst), err
	}
}

func successMarker(at check.Place, spec *pipelinespec.FileSuccessMarker, in relation) file.SuccessMarker {
	for _, n := range in.Upstream() {
		source, isSource := n.Op.(*plan.Source)
		switch {
		case !isSource || !source.Connector.IsEndless():
		case spec.Period == "":
			at.Fail("the source %s never ends, so the marker needs the period of a partition, such as {period: 1h}", n.Name)
		case source.Time != nil && source.Time.MaxDelay == nil:
			at.Fail("it waits for the watermark, so the source %s needs an eventTime.maxDelay, such as 1m", n.Name)
		}
	}
	switch {
	case spec.Period != "" && !in.Properties().Timed:
		at.Field("period").Fail(needsEventTime)
	case spec.Period == "" && (spec.Delay != "" || spec.TimeZone != ""):
		at.Fail("delay and timeZone need a period, such as 1h")
	}
	return file.SuccessMarker{
		Period: at.Field("period").Positive(spec.Period), Zone: at.Field("timeZone").Zone(spec.TimeZone),
		Delay: at.Field("delay").Duration(spec.Delay),
	}
}
