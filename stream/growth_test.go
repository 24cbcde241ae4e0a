package stream_test

import (
	"context"
	"io"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

// series is a source of that many events of one key, a second apart.
type series int

func (s series) Discover(context.Context, stream.Discovery) (stream.Listing, error) {
	return stream.Listing{Splits: []stream.Split{{Name: "series", Position: []byte("0")}}}, nil
}

func (s series) Open(_ context.Context, split stream.Split) (stream.Reader[event], error) {
	next, err := strconv.Atoi(string(split.Position))
	return &seriesReader{next: next, end: int(s)}, err
}

type seriesReader struct{ next, end int }

func (r *seriesReader) Read(_ context.Context, out *stream.Records[event]) error {
	for ; r.next < r.end && !out.Full(); r.next++ {
		out.Add(event{At: int64(r.next), N: r.next})
	}
	if r.next == r.end {
		return io.EOF
	}
	return nil
}

func (r *seriesReader) Position() []byte { return []byte(strconv.Itoa(r.next)) }
func (r *seriesReader) Close() error     { return nil }

var distinct = stream.Aggregator[event, map[string]bool, int]{
	New:    func() map[string]bool { return map[string]bool{} },
	Add:    func(seen *map[string]bool, e event) { (*seen)[strconv.Itoa(e.N)] = true },
	Result: func(seen *map[string]bool) int { return len(*seen) },
}

func collecting(length int) stream.Aggregator[event, []string, int] {
	return stream.Aggregator[event, []string, int]{
		Add:    func(all *[]string, _ event) { *all = append(*all, strings.Repeat("x", length)) },
		Result: func(all *[]string) int { return len(*all) },
	}
}

// A growth is a job whose one key holds more the more records there are. Its results add up to that number.
type growth struct {
	records int
	options []stream.RunOption
	step    func(in stream.Keyed[string, event], records int) stream.Stream[counted]
}

func inOneWindow[Acc any](a stream.Aggregator[event, Acc, int]) func(stream.Keyed[string, event], int) stream.Stream[counted] {
	return func(in stream.Keyed[string, event], _ int) stream.Stream[counted] {
		return stream.Aggregate(in, "step", stream.Tumbling(1000*24*time.Hour), a)
	}
}

func openSessions(in stream.Keyed[string, event], _ int) stream.Stream[counted] {
	return stream.Aggregate(in, "step", stream.Session(time.Second/2), count)
}

// tinySlide has windows of half the input, which start every second.
func tinySlide(in stream.Keyed[string, event], records int) stream.Stream[counted] {
	size := records / 2
	counts := stream.Aggregate(in, "step", stream.Sliding(time.Duration(size)*time.Second, time.Second), count)
	// Every size-th window makes tumbling ones, which hold each record once.
	return stream.Filter(counts, "some", func(c counted) bool { return c.Start.Unix()%int64(size) == 0 })
}

func (g growth) run(tb testing.TB, records int) error {
	total := 0
	err := stream.Run(tb.Context(), func(job *stream.Job) {
		in := stream.Read(job, "in", series(records), stream.EventTime(func(e event) time.Time { return second(e.At) }))
		stream.Write(g.step(byKey(in), records), "out", stream.ToFunc(func(c counted) error { total += c.Value; return nil }))
	}, append(g.options, stream.Storage(tb.TempDir()))...)
	if err == nil && total != records {
		tb.Errorf("the results add up to %d, want %d", total, records)
	}
	return err
}

func TestAValuePastTheLimitFailsTheJobByName(t *testing.T) {
	err := growth{options: []stream.RunOption{stream.Memory(16 << 20)}, step: inOneWindow(collecting(15e6))}.run(t, 10)
	testenv.WantError(t, err, `step "step"`, `state "accumulators"`, "limit of 64 MiB")
}

// BenchmarkGrowth gives the CPU time of each job at one and at ten times its size.
func BenchmarkGrowth(b *testing.B) {
	small := []stream.RunOption{stream.Memory(16 << 20)}
	for name, g := range map[string]growth{
		"set":                       {records: 200_000, step: inOneWindow(distinct)},
		"set on the heap":           {records: 200_000, step: inOneWindow(distinct), options: []stream.RunOption{stream.HeapBackend()}},
		"set over budget":           {records: 200_000, step: inOneWindow(distinct), options: small},
		"list":                      {records: 60, step: inOneWindow(collecting(100_000))},
		"list over budget":          {records: 800, step: inOneWindow(collecting(8000)), options: small},
		"open sessions":             {records: 50_000, step: openSessions},
		"open sessions over budget": {records: 120_000, step: openSessions, options: small},
		"tiny slide":                {records: 10_000, step: tinySlide, options: small},
	} {
		b.Run(name, func(b *testing.B) {
			var spent [2]time.Duration
			for b.Loop() {
				for i, records := range []int{g.records, 10 * g.records} {
					before := cpuTime(b)
					testenv.Check(b, g.run(b, records))
					spent[i] += cpuTime(b) - before
				}
			}
			b.ReportMetric(spent[0].Seconds()/float64(b.N), "cpu-s/1x")
			b.ReportMetric(spent[1].Seconds()/float64(b.N), "cpu-s/10x")
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "ratio")
		})
	}
}

func cpuTime(tb testing.TB) time.Duration {
	var usage syscall.Rusage
	testenv.Check(tb, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
