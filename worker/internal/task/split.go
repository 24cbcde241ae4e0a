package task

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/memory"
)

const (
	// busyFor is how long a split counts as delivering after its last record.
	busyFor = time.Second
	// firstWithin is how long others wait for the first record of an endless split, which may have none.
	firstWithin = 250 * time.Millisecond
)

// split is a split that a task has opened.
type split struct {
	unopened
	clock graph.SplitClock

	chunks chan readResult
	// account keeps what is read ahead within the worker's memory.
	account *memory.Split
	// dryFrom is when the reader began to wait for records, in Unix nanoseconds, or zero while it has some.
	// The reader keeps it, so that time spent behind a slow step never counts as idleness.
	dryFrom atomic.Int64

	backlog, done      int64
	opened, lastRecord time.Time
	// flowing means that the last chunk was full, so that waiting for the next is waiting for the reader's work.
	flowing bool
	// drained means that no records were waiting behind the last chunk.
	drained bool
	// betweenTransactions means that a barrier may follow the last chunk of a log.
	betweenTransactions bool
}

func newSplit(from unopened, maxDelay *time.Duration, now time.Time) *split {
	return &split{
		unopened: from, chunks: make(chan readResult, 1), backlog: -1, opened: now,
		clock: graph.SplitClock{Latest: from.state.Latest, Watermark: from.state.Watermark, MaxDelay: maxDelay},
	}
}

type readResult struct {
	chunk     graph.Chunk
	full, end bool
	err       error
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
			wantBytes, err := s.account.Reserve(ctx)
			if err != nil {
				return err
			}
			s.dryFrom.CompareAndSwap(0, time.Now().UnixNano())
			want := int(limit.Load())
			chunk, err := reader.Read(ctx, want, wantBytes)
			s.account.Read(chunk.Bytes)
			end := err == io.EOF //nolint:errorlint // a wrapped EOF is a broken connection, not the end
			if err != nil && !end {
				return err
			}
			if chunk.Len > 0 {
				s.dryFrom.Store(0)
			}
			hand(readResult{chunk: chunk, full: chunk.Len >= want || chunk.Bytes > wantBytes, end: end})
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
	if timeout <= 0 || dryFrom == 0 {
		return false
	}
	hasNothing := s.backlog <= 0 && len(s.chunks) == 0
	return hasNothing && now.Sub(time.Unix(0, dryFrom)) >= timeout
}

func (s *split) delivering(now time.Time) bool {
	return len(s.chunks) > 0 || now.Sub(s.lastRecord) < busyFor
}

// catchingUp reports whether the split has records to read, so that waiting for it is worth while.
// One that is silent or only trickles holds up no other source.
func (s *split) catchingUp(now time.Time, endless bool) bool {
	if endless {
		return !s.drained && (s.delivering(now) || now.Sub(s.opened) < firstWithin)
	}
	return s.delivering(now) || now.Sub(s.opened) < busyFor
}

// watermark is what the split allows of its task's.
func (s *split) watermark() int64 { return max(s.clock.Watermark, s.bound) }

// reached is how far the split has come in event time.
func (s *split) reached() int64 { return max(s.clock.Latest, s.clock.Watermark, s.first) }
