package stream_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

// ledger is an exactly-once sink in memory. A token is a name, and then the records.
type ledger struct {
	mu        sync.Mutex
	committed map[string]bool
	records   []string
}

func (l *ledger) Open(_ context.Context, task stream.SinkTask) (stream.Writer[string], error) {
	return &ledgerWriter{name: fmt.Sprint(task.Number, "-", task.Index)}, nil
}

func (l *ledger) Commit(_ context.Context, tokens [][]byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, token := range tokens {
		if fields := strings.Fields(string(token)); !l.committed[fields[0]] {
			l.committed[fields[0]], l.records = true, append(l.records, fields[1:]...)
		}
	}
	return nil
}

func (l *ledger) Abort(context.Context, stream.Attempt) error { return nil }

func (l *ledger) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.records)
}

type ledgerWriter struct {
	name    string
	records []string
}

func (w *ledgerWriter) Write(v string, _ time.Time) error {
	w.records = append(w.records, v)
	return nil
}
func (w *ledgerWriter) Flush() error { return nil }
func (w *ledgerWriter) Close() error { return nil }

func (w *ledgerWriter) Prepare(barrier stream.Barrier) (stream.Prepared, error) {
	token := fmt.Appendf(nil, "%s-%d %s", w.name, barrier.Checkpoint, strings.Join(w.records, " "))
	w.records = nil
	return stream.Prepared{Ready: [][]byte{token}}, nil
}

func TestAsyncLosesAndDoublesNothingAcrossFailuresAndRescales(t *testing.T) {
	const records, crashes = 3000, 3
	var input []int
	var want []string
	for n := range records {
		input, want = append(input, n), append(want, fmt.Sprintf("%05d", n))
	}
	for name, order := range map[string]stream.AsyncOption{"ordered": {}, "unordered": stream.Unordered()} {
		t.Run(name, func(t *testing.T) {
			dir, sink, down := t.TempDir(), &ledger{committed: map[string]bool{}}, errors.New("the service is down")
			for run := range crashes + 1 {
				before := sink.count()
				call := func(_ context.Context, n int) (string, error) {
					time.Sleep(time.Duration(n%5) * time.Millisecond)
					// Other calls are under way, and some output is committed and some not.
					if run < crashes && (sink.count() > before+100 || n == records-1) {
						return "", stream.Retryable(down)
					}
					return want[n], nil
				}
				err := stream.Run(t.Context(), func(job *stream.Job) {
					in := stream.Read(job, "in", stream.FromSlice(input), stream.RateLimit(5000))
					if run%2 == 1 {
						in = stream.Rebalance(in)
					}
					stream.Write(stream.Async(in, "ask", call, order, stream.Concurrency(16), stream.Retries(0)), "out", sink)
				}, stream.Storage(dir), stream.CheckpointInterval(50*time.Millisecond), stream.Parallelism(1+run%3))
				if run < crashes {
					testenv.WantError(t, err, `step "ask"`, down.Error())
				} else {
					testenv.Check(t, err)
				}
			}
			if slices.Sort(sink.records); !slices.Equal(sink.records, want) {
				t.Errorf("%d records were committed, of which %d differ; want %d",
					len(sink.records), len(slices.Compact(sink.records)), records)
			}
		})
	}
}

// BenchmarkAsync has one task, with the default settings, ask an HTTP service that takes 20 ms.
func BenchmarkAsync(b *testing.B) {
	const records = 30_000
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(20 * time.Millisecond)
		_, _ = io.WriteString(w, r.URL.Path)
	}))
	defer service.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128}}
	defer client.CloseIdleConnections()
	ask := func(ctx context.Context, n int) (string, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprint(service.URL, "/", n), nil)
		if err != nil {
			return "", err
		}
		response, err := client.Do(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
	for name, order := range map[string]stream.AsyncOption{"ordered": {}, "unordered": stream.Unordered()} {
		b.Run(name, func(b *testing.B) {
			var answers atomic.Int64
			for b.Loop() {
				testenv.Check(b, stream.Run(b.Context(), func(job *stream.Job) {
					out := stream.Async(stream.Read(job, "in", stream.FromSlice(make([]int, records))), "ask", ask, order)
					stream.Write(out, "out", stream.ToFunc(func(string) error { answers.Add(1); return nil }))
				}, stream.Storage(b.TempDir()), stream.CheckpointInterval(time.Second)))
			}
			b.ReportMetric(float64(answers.Load())/b.Elapsed().Seconds(), "calls/s")
		})
	}
}
