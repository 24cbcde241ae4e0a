package main

import (
	"context"
	"strconv"
	"time"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/test/internal/tally/tallied"
)

// queue is a source with a backlog, like a topic. A test fills it by raising a number in storage.
type queue struct{ url string }

func (queue) Discover(context.Context, stream.Discovery) (stream.Listing, error) {
	listing := stream.Listing{Endless: true}
	for split := range tallied.Splits {
		name := strconv.Itoa(split)
		listing.Splits = append(listing.Splits, stream.Split{Name: name, Position: []byte(name)})
	}
	return listing, nil
}

func (q queue) Open(_ context.Context, split stream.Split) (stream.Reader[int64], error) {
	store, err := objstore.Open(q.url, objstore.FromEnv())
	if err != nil {
		return nil, err
	}
	next, err := strconv.ParseInt(string(split.Position), 10, 64)
	return &queueReader{store: store, next: next}, err
}

type queueReader struct {
	store objstore.Store
	next  int64
}

func (r *queueReader) Read(ctx context.Context, out *stream.Records[int64]) error {
	text, _, err := r.store.Load(ctx, "count")
	if err != nil {
		return err
	}
	arrived, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		return err
	}
	for ; r.next < arrived && !out.Full() && out.Len() < 50; r.next += tallied.Splits {
		out.Add(r.next)
	}
	out.SetBacklog(max(arrived-r.next, 0) / tallied.Splits)
	if out.Len() == 0 {
		out.CaughtUp()
		time.Sleep(200 * time.Millisecond)
	}
	return nil
}

func (r *queueReader) Position() []byte { return strconv.AppendInt(nil, r.next, 10) }

func (*queueReader) Close() error { return nil }
