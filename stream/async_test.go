package stream_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

func asyncJob(call func(context.Context, event) (int, error), readsBad bool, options ...stream.AsyncOption) func(*stream.Job) {
	return func(job *stream.Job) {
		answers := stream.Async(readEvents(job, "in", stream.MaxDelay(0)), "ask", call, options...)
		write(answers, "out")
		if readsBad {
			write(answers.Bad(), "bad")
		}
	}
}

// gates answers the record with N = i once gate i is closed.
type gates [3]chan struct{}

func newGates() gates { return gates{make(chan struct{}), make(chan struct{}), make(chan struct{})} }

func (g gates) call(ctx context.Context, e event) (event, error) {
	select {
	case <-g[e.N]:
		return e, nil
	case <-ctx.Done():
		return e, ctx.Err()
	}
}

func TestAsyncOrderAndWatermark(t *testing.T) {
	first, next, last := event{"a", 10, 0}, event{"a", 70, 1}, event{"a", 130, 2}
	for name, tc := range map[string]struct {
		options     []stream.AsyncOption
		early, rest []event
	}{
		"ordered":   {nil, nil, []event{first, next}},
		"unordered": {[]stream.AsyncOption{stream.Unordered()}, []event{next}, []event{first}},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGates()
			h := streamtest.New(t, func(job *stream.Job) {
				answers := stream.Async(readEvents(job, "in", stream.MaxDelay(0)), "ask", g.call, tc.options...)
				write(answers, "out")
				write(stream.Aggregate(byKey(answers), "count", stream.Tumbling(time.Minute), count), "counts")
			}, streamtest.CallsInBackground())
			streamtest.Push(h, "in", first, next, last)
			close(g[1])
			h.AwaitWake()
			expect(t, streamtest.Take[event](h, "out"), tc.early...)
			expect(t, streamtest.Take[counted](h, "counts"))
			close(g[0])
			h.AwaitWake()
			expect(t, streamtest.Take[event](h, "out"), tc.rest...)
			expect(t, streamtest.Take[counted](h, "counts"),
				result("a", second(0), second(60), 1), result("a", second(60), second(120), 1))

			time.AfterFunc(10*time.Millisecond, func() { close(g[2]) })
			h.Rescale(2)
			expect(t, streamtest.TakeTimed[event](h, "out"), streamtest.Timed[event]{Value: last, Time: second(130)})
			h.Finish()
			expect(t, streamtest.Take[event](h, "out"))
			expect(t, streamtest.Take[counted](h, "counts"), result("a", second(120), second(180), 1))
		})
	}
}

func TestAsyncFailures(t *testing.T) {
	down := errors.New("the service is down")
	failing := func(times int32, err error) func(context.Context, int32) error {
		return func(_ context.Context, try int32) error {
			if try <= times {
				return err
			}
			return nil
		}
	}
	for name, tc := range map[string]struct {
		call         func(ctx context.Context, try int32) error
		readsBad     bool
		tries        int32
		bad, failure string
	}{
		"a retry succeeds":               {call: failing(2, down), tries: 3},
		"retries run out":                {call: failing(9, down), tries: 3, failure: "failed 3 times: the service is down; to go on"},
		"and make a bad record":          {call: failing(9, down), readsBad: true, tries: 3, bad: "failed 3 times"},
		"a permanent error is not tried": {call: failing(9, stream.Permanent(down)), readsBad: true, tries: 1, bad: "is down"},
		"a retryable one is never bad":   {call: failing(9, stream.Retryable(down)), readsBad: true, tries: 3, failure: "is down"},
		"nor is a panic": {
			call: func(context.Context, int32) error { panic("a bug") }, readsBad: true, tries: 1, failure: "panic: a bug",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var tries atomic.Int32
			h := streamtest.New(t, asyncJob(func(ctx context.Context, e event) (int, error) {
				return e.N, tc.call(ctx, tries.Add(1))
			}, tc.readsBad, stream.Retries(2), stream.Backoff(time.Hour, time.Hour)))
			err := h.Try(func() { streamtest.Push(h, "in", event{N: 7}) })
			switch {
			case tc.failure != "":
				testenv.WantError(t, err, tc.failure)
			case tc.bad != "":
				bad := streamtest.Take[stream.BadRecord](h, "bad")
				if err != nil || len(bad) != 1 || !strings.Contains(bad[0].Error, tc.bad) {
					t.Errorf("got %v and the bad records %v", err, bad)
				}
			default:
				expect(t, streamtest.Take[int](h, "out"), 7)
			}
			if tries.Load() != tc.tries {
				t.Errorf("there were %d tries, want %d", tries.Load(), tc.tries)
			}
		})
	}
}

func TestACallThatIgnoresItsTimeoutKeepsItsPlace(t *testing.T) {
	var started atomic.Int32
	h := streamtest.New(t, asyncJob(func(context.Context, event) (int, error) {
		started.Add(1)
		<-t.Context().Done()
		return 0, nil
	}, true, stream.Concurrency(1), stream.Timeout(100*time.Millisecond), stream.Retries(0)))
	streamtest.Push(h, "in", event{})
	if bad := streamtest.Take[stream.BadRecord](h, "bad"); len(bad) != 1 || !strings.Contains(bad[0].Error, "timeout of 100ms") {
		t.Errorf("the bad records are %v", bad)
	}
	testenv.WantError(t, h.Try(func() { streamtest.Push(h, "in", event{}) }), "earlier calls still run")
	if started.Load() > 1 {
		t.Errorf("%d calls ran at once", started.Load())
	}
}

func TestAsyncBoundsWhatIsUnderWay(t *testing.T) {
	for name, tc := range map[string]struct{ recordBytes, most int }{
		"by number": {10, 20},
		"by bytes":  {10 << 20, 3},
	} {
		t.Run(name, func(t *testing.T) {
			records := make([]string, 10*tc.most)
			for i, text := 0, strings.Repeat("x", tc.recordBytes); i < len(records); i++ {
				records[i] = text
			}
			var running atomic.Int32
			var filled atomic.Bool
			full, results := make(chan struct{}), 0
			err := stream.Run(t.Context(), func(job *stream.Job) {
				answers := stream.Async(stream.Read(job, "in", stream.FromSlice(records)), "ask", func(context.Context, string) (int, error) {
					defer running.Add(-1)
					n := int(running.Add(1))
					if n == tc.most && !filled.Swap(true) {
						time.AfterFunc(50*time.Millisecond, func() { close(full) })
					}
					<-full
					if n > tc.most {
						return 0, stream.Permanent(fmt.Errorf("%d calls are under way", n))
					}
					return 1, nil
				}, stream.Concurrency(20))
				stream.Write(answers, "out", stream.ToFunc(func(n int) error { results += n; return nil }))
			}, stream.Parallelism(1))
			if err != nil || results != len(records) {
				t.Errorf("got %d results of %d, and %v", results, len(records), err)
			}
		})
	}
}

func TestAsyncMistakes(t *testing.T) {
	echo := func(_ context.Context, e event) (int, error) { return e.N, nil }
	for want, option := range map[string]stream.AsyncOption{
		"Concurrency is 0": stream.Concurrency(0), "Timeout is 0s": stream.Timeout(0),
		"Retries is -1": stream.Retries(-1), "Backoff goes from 2s to 1s": stream.Backoff(2*time.Second, time.Second),
	} {
		testenv.WantError(t, stream.Run(t.Context(), asyncJob(echo, false, option)), want)
	}
}
