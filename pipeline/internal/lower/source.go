package lower

import (
	"slices"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/timefmt"
	"github.com/weirstream/weir/table/types"
)

const maxSchema = 16384

// sourceUse says what the rest of the pipeline needs of a source.
type sourceUse struct {
	// Timed says that its eventTime counts, and Ordered that something waits for its watermark or reads its late records.
	Timed, Ordered bool
	// KeepLate passes late records on nonetheless, and LateRead says that something reads them apart.
	KeepLate, LateRead bool
	// Lookup says that it only feeds the tables of lookups.
	Lookup bool
}

// lowerSource returns a source even after a mistake, so that the rest of the pipeline can be checked.
func lowerSource(at check.Place, spec *pipelinespec.PipelineSource, use sourceUse, secrets Secrets) *plan.Source {
	connector, connectorAt := plan.SourceConnector(&plan.FileInput{}), at
	kinds := map[string]bool{
		"file": spec.File != nil, "kafka": spec.Kafka != nil, "postgres": spec.Postgres != nil,
		"generator": spec.Generator != nil,
	}
	switch {
	case !at.ExactlyOne(kinds):
	case spec.File != nil:
		connectorAt = at.Field("file")
		connector = fileInput(connectorAt, spec.File, secrets)
	case spec.Kafka != nil:
		connectorAt = at.Field("kafka")
		connector = kafkaInput(connectorAt, spec.Kafka, secrets)
	case spec.Postgres != nil:
		connectorAt = at.Field("postgres")
		connector = postgresInput(connectorAt, spec.Postgres)
	default:
		connectorAt = at.Field("generator")
		connector = generatorInput(connectorAt, spec.Generator)
	}
	source := plan.NewSource(connector, schemaOf(at.Field("schema"), spec.Schema))
	source.Table = tableOf(at, spec, use)
	if use.Timed {
		source.Time = eventTimeOf(at.Field("eventTime"), spec.EventTime, connector.IsEndless() && use.Ordered)
		source.Time.KeepLate = use.KeepLate || !use.Ordered
	}
	if limit := spec.RateLimit; limit != nil {
		if *limit < 1 {
			at.Field("rateLimit").Fail("it must be at least 1 record a second; leave it out for no limit")
		}
		source.RateLimit = float64(*limit)
	}
	if !connectorAt.Failed() {
		connectorAt.Report(table.CheckSource(source))
	}
	return source
}

func schemaOf(at check.Place, text string) types.Schema {
	if len(text) > maxSchema {
		at.Fail("it is longer than the limit of %d bytes", maxSchema)
	}
	if text == "" || at.Failed() {
		return nil
	}
	schema, err := types.ParseSchema(text)
	if err != nil {
		at.Report(err)
		return nil
	}
	return schema
}

func eventTimeOf(at check.Place, spec *pipelinespec.EventTime, needsDelay bool) *plan.EventTime {
	at.Field("field").Require(spec.Field)
	format, err := timefmt.New(spec.Format, at.Field("timeZone").Zone(spec.TimeZone))
	at.Field("format").Report(err)
	t := &plan.EventTime{
		Field: spec.Field, Format: format, FormatStated: spec.Format != "",
		IdleTimeout: at.Field("idleTimeout").Positive(spec.IdleTimeout),
	}
	if spec.MaxAhead != "" {
		t.MaxAhead = new(at.Field("maxAhead").Duration(spec.MaxAhead))
	}
	if spec.MaxDelay != "" {
		t.MaxDelay = new(at.Field("maxDelay").Duration(spec.MaxDelay))
	} else if needsDelay {
		at.Field("maxDelay").Fail("this source never ends, so no window would ever close without it; " +
			"say how far records may be out of order, such as 10s")
	}
	return t
}

// tableOf returns nil for a source whose rows are only added.
func tableOf(at check.Place, spec *pipelinespec.PipelineSource, use sourceUse) *plan.Table {
	if spec.Postgres != nil {
		return capturedTable(at, spec, use)
	}
	t := &plan.Table{
		Key:           primaryKey(at.Field("primaryKey"), declaredKey(spec)),
		Debezium:      at.Field("envelope").OneOf(spec.Envelope, "Debezium") != "",
		ForgetDeletes: at.Field("forgetDeletesAfter").Positive(spec.ForgetDeletesAfter),
	}
	setsTombstones := spec.Kafka != nil && spec.Kafka.Tombstones != ""
	if len(t.Key) > 0 {
		if setsTombstones {
			at.Field("kafka").Field("tombstones").Fail("in a source with a primaryKey a tombstone deletes; remove this")
		}
		if use.LateRead {
			at.Field("primaryKey").Fail("a table takes every change, however late, so it has no late records; "+
				"read those of the window in place of %s.late", spec.Name)
		}
		return t
	}
	looksUpTopic := use.Lookup && spec.Kafka != nil
	switch {
	case t.Debezium:
		at.Field("envelope").Fail("change events need a primaryKey, such as [id], to say which row they change")
	case looksUpTopic && !setsTombstones && !use.LateRead:
		t.ByMessage = true
		return t
	case t.ForgetDeletes > 0:
		at.Field("forgetDeletesAfter").Fail("only a source with a primaryKey has deletes")
	}
	return nil
}

func primaryKey(at check.Place, names []string) []string {
	if !at.Count(len(names), 0, maxKeys) {
		return nil
	}
	for i, name := range names {
		at.Index(i).Require(name)
		if slices.Index(names, name) < i {
			at.Index(i).Fail("%q is listed twice", name)
		}
	}
	return names
}

// checkSameTable checks that a source is the same kind of table as the one that it continues.
func checkSameTable(at check.Place, earlierName string, earlier, source *plan.Source) {
	keyOf := func(s *plan.Source) []string {
		if s.Table == nil {
			return nil
		}
		return s.Table.Key
	}
	if !slices.Equal(keyOf(earlier), keyOf(source)) {
		at.Fail("it continues the stream of %q, so give both the same primaryKey or neither", earlierName)
	}
}

func declaredKey(spec *pipelinespec.PipelineSource) []string {
	if spec.PrimaryKey == nil {
		return nil
	}
	return *spec.PrimaryKey
}
