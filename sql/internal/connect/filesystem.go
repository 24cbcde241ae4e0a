package connect

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/sql/internal/format"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var text = types.Of(types.String)

// hiveNull is what Hive, Spark and DuckDB call the folder for null.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

func fileKeys(v vocabulary, o options) {
	if f, own, isWhole := o.wholeFormat(); isWhole {
		v.add(applied, "", "format")
		v.add(applied, own.prefix, f.applied)
		v.add(ignored, own.prefix, f.ignored)
	} else {
		v.addFormat(o)
	}
	v.add(applied, "", partitionCommitKeys)
	v.add(applied, "", `path partition.default-name source.monitor-interval sink.rolling-policy.file-size
		sink.rolling-policy.rollover-interval s3.endpoint s3.region s3.access-key s3.secret-key`)
	v.add(ignored, "", `source.report-statistics sink.rolling-policy.check-interval sink.rolling-policy.inactivity-interval
		sink.shuffle-by-partition.enable auto-compaction compaction.*`)
	v.add(refused, "", "source.path.regex-pattern sink.partition-commit.policy.* partition.time-extractor.class")
}

func (o options) path() string {
	location := o.required("path")
	if local, is := strings.CutPrefix(location, "file:"); is {
		return strings.TrimPrefix(local, "//")
	}
	for _, scheme := range []string{"s3a://", "s3p://"} {
		if rest, is := strings.CutPrefix(location, scheme); is {
			return "s3://" + rest
		}
	}
	return location
}

func (o options) s3() file.S3 {
	return file.S3{
		Endpoint: o.private("s3.endpoint", ""), Region: o.text("s3.region", ""),
		AccessKeyID: o.private("s3.access-key", "unknown"), SecretAccessKey: o.private("s3.secret-key", "unknown"),
	}
}

// nullFolder is the value in the name of a folder that stands for null.
func (o options) nullFolder() string {
	return o.text("partition.default-name", "__DEFAULT_PARTITION__")
}

// fileContent returns what is in the files, which the columns that name their folders are not.
// It has no format if the files are not lines.
func (o options) fileContent() part {
	content := o.physical(o.PartitionedBy)
	if _, _, isWhole := o.wholeFormat(); !isWhole {
		content.format = o.format(content.fields)
	}
	return content
}

func fileSource(o options) *plan.Source {
	r := &reader{Table: o.Table, value: o.fileContent()}
	r.addMetadata(fileMetadata, "")
	for _, name := range o.PartitionedBy {
		null := o.nullFolder()
		r.derive(o.Schema().Index(name), text, func(in plan.Reading, _ []row.Value) (row.Value, error) {
			return partitionOf(fileOf(in), name, null)
		})
	}
	input := &plan.FileInput{Path: o.path(), Options: append(recordsOf(r.value.format), o.s3())}
	whole, _, isWhole := o.wholeFormat()
	if isWhole {
		input.Options = []file.SourceOption{whole.Format, o.s3()}
	}
	input.Watched = o.has("source.monitor-interval")
	if input.Watched {
		input.Options = append(input.Options, file.Watch(o.duration("source.monitor-interval")))
	}
	source := r.source(input)
	if isWhole {
		source.Decoding, source.Picking = r.newCursorDecoder, r.newCursorPicker
	}
	return source
}

// recordsOf returns the options with which the connector finds where each record of a format ends.
func recordsOf(f format.Format) []file.SourceOption {
	separator, quote := ',', rune(0)
	switch f := f.(type) {
	case format.JSON, format.Debezium:
		return []file.SourceOption{file.JSONLines}
	case format.CSV:
		separator, quote = rune(f.Separator), rune(f.Quote)
	}
	// Naming a column says that there is no header.
	return []file.SourceOption{file.CSV, file.Columns("record"), file.Separator(separator), file.Quote(quote)}
}

func fileOf(in plan.Reading) string {
	piece, _ := in.Origin.Position()
	name, _, _ := strings.Cut(piece, "\x00")
	return name
}

var fileMetadata = map[string]metadata{
	"file.name": {text, func(in plan.Reading) (row.Value, error) { return row.OfString(path.Base(fileOf(in))), nil }},
	"file.path": {text, func(in plan.Reading) (row.Value, error) {
		if _, inBucket, is := strings.Cut(fileOf(in), "://"); is {
			_, key, _ := strings.Cut(inBucket, "/")
			return row.OfString("/" + key), nil
		}
		absolute, err := filepath.Abs(fileOf(in))
		return row.OfString(absolute), err
	}},
}

// partitionOf returns the value in the innermost folder that is named column=value.
func partitionOf(name, column, null string) (row.Value, error) {
	for _, folder := range slices.Backward(strings.Split(path.Dir(name), "/")) {
		value, found := strings.CutPrefix(folder, column+"=")
		if !found {
			continue
		}
		if value == null || value == hiveNull {
			return row.Value{}, nil
		}
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		return row.OfString(strings.ToValidUTF8(value, "\uFFFD")), nil
	}
	return row.Value{}, fmt.Errorf("the table is partitioned by it, but the file is in no folder named %s=VALUE", column)
}

func fileSink(o options, values plan.Columns, in plan.Properties) *plan.Sink {
	o.refuseMetadata("files have none to write; declare it VIRTUAL")
	content, output := o.fileContent(), &plan.FileOutput{Path: o.path(), Options: []file.SinkOption{o.s3()}}
	sink := &plan.Sink{Connector: output, Record: recordOf(values)}
	switch f := content.format.(type) {
	case nil:
		o.refuseChanges(in, "use the format json or debezium-json")
		whole, own, _ := o.wholeFormat()
		output.Format, output.Schema = whole.Format, content.fields
		if whole.stored != nil {
			output.Schema = whole.stored(own, types.RowOf(content.fields)).Fields
		}
		output.Options = append(output.Options, whole.compression(own))
	case format.JSON:
		output.Options = append(output.Options, file.JSONLines)
		f.MarkChanges = in.Changes
		if in.Changes {
			content.format, sink.Key = f, o.keyIn(values)
		}
	case format.Debezium:
		o.checkEvents(f, in)
		output.Options = append(output.Options, file.JSONLines)
	case format.CSV:
		o.refuseChanges(in, "use the format json or debezium-json")
		output.Options = append(output.Options, file.Extension(".csv"))
	default:
		o.refuseChanges(in, "use the format json or debezium-json")
		output.Options = append(output.Options, file.Extension(".txt"))
	}
	sink.Fields = content.append
	sink.Line = sink.Fields.OfRecords()
	output.Options = append(output.Options, o.successMarker(in)...)
	// Files of changes end with each checkpoint.
	if rolling := o.under("sink.rolling-policy."); !in.Changes {
		output.Options = append(output.Options, file.Roll(rolling.size("file-size"), rolling.duration("rollover-interval")))
	}
	for _, name := range o.PartitionedBy {
		value := expr.Field(expr.Column(plan.RecordSchema(o.Schema()), 0), name)
		value = o.cast(o.Columns[o.Schema().Index(name)], value, text)
		output.PartitionBy = append(output.PartitionBy, plan.Column{Name: name, Expr: folderValue(value, o.nullFolder())})
	}
	return sink
}

// folderValue gives the name for null in place of text that is null or empty.
func folderValue(value *expr.Expr, null string) *expr.Expr {
	name := expr.Operator(func(operands []row.Value) (row.Value, error) {
		if v := operands[0]; !v.IsNull() && v.Text() != "" {
			return v, nil
		}
		return row.OfString(null), nil
	})
	return expr.Call(&expr.Function{Name: "folder", Bind: name.Bind}, text, value)
}

func (t *Table) refuseChanges(in plan.Properties, wayOut string) {
	if in.Changes {
		t.Fail("the table %s can only be added to, but the query also updates or deletes rows; %s", t.Name, wayOut)
	}
}

// checkEvents refuses to write events that their readers would get wrong.
func (t *Table) checkEvents(events format.Debezium, in plan.Properties) {
	switch {
	case events.Wrapped:
		t.Fail("the table %s has 'debezium-json.schema-include', with which it can only be read", t.Name)
	case in.Changes && !in.InOrder && events.Keyed:
		t.Fail("the query's changes to one key may come in any order, which debezium-json cannot say; " +
			"use the connector upsert-kafka or the format json, or remove the primary key")
	}
}
