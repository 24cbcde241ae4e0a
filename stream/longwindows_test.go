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

func TestAKeyWithManyOpenWindows(t *testing.T) {
	const records, seconds = 1500, 4000
	for seed, s := range []shape{{gap: 2}, {gap: 4}, {size: 601, every: 2}, {size: 40, every: 1}} {
		t.Run(s.windows().String(), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			h := streamtest.New(t, func(job *stream.Job) {
				write(stream.Aggregate(byKey(readEvents(job, "in")), "step", s.windows(), gather), "out")
			})
			var events []event
			for n, watermark := 0, int64(0); n < records; n++ {
				e := event{Key: "hot", At: watermark + 1 + random.Int64N(seconds-watermark), N: n}
				events = append(events, e)
				streamtest.Push(h, "in", e)
				if n > records/2 && n%100 == 0 {
					watermark += 300
					h.AdvanceWatermark(second(watermark))
				}
				if n%500 == 499 {
					h.Rescale(1 + n/500%2)
				}
			}
			h.AdvanceWatermark(second(2 * seconds))
			slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.At, b.At) })
			got, want := streamtest.Take[members](h, "out"), s.naive("hot", events)
			for i := range min(len(got), len(want)) {
				if fmt.Sprint(got[i]) != fmt.Sprint(want[i]) {
					t.Fatalf("window %d is %v, want %v", i, got[i], want[i])
				}
			}
			if len(got) != len(want) {
				t.Errorf("got %d windows, want %d", len(got), len(want))
			}
			expectNoState(t, h, "step")
		})
	}
}

func TestASlidingWindowTakesFewMergesOfItsManyPanes(t *testing.T) {
	const records, size = 3000, 1024
	merges, counting := 0, count
	counting.Merge = func(n *int, other int) { *n += other; merges++ }
	h := streamtest.New(t, func(job *stream.Job) {
		in := byKey(readEvents(job, "in", stream.MaxDelay(0)))
		write(stream.Aggregate(in, "step", stream.Sliding(size*time.Second, time.Second), counting), "out")
	})
	for at := range int64(records) {
		streamtest.Push(h, "in", event{At: at})
	}
	h.Finish()
	if windows := len(streamtest.Take[counted](h, "out")); windows != records+size-1 || merges > 20*windows {
		t.Errorf("%d windows took %d merges", windows, merges)
	}
}

func TestASessionThatGrowsTowardThePastIsNotMovedEachTime(t *testing.T) {
	const records = 2000
	moved, weighing := 0, count
	weighing.Merge = func(n *int, other int) { *n += other; moved += other }
	h := streamtest.New(t, func(job *stream.Job) {
		write(stream.Aggregate(byKey(readEvents(job, "in")), "step", stream.Session(2*time.Second), weighing), "out")
	})
	for at := int64(records); at > 0; at -= 2 {
		streamtest.Push(h, "in", event{At: at}, event{At: at + 1})
	}
	h.Finish()
	expect(t, streamtest.Take[counted](h, "out"), result("", second(2), second(records+3), records))
	if moved > 2*records {
		t.Errorf("merges moved %d records", moved)
	}
}
