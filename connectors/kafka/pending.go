package kafka

import (
	"time"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/stream"
)

type pendingSource[T any] struct{ stream.Source[T] }
type pendingSink[T any] struct{ stream.Sink[T] }

func newSource[T any](SourceConfig, func(Record, connectors.Origin) (T, error)) stream.Source[T] {
	return pendingSource[T]{}
}
func newSink[T any](SinkConfig, func(T, time.Time) (Record, error)) stream.Sink[T] {
	return pendingSink[T]{}
}
