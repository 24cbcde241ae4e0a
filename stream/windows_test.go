package stream_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

// members is a window's result in these tests: the numbers of its events, in order.
type members = stream.Windowed[string, []int]

type counted = stream.Windowed[string, int]

func result(key string, start, end time.Time, n int) counted {
	return counted{Key: key, Start: start, End: end, Value: n}
}

// A shape is windows in seconds, with a naive way to compute them.
type shape struct{ size, every, offset, gap, longest int64 }

func (s shape) windows() stream.Windows {
	d := func(seconds int64) time.Duration { return time.Duration(seconds) * time.Second }
	switch {
	case s.longest > 0:
		return stream.Session(d(s.gap)).MaxDuration(d(s.longest))
	case s.gap > 0:
		return stream.Session(d(s.gap))
	case s.size == s.every:
		return stream.Tumbling(d(s.size)).Offset(d(s.offset))
	}
	return stream.Sliding(d(s.size), d(s.every)).Offset(d(s.offset))
}

func (s shape) naive(key string, sorted []event) (all []members) {
	add := func(start, end int64) {
		m := members{Key: key, Start: second(start), End: second(end)}
		for _, e := range sorted {
			if start <= e.At && e.At < end {
				m.Value = append(m.Value, e.N)
			}
		}
		if slices.Sort(m.Value); m.Value != nil {
			all = append(all, m)
		}
	}
	for start := -400*s.every + s.offset; s.gap == 0 && start < sorted[len(sorted)-1].At+1; start += s.every {
		add(start, start+s.size)
	}
	for i := 0; s.gap > 0 && i < len(sorted); {
		start, end := sorted[i].At, sorted[i].At+1
		for ; i < len(sorted) && sorted[i].At < end; i++ {
			end = min(sorted[i].At+s.gap, start+cmp.Or(s.longest, 1e6))
		}
		add(start, end)
	}
	return all
}

// gather keeps and changes all that it is allowed to.
var gather = stream.Aggregator[event, []int, []int]{
	Add: func(acc *[]int, e event) { *acc = append(*acc, e.N) },
	Merge: func(acc *[]int, other []int) {
		*acc = append(*acc, other...)
		clear(other)
	},
	Result: func(acc *[]int) []int { return slices.Sorted(slices.Values(*acc)) },
}

type bag struct {
	Key string
	Ns  []int
}

// windowForms writes the same results in every way that the API offers, each to the sink of its name.
func windowForms(s shape) (define func(*stream.Job), sinks []string) {
	sinks = []string{"aggregate", "reduce", "process", "unmerged"}
	if s.gap > 0 {
		sinks = sinks[:3]
	}
	return func(job *stream.Job) {
		in, w := readEvents(job, "in", stream.MaxDelay(10*time.Second)), s.windows()
		keyed := byKey(in)
		write(stream.Aggregate(keyed, "a", w, gather), "aggregate")
		if s.gap == 0 {
			write(stream.Aggregate(keyed, "u", w, stream.Aggregator[event, []int, []int]{Add: gather.Add, Result: gather.Result}), "unmerged")
		}
		bags := stream.KeyBy(stream.Map(in, "bag", func(e event) bag { return bag{e.Key, []int{e.N}} }), func(b bag) string { return b.Key })
		reduced := stream.Reduce(bags, "r", w, func(a, b bag) bag { return bag{a.Key, append(a.Ns, b.Ns...)} })
		write(stream.Map(reduced, "unbag", func(r stream.Windowed[string, bag]) members {
			return members{Key: r.Key, Start: r.Start, End: r.End, Value: gather.Result(&r.Value.Ns)}
		}), "reduce")
		write(stream.ProcessWindow(keyed, "p", w, func(ctx *stream.Context[members], w stream.Window, events []event) error {
			if !slices.IsSortedFunc(events, func(a, b event) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.N, b.N)) }) {
				return fmt.Errorf("not in order: %v", events)
			}
			var ns []int
			for _, e := range events {
				ns = append(ns, e.N)
			}
			ctx.Emit(members{Key: keyed.Key(ctx), Start: w.Start, End: w.End, Value: gather.Result(&ns)})
			return nil
		}), "process")
	}, sinks
}

func TestWindowsAgreeWithABatchComputation(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 0))
		every, offset := 1+random.Int64N(9), random.Int64N(30)-15
		s := []shape{
			{size: every, every: every, offset: offset},
			{size: every + 1 + random.Int64N(20), every: every, offset: offset},
			{gap: every},
			{gap: every, longest: 1 + random.Int64N(20)},
		}[seed%4]
		t.Run(fmt.Sprintf("seed %d %v", seed, s.windows()), func(t *testing.T) { checkWindows(t, s, random) })
	}
}

func checkWindows(t *testing.T, s shape, random *rand.Rand) {
	define, sinks := windowForms(s)
	h := streamtest.New(t, define, streamtest.Parallelism(1+random.IntN(2)))
	onTime := map[string][]event{}
	var late int64
	latest, snapshotAt, rescaleAt := int64(-1000), random.IntN(120), random.IntN(120)
	for n := range 120 {
		// Times start below zero, and some trail by more than the source allows.
		e := event{Key: string(rune('a' + random.IntN(4))), At: int64(n) - 40 - random.Int64N(15), N: n}
		if latest = max(latest, e.At); e.At < latest-10 {
			late++
		} else {
			onTime[e.Key] = append(onTime[e.Key], e)
		}
		streamtest.Push(h, "in", e)
		if n == snapshotAt {
			h.Snapshot()
		}
		if n == rescaleAt {
			h.Rescale(1 + random.IntN(3))
		}
	}
	var want []members
	for key, events := range onTime {
		slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.At, b.At) })
		want = append(want, s.naive(key, events)...)
	}
	inOrder := func(a, b members) int { return cmp.Or(a.End.Compare(b.End), cmp.Compare(a.Key, b.Key)) }
	slices.SortFunc(want, inOrder)

	expectResults := func(want []members) {
		t.Helper()
		for _, sink := range sinks {
			var got []members
			for _, timed := range streamtest.TakeTimed[members](h, sink) {
				if got = append(got, timed.Value); !timed.Time.Equal(timed.Value.End.Add(-1)) {
					t.Errorf("%s: %v has the event time %v", sink, timed.Value, timed.Time)
				}
			}
			slices.SortFunc(got, inOrder)
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("%s:\n got %v\nwant %v", sink, got, want)
			}
		}
	}
	closed := slices.IndexFunc(want, func(m members) bool { return m.End.After(second(latest - 10)) })
	expectResults(want[:closed])
	h.AdvanceWatermark(second(1000))
	expectResults(want[closed:])
	if got := h.Counts("in").Late; got != late {
		t.Errorf("%d records counted as late, want %d", got, late)
	}
	for _, step := range []string{"a", "r", "p"} {
		expectNoState(t, h, step)
	}
}

func TestWindowsFireAfterARestoreForKeysThatNeverReturn(t *testing.T) {
	for _, w := range []stream.Windows{stream.Tumbling(time.Minute), stream.Session(time.Minute)} {
		h := streamtest.New(t, windowed(w))
		streamtest.Push(h, "in", event{Key: "gone"})
		if n := h.Entries("step"); n < 2 {
			t.Errorf("%v: an open window has %d entries, fewer than its accumulator and timer", w, n)
		}
		h = restore(t, h.Snapshot(), windowed(w), streamtest.Parallelism(3))
		h.AdvanceWatermark(second(60))
		expect(t, streamtest.Take[counted](h, "out"), result("gone", second(0), second(60), 1))
		expectNoState(t, h, "step")
	}
}

func TestRecordsBehindAWindowsWatermarkAreLate(t *testing.T) {
	h := streamtest.New(t, func(job *stream.Job) {
		shifted := stream.FlatMap(readEvents(job, "in"), "shift", func(ctx *stream.Context[event], e event) error {
			ctx.EmitAt(e, second(int64(e.N)))
			return nil
		})
		counts := stream.Aggregate(byKey(shifted), "count", stream.Tumbling(time.Minute), count)
		write(counts, "out")
		write(stream.Late[event](counts), "late")
		write(counts.Bad(), "bad")
	})
	h.AdvanceWatermark(second(30))
	streamtest.Push(h, "in", event{"a", 40, 30}, event{"a", 40, 31}, event{"a", 40, 9_223_372_000})
	h.Finish()
	expect(t, streamtest.Take[event](h, "late"), event{"a", 40, 30})
	expect(t, streamtest.Take[counted](h, "out"), result("a", second(0), second(60), 1))
	expect(t, []streamtest.Counts{h.Counts("count")}, streamtest.Counts{Records: 3, Late: 1, Bad: 1})
}

func TestWindowsChain(t *testing.T) {
	h := streamtest.New(t, func(job *stream.Job) {
		minutes := stream.Aggregate(byKey(readEvents(job, "in", stream.MaxDelay(0))), "minutes", stream.Tumbling(time.Minute), count)
		all := stream.KeyBy(stream.Map(minutes, "n", func(c counted) int { return c.Value }), func(int) string { return "all" })
		write(stream.Reduce(all, "hours", stream.Tumbling(time.Hour), func(a, b int) int { return max(a, b) }), "out")
	}, streamtest.Parallelism(2))
	streamtest.Push(h, "in", event{"a", 0, 0}, event{"b", 3598, 0}, event{"b", 3599, 0}, event{"a", 3600, 0})
	expect(t, streamtest.Take[counted](h, "out"), result("all", second(0), second(3600), 2))
}

func TestWindowsFollowALocalClock(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	midnight := func(day int) time.Time { return time.Date(2026, 3, day, 0, 0, 0, 0, berlin).UTC() }
	for w, want := range map[stream.Windows][]counted{
		stream.Tumbling(24 * time.Hour).In(berlin):            {result("a", midnight(29), midnight(30), 1)},
		stream.Sliding(48*time.Hour, 24*time.Hour).In(berlin): {result("a", midnight(28), midnight(30), 1), result("a", midnight(29), midnight(31), 1)},
	} {
		h := streamtest.New(t, windowed(w))
		streamtest.Push(h, "in", event{Key: "a", At: midnight(30).Unix() - 1})
		h.Finish()
		expect(t, streamtest.Take[counted](h, "out"), want...)
	}
}

func expectNoState(t *testing.T, h *streamtest.Harness, step string) {
	t.Helper()
	if n := h.Entries(step); n != 0 {
		t.Errorf("step %q still has %d entries of state", step, n)
	}
}
