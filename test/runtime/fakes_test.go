// Package runtime_test checks the rules of time, barriers and failure on whole jobs in one process.
package runtime_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

func TestMain(m *testing.M) { testenv.RunWithoutLeaks(m) }

// event happens at a second since the epoch.
type event struct {
	Key string
	At  int64
}

func (e event) time() time.Time { return time.Unix(e.At, 0) }

func timed(maxDelay time.Duration, more ...stream.ReadOption) []stream.ReadOption {
	return append(more, stream.EventTime(event.time), stream.MaxDelay(maxDelay))
}

// topic is a source whose splits a test can append to while the job runs.
type topic struct {
	endless bool
	mu      sync.Mutex
	splits  map[string][]event
}

func newTopic(endless bool, splits map[string][]event) *topic {
	return &topic{endless: endless, splits: splits}
}

func (t *topic) add(split string, events ...event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.splits[split] = append(t.splits[split], events...)
}

func (t *topic) Discover(context.Context, stream.Discovery) (stream.Listing, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	listing := stream.Listing{Endless: t.endless}
	if t.endless {
		listing.Again = 20 * time.Millisecond
	}
	for name := range t.splits {
		listing.Splits = append(listing.Splits, stream.Split{Name: name, Position: []byte("0")})
	}
	return listing, nil
}

func (t *topic) Open(_ context.Context, split stream.Split) (stream.Reader[event], error) {
	next, err := strconv.Atoi(string(split.Position))
	return &topicReader{topic: t, split: split.Name, next: next}, err
}

type topicReader struct {
	*topic
	split string
	next  int
}

func (r *topicReader) Read(_ context.Context, out *stream.Records[event]) error {
	r.mu.Lock()
	events := r.splits[r.split]
	r.mu.Unlock()
	for ; r.next < len(events) && !out.Full(); r.next++ {
		out.Add(events[r.next])
	}
	switch {
	case r.next < len(events):
	case !r.endless:
		return io.EOF
	case out.Len() == 0:
		out.CaughtUp()
		time.Sleep(5 * time.Millisecond)
	}
	return nil
}

func (r *topicReader) Position() []byte { return []byte(strconv.Itoa(r.next)) }
func (r *topicReader) Close() error     { return nil }

// results collects a stream as text.
type results struct {
	mu    sync.Mutex
	lines []string
}

func collect[T any](in stream.Stream[T], name string, into *results, show func(T) string) {
	stream.Write(in, name, stream.ToFunc(func(v T) error {
		into.mu.Lock()
		defer into.mu.Unlock()
		into.lines = append(into.lines, show(v))
		return nil
	}))
}

func (r *results) sorted() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(slices.Values(r.lines))
}

func (r *results) expect(t *testing.T, want ...string) {
	t.Helper()
	if got := r.sorted(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func (r *results) await(t *testing.T, want ...string) {
	t.Helper()
	eventually(t, func() bool { return len(r.sorted()) >= len(want) })
	r.expect(t, want...)
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited a minute in vain")
		}
	}
}

// countWindows counts each key's events in windows of ten seconds, shown as key@start=count.
func countWindows(in stream.Stream[event], into *results) {
	counts := stream.Aggregate(stream.KeyBy(in, func(e event) string { return e.Key }), "count", stream.Tumbling(10*time.Second),
		stream.Aggregator[event, int, int]{Add: func(n *int, _ event) { *n++ }, Result: func(n *int) int { return *n }})
	collect(counts, "out", into, func(w stream.Windowed[string, int]) string {
		return fmt.Sprintf("%s@%d=%d", w.Key, w.Start.Unix(), w.Value)
	})
}

// start runs a job until stop is called, which has it checkpoint.
func start(t testing.TB, define func(*stream.Job), options ...stream.RunOption) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- stream.Run(ctx, define, options...) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return stop
}

func finish(t *testing.T, define func(*stream.Job), options ...stream.RunOption) {
	t.Helper()
	if err := stream.Run(t.Context(), define, options...); err != nil {
		t.Fatal(err)
	}
}
