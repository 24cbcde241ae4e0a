// Package endpoints builds a pipeline's sources and sinks from the public connectors.
//
// Checking one does no I/O, and building one reads nothing but its Secrets. The functions that it
// hands to connectors are called concurrently.
package endpoints

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/pipeline/internal/timefmt"
	"github.com/weirstream/weir/stream"
)

// Use says what the rest of the pipeline needs of a source.
type Use struct {
	Fields row.Selection
	// Table says that only lookups read it. It then has no event time, and may have tombstones.
	Table bool
	// Ordered says that something waits for its watermark or reads its late records. Otherwise none is set aside.
	Ordered bool
}

// NewSource checks a source, and returns it with the options that its own fields ask for.
func NewSource(at check.Place, spec *v1alpha1.PipelineSource, use Use, secrets Secrets) (source stream.Source[row.Row], options []stream.ReadOption) {
	d := &decoding{fields: use.Fields}
	if spec.EventTime != nil && !use.Table {
		options = d.readEventTime(at.Field("eventTime"), spec.EventTime, IsEndless(spec) && use.Ordered)
		hooks := readhook.Hooks[row.Row]{KeepLate: !use.Ordered, Describe: describe}
		options = append(options, readhook.Option[stream.ReadOption](hooks))
	}
	d.decoders.New = func() any { return &decoder{Decoder: row.NewDecoder(d.fields)} }
	if limit := spec.RateLimit; limit != nil {
		if *limit < 1 {
			at.Field("rateLimit").Fail("it must be at least 1 record a second; leave it out for no limit")
		}
		options = append(options, stream.RateLimit(float64(*limit)))
	}
	switch {
	case !at.ExactlyOne(map[string]bool{"file": spec.File != nil, "kafka": spec.Kafka != nil, "generator": spec.Generator != nil}):
	case spec.File != nil:
		source = validated(at.Field("file"), fileSource(at.Field("file"), spec.File, d, secrets))
	case spec.Kafka != nil:
		source = validated(at.Field("kafka"), kafkaSource(at.Field("kafka"), spec.Kafka, d, use.Table, secrets))
	default:
		source = generatorSource(at.Field("generator"), spec.Generator, d)
	}
	return source, options
}

func describe(r row.Row) (origin string, data []byte) { return r.Origin.String(), r.AppendJSON(nil) }

// validated puts what a connector finds wrong with its settings under their field path.
func validated[C any](at check.Place, connector C) C {
	if v, ok := any(connector).(stream.Validator); ok && !at.Failed() {
		at.Report(v.Validate())
	}
	return connector
}

// IsEndless reports whether a source never ends.
func IsEndless(spec *v1alpha1.PipelineSource) bool {
	return spec.File != nil && spec.File.Watch != "" ||
		spec.Kafka != nil && spec.Kafka.StopAt == "" ||
		spec.Generator != nil && spec.Generator.Count == nil
}

// decoding is how one source turns input into rows.
type decoding struct {
	fields row.Selection
	// timeField is empty for a source without event time.
	timeField  string
	timeFormat timefmt.Format
	// guessesFormat says that there is a time field, but no format was stated for it.
	guessesFormat   bool
	decoders        sync.Pool
	spellingChecked sync.Once
}

// decoder is the memory that one reader reuses.
type decoder struct {
	*row.Decoder
	builder row.Builder
	csv     csvColumns
}

func (d *decoding) readEventTime(at check.Place, spec *v1alpha1.EventTime, needsDelay bool) []stream.ReadOption {
	at.Field("field").Require(spec.Field)
	format, err := timefmt.New(spec.Format, at.Field("timeZone").Zone(spec.TimeZone))
	at.Field("format").Report(err)
	d.timeField, d.timeFormat, d.fields = spec.Field, format, d.fields.And(row.Reaching(spec.Field))
	d.guessesFormat = spec.Format == ""
	options := []stream.ReadOption{
		stream.EventTime(func(r row.Row) time.Time { return time.Unix(0, r.Time) }),
		stream.IdleTimeout(at.Field("idleTimeout").Positive(spec.IdleTimeout)),
	}
	if spec.MaxAhead != "" {
		options = append(options, stream.MaxAhead(at.Field("maxAhead").Duration(spec.MaxAhead)))
	}
	if spec.MaxDelay != "" {
		return append(options, stream.MaxDelay(at.Field("maxDelay").Duration(spec.MaxDelay)))
	}
	if needsDelay {
		at.Field("maxDelay").Fail("this source never ends, so no window would ever close without it; say how far records may be out of order, such as 10s")
	}
	return options
}

// timed gives a decoded row its event time.
func (d *decoding) timed(r row.Row, err error) (row.Row, error) {
	if err != nil || d.timeField == "" {
		return r, err
	}
	v, found := r.Reach(d.timeField)
	if !found {
		return r, fmt.Errorf("the record has no field %q, which eventTime.field names", d.timeField)
	}
	t, err := d.timeFormat.Parse(v)
	if errors.Is(err, timefmt.ErrNeedsFormat) {
		err = fmt.Errorf("%w, in eventTime.format", err)
	}
	if err != nil {
		return r, fmt.Errorf("the event time in %q: %w", d.timeField, err)
	}
	r.Time = t.UnixNano()
	return r, nil
}
