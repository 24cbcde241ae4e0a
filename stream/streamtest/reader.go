package streamtest

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/internal/seam"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/jobgraph"
)

// A Chunk is what one call of [stream.Reader.Read] returned.
type Chunk[T any] struct {
	Values   []T
	Rejected []stream.BadRecord
	// Position is the reader's after the call.
	Position []byte
	// Backlog is -1 unless the reader set it.
	Backlog  int64
	Progress int64
	CaughtUp bool
}

// Read calls the reader once, with room for limit records, and returns its error as it is. It is for testing a source.
func Read[T any](ctx context.Context, reader stream.Reader[T], limit int) (Chunk[T], error) {
	g, err := jobgraph.Of(func(job *stream.Job) { stream.Read(job, "source", opened[T]{reader: reader}) })
	if err != nil {
		return Chunk[T]{}, err
	}
	bound, err := g.Nodes[0].Source.Open(ctx, graph.Split{})
	if err != nil {
		return Chunk[T]{}, err
	}
	chunk, err := bound.Read(ctx, limit, math.MaxInt)
	records := chunk.Records.(*seam.Records[T, stream.BadRecord])
	return Chunk[T]{
		Values: records.Values, Rejected: records.Rejected,
		Position: chunk.Position, Backlog: chunk.Backlog, Progress: chunk.Done, CaughtUp: chunk.CaughtUp,
	}, err
}

// opened is a source whose reader exists already.
type opened[T any] struct{ reader stream.Reader[T] }

func (o opened[T]) Discover(context.Context, stream.Discovery) (stream.Listing, error) {
	return stream.Listing{}, nil
}

func (o opened[T]) Open(context.Context, stream.Split) (stream.Reader[T], error) {
	return o.reader, nil
}

// ReadAll lists a source's splits once, and reads each to its end, in name order. After an error it returns what came before.
func ReadAll[T any](ctx context.Context, source stream.Source[T]) (values []T, rejected []stream.BadRecord, err error) {
	if closer, ok := source.(io.Closer); ok {
		defer func() { err = errors.Join(err, closer.Close()) }()
	}
	listing, err := source.Discover(ctx, stream.Discovery{
		First: true, Known: func(string) bool { return false }, Splits: func(func(stream.Split, bool) bool) {},
	})
	if err != nil {
		return nil, nil, err
	}
	if listing.Endless {
		return nil, nil, errors.New("the source's splits never end; open one and use streamtest.Read")
	}
	byName := func(a, b stream.Split) int { return strings.Compare(a.Name, b.Name) }
	for _, split := range slices.SortedFunc(slices.Values(listing.Splits), byName) {
		reader, err := source.Open(ctx, split)
		if err != nil {
			return values, rejected, err
		}
		for err == nil {
			var chunk Chunk[T]
			chunk, err = Read(ctx, reader, 1024)
			if err == nil {
				err = ctx.Err()
			}
			values, rejected = append(values, chunk.Values...), append(rejected, chunk.Rejected...)
		}
		if errors.Is(err, io.EOF) {
			err = nil
		}
		if err := errors.Join(err, reader.Close()); err != nil {
			return values, rejected, err
		}
	}
	return values, rejected, nil
}
