package compat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

func TestAGoJobResumesFromEveryFormat(t *testing.T) {
	eachFormat(t, func(t *testing.T, fixture string) {
		for _, tc := range []struct {
			from    string
			heap    bool
			workers int
		}{{"storage", false, 3}, {"storage", true, 1}, {"savepoint", false, 1}, {"savepoint", true, 5}} {
			t.Run(fmt.Sprintf("%+v", tc), func(t *testing.T) {
				dir := scratchCopy(t, filepath.Join(fixture, "go"))
				options := []stream.RunOption{stream.Parallelism(tc.workers), stream.MaxParallelism(goGroups), stream.Storage(filepath.Join(dir, tc.from))}
				if tc.from == "savepoint" {
					options = append(options, stream.Storage(t.TempDir()), stream.FromSavepoint(filepath.Join(dir, tc.from)))
				}
				if tc.heap {
					options = append(options, stream.HeapBackend())
				}
				job := &goJob{upTo: goEvents}
				ctx, _ := bounded(t)
				testenv.Check(t, stream.Run(ctx, job.define, options...))
				before := strings.Lines(string(testenv.Must(os.ReadFile(filepath.Join(dir, "output.txt")))(t)))
				wantLines(t, slices.AppendSeq(job.said(""), before), goOutput(tc.workers))
			})
		}
	})
}

const goGroups = 12

// writeGoJob runs the job twice, so that newer files lie over older ones.
func writeGoJob(t *testing.T, dir string) {
	storage := filepath.Join(dir, "storage")
	job := &goJob{}
	for _, job.upTo = range []int{goCut / 2, goCut} {
		ctx, stop := bounded(t)
		job.stop = stop
		testenv.Check(t, stream.Run(ctx, job.define, stream.Parallelism(2), stream.MaxParallelism(goGroups), stream.Storage(storage), stream.CheckpointInterval(time.Hour)))
	}
	if len(job.said("clock")) > 0 {
		t.Fatal("the processing-time timers fired before they were stored; try again on a less busy machine")
	}
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "output.txt"), []byte(strings.Join(slices.Sorted(slices.Values(job.lines)), "")), 0o644))
	folder, manifest := latest(t, checkpoint.JobURL(storage, "default", "job"))
	savepoint := testenv.Must(checkpoint.OpenFolder(filepath.Join(dir, "savepoint"), objstore.Config{}))(t)
	testenv.Check(t, folder.Savepoint(t.Context(), manifest, savepoint, "fixture", nil))
}

const minute = time.Minute

// goWindows has each kind of window with each way to keep its content, and the panes that it must give.
var goWindows = []struct {
	name, keeps string
	windows     stream.Windows
	panes       func([]event) []pane
}{
	{"tumbling", "reduced", stream.Tumbling(20 * minute), grid(0, 20*minute, 20*minute)},
	{"offset", "records", stream.Tumbling(20 * minute).Offset(3 * minute), grid(-17*minute, 20*minute, 20*minute)},
	{"zoned", "merged", stream.Tumbling(24 * time.Hour).In(time.FixedZone("east", 2*3600)), grid(-2*time.Hour, 24*time.Hour, 24*time.Hour)},
	{"sliding-shared", "merged", stream.Sliding(30*minute, 10*minute), grid(-20*minute, 30*minute, 10*minute)},
	{"sliding-apart", "added", stream.Sliding(30*minute, 10*minute), grid(-20*minute, 30*minute, 10*minute)},
	{"sliding-records", "records", stream.Sliding(25*minute, 10*minute), grid(-20*minute, 25*minute, 10*minute)},
	{"session", "merged", stream.Session(4 * minute), sessions(4*minute, century)},
	{"session-records", "records", stream.Session(4 * minute), sessions(4*minute, century)},
	{"session-capped", "reduced", stream.Session(10 * minute).MaxDuration(21 * minute), sessions(10*minute, 21*minute)},
}

func grid(first, size, every time.Duration) func([]event) []pane {
	return func(events []event) []pane { return gridPanes(events, start.Add(first), size, every) }
}

func sessions(gap, longest time.Duration) func([]event) []pane {
	return func(events []event) []pane { return sessionPanes(events, gap, longest) }
}

// goOutput is all that the job must say, before and after it is restored with that many tasks.
func goOutput(tasks int) (want []string) {
	var events []event
	var stored []int
	for id := range goEvents {
		e := eventAt(id)
		events = append(events, e)
		want = append(want, fmt.Sprintf("broadcast %d name-%d\n", id, e.User))
		if id < int(eventTTL/minute) {
			want = append(want, fmt.Sprintf("alive %d %d map[mark:%[2]d] [%[2]d]\n", id, 100+e.User))
		}
		if id < goCut {
			stored = append(stored, id)
			want = append(want, fmt.Sprintln("list", id), fmt.Sprintln("raw", id))
		}
	}
	for task := range tasks {
		want = append(want, fmt.Sprintln("union", task, stored))
	}
	for _, own := range byUser(events) {
		first := own[0]
		want = append(want,
			fmt.Sprintf("timer {north %d} %v 0 map[] []\n", first.User-1, first.At.Sub(start)+eventTimer),
			fmt.Sprintf("clock {north %d} 0 %d\n", first.User-1, 100+first.User))
		for i := range own {
			want = append(want, keyedLine(own[:i+1]))
		}
	}
	for _, w := range goWindows {
		for _, p := range w.panes(events) {
			if w.keeps == "records" {
				want = append(want, windowLine(w.name, p.user, p.start, p.end, p.each(idOf)))
			} else {
				want = append(want, windowLine(w.name, p.user, p.start, p.end, sum(p.each(nOf))))
			}
		}
	}
	return want
}

// keyedLine is what the keyed step says of the last of one user's events.
func keyedLine(own []event) string {
	var (
		last, before = own[len(own)-1], event{}
		recent       = map[int]int{}
		ids          []int
		total, trail = 0, "^"
	)
	for _, e := range own {
		if e.ID < last.ID {
			before = e
		}
		if e.ID >= last.ID-20 {
			recent[e.ID] = e.N
		}
		if e.N == 0 {
			ids = nil
		}
		ids, total, trail = append(ids, e.ID), total+e.N, fmt.Sprintf("%s%x", trail, e.N)
	}
	return fmt.Sprintln("keyed", last.ID, before.ID, before.At.Unix(), recent, ids, total, float64(total)/float64(len(own)), trail)
}
