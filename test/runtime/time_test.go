package runtime_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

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
