package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

const (
	backfillFiles, perFile = 300, 1000
	backfillDelay          = 5
)

// backfill returns files that follow each other in time, with one late record each. name is given their order.
func backfill(name func(file int) string) map[string][]event {
	files := map[string][]event{}
	for file := range backfillFiles {
		var events []event
		for i := range int64(perFile) {
			events = append(events, event{"a", 100*int64(file+1) + i/10})
		}
		// The first of these is older than the file's first record, but in time.
		events = slices.Insert(events, 1, event{"a", events[0].At - backfillDelay}, event{"a", events[0].At - backfillDelay - 1})
		files[name(file)] = events
	}
	return files
}

// expected works out windows and late records by the rule alone.
func expected(files map[string][]event) (windows, late []string) {
	counts := map[int64]int{}
	for _, events := range files {
		var latest int64
		for _, e := range events {
			switch {
			case e.At == inFuture:
			case e.At < latest-backfillDelay:
				late = append(late, fmt.Sprint(e.At))
			default:
				counts[e.At/10*10]++
				latest = max(latest, e.At)
			}
		}
	}
	for _, start := range slices.Sorted(maps.Keys(counts)) {
		windows = append(windows, fmt.Sprintf("a@%d=%d", start, counts[start]))
	}
	slices.Sort(windows)
	slices.Sort(late)
	return windows, late
}

func TestBackfillAdvancesTheWatermarkWhateverTheNames(t *testing.T) {
	inOrder := func(file int) string { return fmt.Sprintf("%04d", file) }
	for name, tc := range map[string]struct {
		name func(file int) string
		more map[string][]event
	}{
		"names in order": {name: inOrder},
		"names reversed": {name: func(file int) string { return inOrder(backfillFiles - file) }},
		"the last file begins with old records": {
			name: inOrder, more: map[string][]event{"last": {{"a", 7}, {"a", 150}, {"a", 20_000}}},
		},
		"the last file ends with old records": {
			name: inOrder, more: map[string][]event{"last": {{"a", 20_000}, {"a", 7}, {"a", 150}}},
		},
		"files are empty or begin with a bad record": {
			name: inOrder, more: map[string][]event{"empty": nil, "last": {{"a", inFuture}, {"a", 150}}},
		},
	} {
		files := backfill(tc.name)
		maps.Copy(files, tc.more)
		wantWindows, wantLate := expected(files)
		for _, parallelism := range []int{1, 3} {
			t.Run(fmt.Sprint(name, "/", parallelism), func(t *testing.T) {
				var windows, late results
				var unwatched atomic.Int64
				finish(t, func(job *stream.Job) {
					in := stream.Read(job, "in", newTopic(false, files), timed(backfillDelay*time.Second, stream.MaxAhead(0))...)
					countWindows(in, &windows)
					countBeforeWatermark(in, &unwatched)
					collect(stream.Late[event](in), "late", &late, func(e event) string { return fmt.Sprint(e.At) })
					collect(in.Bad(), "bad", new(results), func(stream.BadRecord) string { return "" })
				}, stream.Parallelism(parallelism))
				windows.expect(t, wantWindows...)
				late.expect(t, wantLate...)
				// Among several tasks, one may run ahead for as long as the lead has not heard of the others.
				if got := unwatched.Load(); parallelism == 1 && got > backfillFiles*perFile/10 {
					t.Errorf("%d records came over 64 files ahead of the watermark", got)
				}
			})
		}
	}
}

// countBeforeWatermark counts the records that are further ahead of the watermark than twice the open files reach.
func countBeforeWatermark(in stream.Stream[event], count *atomic.Int64) {
	stream.Process(stream.KeyBy(in, func(event) int { return 0 }), "ahead", func(*stream.Setup) stream.Func[event, event] {
		return func(ctx *stream.Context[event], e event) error {
			if e.At-max(ctx.Watermark().Unix(), 0) > 64*100 {
				count.Add(1)
			}
			return nil
		}
	})
}

func TestBackfillThatIsStoppedHalfwayLosesNothing(t *testing.T) {
	files := backfill(func(file int) string { return fmt.Sprint(file * 7919 % backfillFiles) })
	want, _ := expected(files)
	var windows results
	storage := stream.Storage(t.TempDir())
	define := func(rate float64) func(*stream.Job) {
		return func(job *stream.Job) {
			options := timed(backfillDelay*time.Second, stream.RateLimit(rate))
			countWindows(stream.Read(job, "in", newTopic(false, files), options...), &windows)
		}
	}
	stop := start(t, define(50_000), storage, stream.Parallelism(2))
	eventually(t, func() bool { return len(windows.sorted()) > 100 })
	stop()
	if got := len(windows.sorted()); got == len(want) {
		t.Error("no window closed before the end of the input")
	}
	finish(t, define(0), storage, stream.Parallelism(3))
	windows.expect(t, want...)
}

// unreadable is a source in which one split cannot be opened.
type unreadable struct{ *topic }

func (p unreadable) Open(ctx context.Context, split stream.Split) (stream.Reader[event], error) {
	if split.Name == "0200" {
		return nil, errors.New("0200 is unreadable")
	}
	return p.topic.Open(ctx, split)
}

func TestSplitThatCannotBeLookedIntoFailsTheJobByName(t *testing.T) {
	files := backfill(func(file int) string { return fmt.Sprintf("%04d", file) })
	testenv.WantError(t, stream.Run(t.Context(), func(job *stream.Job) {
		countWindows(stream.Read(job, "in", unreadable{newTopic(false, files)}, timed(time.Minute)...), new(results))
	}), "0200 is unreadable")
}
