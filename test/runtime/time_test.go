package runtime_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream"
)

func TestLatenessGoesByTheRecordsOwnSplit(t *testing.T) {
	for _, parallelism := range []int{1, 2, 5} {
		var windows, late results
		finish(t, func(job *stream.Job) {
			events := stream.Read(job, "in", newTopic(false, map[string][]event{
				"ahead":  {{"a", 100}, {"a", 95}, {"a", 94}},
				"behind": {{"a", 1}, {"a", 2}},
			}), timed(5*time.Second)...)
			countWindows(events, &windows)
			collect(stream.Late[event](events), "late", &late, func(e event) string { return fmt.Sprint(e.At) })
		}, stream.Parallelism(parallelism))
		windows.expect(t, "a@0=2", "a@100=1", "a@90=1")
		late.expect(t, "94")
	}
}

func TestTasksWithoutSplitsHoldNoWindowOpen(t *testing.T) {
	var windows results
	start(t, func(job *stream.Job) {
		countWindows(stream.Read(job, "in", newTopic(true, map[string][]event{"only": {{"a", 1}, {"a", 15}}}), timed(0)...), &windows)
	}, stream.Parallelism(3))
	windows.await(t, "a@0=1")
}

func TestInputThatNeverHadARecordGoesIdle(t *testing.T) {
	var windows results
	quiet := newTopic(true, map[string][]event{"empty": nil})
	busy := newTopic(true, map[string][]event{"one": {{"a", 1}, {"a", 15}}})
	start(t, func(job *stream.Job) {
		countWindows(stream.Union(
			stream.Read(job, "busy", busy, timed(0)...),
			stream.Read(job, "quiet", quiet, timed(0, stream.IdleTimeout(100*time.Millisecond))...),
		), &windows)
	}, stream.Parallelism(2))
	windows.await(t, "a@0=1")

	// On its return it is late where the step has moved on, and counts where it has not.
	quiet.add("empty", event{"a", 2}, event{"a", 16}, event{"a", 25})
	time.Sleep(time.Second)
	busy.add("one", event{"a", 25})
	windows.await(t, "a@0=1", "a@10=2")
}

func TestStalledSinkMakesNoSplitIdleAndNoRecordLate(t *testing.T) {
	splits := map[string][]event{}
	const perSplit = 20_000
	for at := range int64(perSplit) {
		splits["x"], splits["y"] = append(splits["x"], event{"x", at}), append(splits["y"], event{"y", at})
	}
	var taken, late atomic.Int64
	finish(t, func(job *stream.Job) {
		events := stream.Read(job, "in", newTopic(false, splits), timed(0, stream.IdleTimeout(time.Second))...)
		stream.Process(stream.KeyBy(events, func(event) int { return 0 }), "stall", func(*stream.Setup) stream.Func[event, event] {
			return func(ctx *stream.Context[event], _ event) error {
				if taken.Add(1) == 100 {
					time.Sleep(2500 * time.Millisecond)
				}
				if ctx.IsLate() {
					late.Add(1)
				}
				return nil
			}
		})
	}, stream.Parallelism(2))
	if taken.Load() != 2*perSplit || late.Load() != 0 {
		t.Errorf("%d records came, and %d of them late", taken.Load(), late.Load())
	}
}

func TestStopLeavesWindowsOpenAndARestoreFiresThem(t *testing.T) {
	var windows, seen results
	in := newTopic(true, map[string][]event{"one": {{"gone", 1}, {"gone", 2}, {"also gone", 3}}})
	define := func(job *stream.Job) {
		events := stream.Read(job, "in", in, timed(0)...)
		collect(events, "seen", &seen, func(e event) string { return fmt.Sprint(e.At) })
		countWindows(events, &windows)
	}
	storage := stream.Storage(t.TempDir())
	stop := start(t, define, storage, stream.Parallelism(2))
	seen.await(t, "1", "2", "3")
	stop()
	windows.expect(t)

	in.add("new", event{"other", 30})
	in.add("one", event{"other", 31})
	start(t, define, storage, stream.Parallelism(3))
	windows.await(t, "also gone@0=1", "gone@0=2")
	seen.await(t, "1", "2", "3", "30", "31")
}

func TestBackfillHandsItsWatermarkToTheLiveSource(t *testing.T) {
	var windows results
	start(t, func(job *stream.Job) {
		history := stream.Read(job, "history", newTopic(false, map[string][]event{"file": {{"a", 25}, {"a", 1}}}), stream.EventTime(event.time))
		live := newTopic(true, map[string][]event{"partition": {{"a", 3}, {"a", 24}, {"a", 40}}})
		countWindows(stream.Read(job, "live", live, timed(2*time.Second, stream.After(history))...), &windows)
	}, stream.Parallelism(2))
	windows.await(t, "a@0=1", "a@20=2")
}

func TestPreloadedTableIsWholeBeforeTheFirstRecord(t *testing.T) {
	var rows []event
	for at := range int64(5000) {
		rows = append(rows, event{fmt.Sprint(at), at})
	}
	var found results
	start(t, func(job *stream.Job) {
		table := stream.Read(job, "table", newTopic(true, map[string][]event{"rows": rows}), stream.Preload())
		in := stream.Read(job, "in", newTopic(true, map[string][]event{"a": {{Key: "4999"}}, "b": {{Key: "4998"}}}))
		looked := stream.ProcessBroadcast(in, table, "look", func(s *stream.Setup) (stream.Func[event, int64], func(event) error) {
			known := stream.BroadcastMap[string, int64](s, "known")
			return func(ctx *stream.Context[int64], e event) error {
					at, _ := known.Get(e.Key)
					ctx.Emit(at)
					return nil
				}, func(row event) error {
					known.Set(row.Key, row.At)
					return nil
				}
		})
		collect(looked, "out", &found, func(at int64) string { return fmt.Sprint(at) })
	}, stream.Parallelism(3))
	found.await(t, "4998", "4999")
}

func TestProcessingTimerFiresWithoutInput(t *testing.T) {
	var fired results
	start(t, func(job *stream.Job) {
		keyed := stream.KeyBy(stream.Read(job, "in", newTopic(true, map[string][]event{"one": {{Key: "a"}}})), func(e event) string { return e.Key })
		collect(stream.Process(keyed, "remind", func(s *stream.Setup) stream.Func[event, string] {
			stream.OnProcessingTimer(s, func(ctx *stream.Context[string], _ time.Time) error {
				ctx.Emit(keyed.Key(ctx))
				return nil
			})
			return func(ctx *stream.Context[string], _ event) error {
				ctx.SetProcessingTimer(ctx.Now().Add(50 * time.Millisecond))
				return nil
			}
		}), "out", &fired, func(key string) string { return key })
	})
	fired.await(t, "a")
}

// inFuture is a second of the year 2200.
const inFuture = 7_258_118_400

// warned returns a function that gives all warnings since, one to a line.
func warned(t *testing.T) func() string {
	log := warning.Open(func(warning.Warning) {})
	t.Cleanup(log.Close)
	return func() (all string) {
		for _, w := range log.Latest() {
			all += w.Message + "\n"
		}
		return all
	}
}

func wantTexts(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from %q", text, got)
		}
	}
}

func TestRecordBeyondMaxAheadIsBadAndMovesNoWatermark(t *testing.T) {
	var windows, bad results
	finish(t, func(job *stream.Job) {
		in := stream.FromSlice([]event{{"a", 1}, {"wrong", inFuture}, {"a", 2}})
		events := stream.Read(job, "in", in, timed(0, stream.MaxAhead(time.Hour))...)
		countWindows(events, &windows)
		collect(events.Bad(), "bad", &bad, func(b stream.BadRecord) string { return b.Error })
	})
	windows.expect(t, "a@0=2")
	wantTexts(t, strings.Join(bad.sorted(), ""), "2200-01-01", "maxAhead, which is 1h")
}

func TestOutlierAndTheRecordsThatItMakesLateAreNamed(t *testing.T) {
	warnings := warned(t)
	in := newTopic(true, map[string][]event{"one": {{"a", 1}, {"wrong", inFuture}, {"victim", 2}}})
	start(t, func(job *stream.Job) { countWindows(stream.Read(job, "in", in, timed(0)...), new(results)) })
	eventually(t, func() bool { return strings.Contains(warnings(), "victim") })
	wantTexts(t, warnings(), `Source "in" read a record of one ({"Key":"wrong"`, "maxAhead", "reading in.late")

	in.add("new", event{"a", 3})
	eventually(t, func() bool { return strings.Contains(warnings(), `Step "count" drops late records`) })
}

func TestTimesThatWalkIntoTheFutureAndLateRecordsThatAreReadGiveNoWarning(t *testing.T) {
	warnings := warned(t)
	var events []event
	for step := range int64(1000) {
		events = append(events, event{"a", time.Now().Unix() + 10*step})
	}
	var late results
	finish(t, func(job *stream.Job) {
		in := stream.Read(job, "in", stream.FromSlice(append(events, event{"late", 1})), timed(0)...)
		countWindows(in, new(results))
		collect(stream.Late[event](in), "late", &late, func(e event) string { return e.Key })
	})
	late.expect(t, "late")
	if got := warnings(); got != "" {
		t.Errorf("it warned: %s", got)
	}
}

func TestResetOfWatermarksRepairsSourcesAndStepsOnce(t *testing.T) {
	var windows, late, seen results
	in := newTopic(true, map[string][]event{"one": {{"wrong", inFuture}}})
	define := func(job *stream.Job) {
		events := stream.Read(job, "in", in, timed(0)...)
		countWindows(events, &windows)
		collect(events, "seen", &seen, func(e event) string { return e.Key })
		collect(stream.Late[event](events), "late", &late, func(e event) string { return fmt.Sprint(e.At) })
	}
	config := keptIn(t.TempDir())
	run := startLocal(t, define, config)
	seen.await(t, "wrong")
	run.await(t, func(job *control.LeadStatus) bool { return stepOf(job, "count").Tasks[0].Watermark > 0 })
	run.stop()

	config.Restore.ResetWatermarks = true
	in.add("one", event{"a", 1}, event{"a", 2}, event{"a", 15})
	run = startLocal(t, define, config)
	windows.await(t, "a@0=2")
	run.stop()

	in.add("one", event{"a", 3})
	run = startLocal(t, define, config)
	late.await(t, "3")
	run.stop()

	config.Restore.Generation++
	in.add("one", event{"b", 4}, event{"b", 25})
	startLocal(t, define, config)
	windows.await(t, "a@0=2", "a@10=1", "b@0=1")
}

func TestNothingIsDroppedWhereNothingNeedsOrder(t *testing.T) {
	for name, options := range map[string][]stream.ReadOption{
		"without maxDelay": {stream.EventTime(event.time)},
		"with maxDelay":    timed(0),
	} {
		t.Run(name, func(t *testing.T) {
			var archive results
			start(t, func(job *stream.Job) {
				in := stream.Read(job, "in", newTopic(true, map[string][]event{"one": {{"a", 1}, {"a", 9}, {"a", 5}}}), options...)
				collect(stream.Map(in, "time", func(e event) int64 { return e.At }), "out", &archive, func(at int64) string {
					return fmt.Sprint(at)
				})
			})
			archive.await(t, "1", "5", "9")
		})
	}
}

func TestEndlessSourceNeedsAMaxDelayForWhateverWaits(t *testing.T) {
	keyedStep := func(setup func(*stream.Setup)) func(stream.Stream[event]) {
		return func(in stream.Stream[event]) {
			stream.Process(stream.KeyBy(in, func(e event) string { return e.Key }), "step",
				func(s *stream.Setup) stream.Func[event, event] {
					setup(s)
					return func(*stream.Context[event], event) error { return nil }
				})
		}
	}
	for name, use := range map[string]func(stream.Stream[event]){
		"a window": func(in stream.Stream[event]) { countWindows(in, new(results)) },
		"a timer": keyedStep(func(s *stream.Setup) {
			stream.OnTimer(s, func(*stream.Context[event], time.Time) error { return nil })
		}),
		"a TTL": keyedStep(func(s *stream.Setup) { stream.Value[int](s, "v", stream.TTL(time.Hour, stream.OnEventTime)) }),
		"the late output": func(in stream.Stream[event]) {
			collect(stream.Late[event](in), "late", new(results), func(event) string { return "" })
		},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.WantError(t, stream.Run(t.Context(), func(job *stream.Job) {
				use(stream.Read(job, "in", newTopic(true, nil), stream.EventTime(event.time)))
			}), "needs a maxDelay")
		})
	}
}

func TestKeyedStepIsGivenNoLateRecordUnlessAFrontEndKeepsThem(t *testing.T) {
	stamp := func(e *event, watermark int64) { e.Key = fmt.Sprint(max(watermark+1, 0) / int64(time.Second)) }
	for keep, want := range map[bool][]string{
		false: {"10 after 0", "20 after 8"},
		true:  {"10 after 0", "20 after 8", "5 after 8"},
	} {
		var got results
		finish(t, func(job *stream.Job) {
			hooks := readhook.Option[stream.ReadOption](readhook.Hooks[event]{KeepLate: keep, Stamp: stamp})
			in := stream.Read(job, "in", stream.FromSlice([]event{{At: 10}, {At: 5}, {At: 20}}), timed(2*time.Second, hooks)...)
			out := stream.Process(stream.KeyBy(in, func(event) int { return 0 }), "show", func(*stream.Setup) stream.Func[event, string] {
				return func(ctx *stream.Context[string], e event) error {
					ctx.Emit(fmt.Sprint(ctx.EventTime().Unix(), " after ", e.Key))
					return nil
				}
			})
			collect(out, "out", &got, func(line string) string { return line })
		})
		got.expect(t, want...)
	}
}

func TestStatusNamesTheSplitThatHoldsTheWatermark(t *testing.T) {
	in := newTopic(true, map[string][]event{"a": {{"a", 30}}, "b": {{"a", 10}}, "c": {{"a", 20}}})
	run := startLocal(t, func(job *stream.Job) {
		countWindows(stream.Read(job, "in", in, timed(0)...), new(results))
	}, jobconfig.Config{Name: "job"})
	heldBy := func(split string, at int64) func(*control.LeadStatus) bool {
		return func(job *control.LeadStatus) bool {
			watermark := stepOf(job, "count").Tasks[0].Watermark
			return stepOf(job, "in").WatermarkSplit == split && watermark == at*int64(time.Second)-1
		}
	}
	run.await(t, heldBy("b", 10))
	in.add("b", event{"a", 40})
	run.await(t, heldBy("c", 20))
}
