package task

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/worker/graph"
)

const (
	// aheadRecords is how many records a split may emit beyond the slowest watermark before it pauses.
	// A count, unlike a span of event time, bounds the extra state whatever the data's density.
	aheadRecords = 50_000
	// aheadGrace covers the age of what the lead says of the slowest watermark.
	aheadGrace = 300 * time.Millisecond
	// busyFor is how long a split counts as delivering after its last record.
	busyFor = time.Second
)

// split is a split that a task has opened.
type split struct {
	state checkpoint.SplitState
	clock graph.SplitClock

	chunks chan readResult
	// dryFrom is when the reader began to wait for records, in Unix nanoseconds, or zero while it has some.
	// The reader keeps it, so that time spent behind a slow step never counts as idleness.
	dryFrom atomic.Int64

	backlog, done int64
	lastRecord    time.Time
	// flowing means that the last chunk was full, so that waiting for the next is waiting for the reader's work.
	flowing bool
	ahead   []emission
}

type readResult struct {
	chunk     graph.Chunk
	full, end bool
	err       error
}

// emission is a chunk whose watermark the slowest split has not reached.
type emission struct {
	watermark int64
	records   int
	at        time.Time
}

// read runs on the split's own goroutine, at most two chunks ahead of the task.
func (s *split) read(ctx context.Context, from graph.Split, source *graph.Source, limit *atomic.Int32, wake func()) {
	hand := func(result readResult) {
		select {
		case s.chunks <- result:
			wake()
		case <-ctx.Done():
		}
	}
	err := Catch(func() error {
		reader, err := source.Open(ctx, from)
		if err != nil {
			return err
		}
		defer func() { _ = reader.Close() }() // nothing is written, so nothing can be lost
		for ctx.Err() == nil {
			s.dryFrom.CompareAndSwap(0, time.Now().UnixNano())
			want := int(limit.Load())
			chunk, err := reader.Read(ctx, want)
			end := err == io.EOF //nolint:errorlint // a wrapped EOF is a broken connection, not the end
			if err != nil && !end {
				return err
			}
			if chunk.Len > 0 {
				s.dryFrom.Store(0)
			}
			hand(readResult{chunk: chunk, full: chunk.Len >= want, end: end})
			if end {
				break
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, ctx.Err()) {
		hand(readResult{err: err})
	}
}

func (s *split) snapshot() checkpoint.SplitState {
	state := s.state
	state.Latest, state.Watermark = s.clock.Latest, s.clock.Watermark
	return state
}

func (s *split) idle(now time.Time, timeout time.Duration) bool {
	dryFrom := s.dryFrom.Load()
	return timeout > 0 && dryFrom != 0 && s.backlog <= 0 && len(s.chunks) == 0 &&
		now.Sub(time.Unix(0, dryFrom)) >= timeout
}

func (s *split) delivering(now time.Time) bool {
	return len(s.chunks) > 0 || now.Sub(s.lastRecord) < busyFor
}

// farAhead reports whether the split should pause for slower ones. The slowest itself never is.
func (s *split) farAhead(now time.Time, slowest int64) bool {
	for len(s.ahead) > 0 && s.ahead[0].watermark <= slowest {
		s.ahead = s.ahead[1:]
	}
	records := 0
	for _, e := range s.ahead {
		if now.Sub(e.at) < aheadGrace {
			break
		}
		if records += e.records; records > aheadRecords {
			return true
		}
	}
	return false
}

func (s *split) noteEmission(now time.Time, records int) {
	s.lastRecord = now
	if s.clock.MaxDelay == nil {
		return
	}
	// Small chunks merge, which keeps the list short.
	if last := len(s.ahead) - 1; last >= 0 && s.ahead[last].records < aheadRecords/50 {
		s.ahead[last] = emission{s.clock.Watermark, s.ahead[last].records + records, now}
		return
	}
	s.ahead = append(s.ahead, emission{s.clock.Watermark, records, now})
}
