package compat_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/jobspec"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/pipeline"
	"github.com/weirstream/weir/worker"
	"github.com/weirstream/weir/worker/launch"
)

const (
	manifestPath = "testdata/pipeline.yaml"
	perSource    = 90
)

func TestAPipelineResumesFromEveryFormat(t *testing.T) {
	// The stored tokens name a bucket that is gone. Their files have moved to a local folder, so nothing should ask for it.
	testenv.MinIO(t).Setenv(t)
	eachFormat(t, func(t *testing.T, fixture string) {
		for _, tc := range []struct {
			heap    bool
			workers int
		}{{false, 3}, {true, 1}} {
			t.Run(fmt.Sprintf("%+v", tc), func(t *testing.T) {
				resumePipeline(t, filepath.Join(fixture, "pipeline"), tc.heap, tc.workers, func(*v1alpha1.Pipeline) {})
				wantLines(t, committed(t), pipelineOutput(t))
			})
		}
	})
}

// resumePipeline runs the job to its end in a copy of the fixture, which becomes the current folder.
func resumePipeline(t *testing.T, fixture string, heap bool, workers int, edit func(*v1alpha1.Pipeline)) {
	job := testenv.Must(pipeline.Load(manifestPath))(t)
	for i := range job.Spec.Pipeline.Sources {
		job.Spec.Pipeline.Sources[i].RateLimit = nil
	}
	edit(job.Spec.Pipeline)
	run := worker.Local{Job: testenv.Must(jobspec.Config(job))(t), Graph: testenv.Must(pipeline.Compile(job.Spec.Pipeline, pipeline.Env{}))(t)}
	if heap {
		run.Job.State.Backend = jobconfig.Heap
	}
	t.Chdir(scratchCopy(t, fixture))
	backdate(t, "in")
	ctx, _ := bounded(t)
	testenv.Check(t, launch.Run(ctx, run, launch.Flags{Parallelism: workers, Storage: "storage", Quiet: true}))
}

// backdate gives the inputs the modification time that their stored positions know, which Git does not keep.
func backdate(t *testing.T, dir string) {
	for _, entry := range testenv.Must(os.ReadDir(dir))(t) {
		testenv.Check(t, os.Chtimes(filepath.Join(dir, entry.Name()), start, start))
	}
}

type object = map[string]any

// committed returns what the sinks have published, with each record's fields in order of name.
func committed(t *testing.T) (lines []string) {
	for _, path := range testenv.Must(filepath.Glob("out/*/part-*.jsonl"))(t) {
		for line := range strings.Lines(string(testenv.Must(os.ReadFile(path))(t))) {
			var record object
			testenv.Check(t, json.Unmarshal([]byte(line), &record))
			lines = append(lines, string(testenv.Must(json.Marshal(record))(t)))
		}
	}
	return lines
}

// sourceEvents returns what the manifest's source with that index reads. No two events of the job have one time.
func sourceEvents(source int) (events []event) {
	for i := range perSource {
		e := eventAt(i)
		e.ID, e.At = 1000*source+i, e.At.Add(time.Duration(source)*10*time.Second)
		switch source {
		case 2:
			e.N = i % 7
		case 3:
			e.User, e.N = i%3, i%5
		}
		events = append(events, e)
	}
	return events
}

// pipelineOutput is all that the two sinks must hold in the end.
func pipelineOutput(t *testing.T) (want []string) {
	add := func(record object) { want = append(want, string(testenv.Must(json.Marshal(record))(t))) }
	windowed := func(p pane, record object) {
		record["user"], record["window_start"], record["window_end"] = p.user, p.start, p.end
		add(record)
	}
	packed, table := sourceEvents(1), sourceEvents(2)
	all := slices.Concat(sourceEvents(0), packed, table, sourceEvents(3))
	distinct := func(p pane) []int { return slices.Compact(slices.Sorted(slices.Values(p.each(nOf)))) }

	for _, own := range byUser(all) {
		for i, e := range own {
			add(object{"id": e.ID, "name": fmt.Sprint("name-", e.User)})
			add(object{"user": e.User, "running": i + 1})
		}
		for _, n := range distinct(pane{events: own}) {
			add(object{"user": own[0].User, "num": n})
		}
	}
	for _, p := range sessionPanes(table, century, 70*minute) { // each starts with the record that dedupe keeps
		add(object{"renewed": p.events[0].ID})
	}
	for _, p := range gridPanes(all, start, time.Hour, time.Hour) {
		ids, total := p.each(idOf), sum(p.each(nOf))
		windowed(p, object{
			"count": len(ids), "sum": total, "min": slices.Min(ids), "max": slices.Max(ids), "avg": float64(total) / float64(len(ids)),
			"first": ids[0], "last": ids[len(ids)-1], "distinct": len(distinct(p)), "ids": ids[:5],
		})
		slices.SortStableFunc(p.events, func(a, b event) int { return cmp.Compare(b.N, a.N) })
		for i, e := range p.events[:3] {
			windowed(p, object{"rank": i + 1, "id": e.ID, "num": e.N})
		}
	}
	for _, p := range gridPanes(all, start.Add(-20*minute), 30*minute, 10*minute) {
		windowed(p, object{"sliding": sum(p.each(nOf))})
	}
	for _, p := range sessionPanes(all, 10*minute, 50*minute) {
		windowed(p, object{"session": sum(p.each(nOf))})
	}
	for _, left := range packed {
		before := len(want)
		for _, right := range table {
			if left.User == right.User && left.N == right.N && left.At.Sub(right.At).Abs() <= 20*minute {
				add(object{"left": left.ID, "right": right.ID})
			}
		}
		if len(want) == before {
			add(object{"left": left.ID, "right": nil})
		}
	}
	return want
}
