package file

import "github.com/weirstream/weir/stream"

type pendingSource[T any] struct{ stream.Source[T] }
type pendingSink[T any] struct{ stream.Sink[T] }

func newSource[T any](string, Decoder[T], []SourceOption) stream.Source[T] { return pendingSource[T]{} }
func newSink[T any](string, Encoder[T], []SinkOption) stream.Sink[T]       { return pendingSink[T]{} }
