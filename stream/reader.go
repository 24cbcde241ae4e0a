package stream

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream/internal/seam"
	"github.com/weirstream/weir/stream/internal/weight"
	"github.com/weirstream/weir/worker/graph"
)

// bindSource presents a source to the worker.
func bindSource[T any](s *step, source Source[T], timing *timing[T]) {
	buffers := &sync.Pool{New: func() any { return new(seam.Records[T, BadRecord]) }}
	bound := s.node.Source
	bound.Discover = func(ctx context.Context, d graph.Discovery) (graph.Listing, error) {
		return discover(ctx, source, d)
	}
	bound.Open = func(ctx context.Context, split graph.Split) (graph.Reader, error) {
		reader, err := source.Open(ctx, Split(split))
		if err != nil {
			return nil, err
		}
		return &splitReader[T]{Reader: reader, split: split.Name, buffers: buffers}, nil
	}
	bound.FirstTime = func(chunk graph.Chunk) int64 {
		return timing.first(chunk.Records.(*seam.Records[T, BadRecord]).Values, eventtime.FromTime(time.Now()))
	}
	if acknowledger, ok := source.(SplitAcknowledger); ok {
		bound.Acknowledge = func(ctx context.Context, done []graph.Split) error {
			splits := make([]Split, len(done))
			for i, split := range done {
				splits[i] = Split(split)
			}
			return acknowledger.Acknowledge(ctx, splits)
		}
	}
	bound.Log, _ = source.(graph.Log)
	if closer, ok := source.(io.Closer); ok {
		bound.Close = closer.Close
	}
	s.node.New = func(env *graph.Env) (*graph.Operator, error) {
		t := newTask(s, env)
		e := &sourceTask[T]{
			task: t, timing: timing, buffers: buffers, keepsLate: bound.KeepsLate,
			emit: emitter[T](t, mainPort), late: emitter[T](t, latePort),
		}
		return &graph.Operator{Emit: e.emitChunk}, nil
	}
}

func discover[T any](ctx context.Context, source Source[T], d graph.Discovery) (graph.Listing, error) {
	known := func(yield func(Split, bool) bool) {
		d.Splits(func(split graph.Split, finished bool) bool { return yield(Split(split), finished) })
	}
	listing, err := source.Discover(ctx, Discovery{First: d.First, Known: d.Known, Splits: known, State: d.State})
	splits := make([]graph.Split, len(listing.Splits))
	for i, split := range listing.Splits {
		splits[i] = graph.Split(split)
	}
	return graph.Listing{
		Splits: splits, Again: listing.Again, Endless: listing.Endless, Forget: listing.Forget, State: listing.State,
	}, err
}

// A logReader is the reader of a [graph.Log].
type logReader interface{ InTransaction() bool }

type splitReader[T any] struct {
	Reader[T]
	split   string
	buffers *sync.Pool
	out     Records[T]
}

func (r *splitReader[T]) Read(ctx context.Context, limit, limitBytes int) (graph.Chunk, error) {
	buffer := r.buffers.Get().(*seam.Records[T, BadRecord])
	buffer.Split = r.split
	r.out = Records[T]{
		buffer: *buffer, scale: weight.For[T](), limit: limit, limitBytes: limitBytes, backlog: -1, done: r.out.done,
	}
	err := r.Reader.Read(ctx, &r.out)
	*buffer = r.out.buffer
	log, isLog := r.Reader.(logReader)
	return graph.Chunk{
		Records: buffer, Len: r.out.Len(), Bytes: r.out.bytes, Position: r.Position(),
		Backlog: r.out.backlog, Done: r.out.done, CaughtUp: r.out.caughtUp, Unfinished: isLog && log.InTransaction(),
	}, err
}

type sourceTask[T any] struct {
	*task
	*timing[T]
	buffers    *sync.Pool
	emit, late func(T, int64)

	keepsLate, warnedOfOutlier bool
}

func (s *sourceTask[T]) emitChunk(chunk graph.Chunk, clock *graph.SplitClock) {
	caller := s.enter()
	buffer, ok := chunk.Records.(*seam.Records[T, BadRecord])
	if !ok {
		panic(fmt.Errorf("it was handed records of another type than its own, %v", s.step.ports[latePort].carries))
	}
	s.env.Counters.Records += int64(len(buffer.Values) + len(buffer.Rejected))
	for _, bad := range buffer.Rejected {
		s.reject(bad)
	}
	if s.Warm != nil {
		s.Warm(buffer.Values)
	}
	if s.eventTime == nil {
		for i := range buffer.Values {
			s.emit(buffer.Values[i], eventtime.None)
		}
	} else {
		s.emitTimed(buffer.Values, buffer.Split, clock)
	}
	if s.Spent != nil {
		s.Spent(buffer.Values)
	}
	clear(buffer.Values)
	buffer.Values, buffer.Rejected = buffer.Values[:0], nil
	s.buffers.Put(buffer)
	s.leave(caller)
}

// badRecord describes a record whose original bytes are gone.
func badRecord[T any](v T, origin, cause string) BadRecord {
	data, err := json.Marshal(v)
	if err != nil {
		data = fmt.Appendf(nil, "%+v", v)
	}
	return BadRecord{Origin: origin, Error: cause, Data: data}
}
