package compat_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/controllers/jobspec"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/pipeline"
	"github.com/weirstream/weir/worker"
	"github.com/weirstream/weir/worker/launch"
)

const firstFormatWithTables = 2

func tablesJob(t *testing.T, paced bool) worker.Local {
	job := testenv.Must(pipeline.Load("testdata/tables.yaml"))(t)
	for i := range job.Spec.Pipeline.Sources {
		if !paced {
			job.Spec.Pipeline.Sources[i].RateLimit = nil
		}
	}
	return worker.Local{
		Job:   testenv.Must(jobspec.Config(job))(t),
		Graph: testenv.Must(pipeline.Compile(job.Spec.Pipeline, pipeline.Env{}))(t),
	}
}

// The pipeline package holds the results to a batch computation, so here a run without a break serves as the reference.
func TestTablesResumeFromEveryFormat(t *testing.T) {
	for format := firstFormatWithTables; format <= checkpoint.Format; format++ {
		var tables [2][]string
		for i, dir := range []string{scratchCopy(t, filepath.Join(fixtures(format), "tables")), t.TempDir()} {
			t.Run(fixtures(format), func(t *testing.T) {
				run := tablesJob(t, false)
				t.Chdir(dir)
				ctx, _ := bounded(t)
				testenv.Check(t, launch.Run(ctx, run, launch.Flags{Parallelism: 3, Storage: "storage", Quiet: true}))
				tables[i] = appliedChanges(t)
			})
		}
		if len(tables[1]) < 20 {
			t.Fatalf("the job gives only %q", tables[1])
		}
		wantLines(t, tables[0], tables[1])
	}
}

func appliedChanges(t *testing.T) (rows []string) {
	for _, path := range testenv.Must(filepath.Glob("out/part-*.jsonl"))(t) {
		for line := range strings.Lines(string(testenv.Must(os.ReadFile(path))(t))) {
			var record object
			testenv.Check(t, json.Unmarshal([]byte(line), &record))
			removes := record["_op"] == "-U" || record["_op"] == "-D"
			delete(record, "_op")
			text := string(testenv.Must(json.Marshal(record))(t))
			switch at := slices.Index(rows, text); {
			case !removes:
				rows = append(rows, text)
			case at < 0:
				t.Fatalf("%s removes %s, which is not there", path, text)
			default:
				rows = slices.Delete(rows, at, at+1)
			}
		}
	}
	return rows
}

// writeTables stops the job once its orders are half read.
func writeTables(t *testing.T, dir string) {
	run := tablesJob(t, true)
	run.Job.Checkpoint.Interval = 500 * time.Millisecond
	stopHalfway(t, run, dir, "orders")
}

// stopHalfway runs a job until a source has passed its 70th second.
func stopHalfway(t *testing.T, run worker.Local, dir, source string) {
	testenv.Check(t, os.MkdirAll(dir, 0o755))
	t.Run(source, func(t *testing.T) {
		t.Chdir(dir)
		ctx, stop := bounded(t)
		ended := make(chan error)
		go func() { ended <- launch.Run(ctx, run, launch.Flags{Parallelism: 2, Storage: "storage", Quiet: true}) }()
		url := checkpoint.JobURL("storage", "default", "job")
		folder := testenv.Must(checkpoint.OpenFolder(url, objstore.Config{}))(t)
		halfRead := func(s checkpoint.SplitState) bool { return s.Latest > start.Add(70*time.Second).UnixNano() }
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			if m, err := folder.Latest(ctx); err == nil && m != nil && slices.ContainsFunc(m.Step(source).Source.Splits, halfRead) {
				stop()
			}
		}
		testenv.Check(t, <-ended)
		if _, m := latest(t, url); m.Finished {
			t.Fatal("the job has finished; try again on a less busy machine")
		}
	})
}
