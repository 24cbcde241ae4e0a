package endpoints

import (
	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/connectors/stdout"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/formula"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/stream"
)

// NewSink checks a sink, whose input has event time if timed is set.
func NewSink(at check.Place, spec *v1alpha1.PipelineSink, timed bool, secrets Secrets) stream.Sink[row.Row] {
	options := formula.Options{Timed: timed}
	switch {
	case spec.File == nil && spec.Kafka == nil && spec.Stdout == nil:
		at.Fail("set one of file, kafka and stdout; the last is written `stdout: {}`")
		return nil
	case !at.ExactlyOne(map[string]bool{"file": spec.File != nil, "kafka": spec.Kafka != nil, "stdout": spec.Stdout != nil}):
		return nil
	case spec.File != nil:
		return validated(at.Field("file"), fileSink(at.Field("file"), spec.File, options, secrets))
	case spec.Kafka != nil:
		return validated(at.Field("kafka"), kafkaSink(at.Field("kafka"), spec.Kafka, options, secrets))
	}
	return stdout.SinkWith(appendJSON)
}

func appendJSON(dst []byte, r row.Row) ([]byte, error) { return r.AppendJSON(dst), nil }
