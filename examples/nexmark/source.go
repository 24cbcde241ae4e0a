package main

import (
	"context"
	"io"
	"strconv"

	"github.com/weirstream/weir/stream"
)

// eventSource reads the first count events of a generator, as one split.
type eventSource struct {
	generator *generator
	count     int64
}

func (s eventSource) Discover(context.Context, stream.Discovery) (stream.Listing, error) {
	return stream.Listing{Splits: []stream.Split{{Name: "events", Position: []byte("0"), Size: s.count}}}, nil
}

func (s eventSource) Open(_ context.Context, split stream.Split) (stream.Reader[Event], error) {
	next, err := strconv.ParseInt(string(split.Position), 10, 64)
	return &eventReader{s, next}, err
}

type eventReader struct {
	eventSource
	next int64
}

func (r *eventReader) Read(_ context.Context, out *stream.Records[Event]) error {
	for ; r.next < r.count && !out.Full(); r.next++ {
		out.Add(r.generator.event(r.next))
	}
	out.SetProgress(r.next)
	if r.next == r.count {
		return io.EOF
	}
	return nil
}

func (r *eventReader) Position() []byte { return strconv.AppendInt(nil, r.next, 10) }
func (r *eventReader) Close() error     { return nil }
