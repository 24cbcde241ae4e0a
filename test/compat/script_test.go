package compat_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/sql"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/worker"
	"github.com/weirstream/weir/worker/launch"
)

// scripts has every kind of state that only SQL makes.
var scripts = []string{"script", "join", "distinct"}

// scriptJob borrows the settings of the job of tables.
func scriptJob(t *testing.T, name, rowsPerSecond string) worker.Local {
	text := strings.Replace(string(testenv.Must(os.ReadFile("testdata/"+name+".sql"))(t)), "1000000", rowsPerSecond, 1)
	script := testenv.Must(sql.Compile(name+".sql", text, sql.Options{}))(t)
	return worker.Local{Job: tablesJob(t, false).Job, Graph: testenv.Must(table.Graph(script.Job.Plan))(t)}
}

// Package sql holds the results to Flink's, so here a run without a break serves as the reference.
func TestAScriptResumesFromEveryFormat(t *testing.T) {
	for _, name := range scripts {
		t.Run(name, func(t *testing.T) { resumeScript(t, name) })
	}
}

func resumeScript(t *testing.T, name string) {
	for format := firstFormatWithTables; format <= checkpoint.Format; format++ {
		var tables [2][]string
		for i, dir := range []string{scratchCopy(t, filepath.Join(fixtures(format), name)), t.TempDir()} {
			t.Run(fixtures(format), func(t *testing.T) {
				run := scriptJob(t, name, "1000000")
				t.Chdir(dir)
				ctx, _ := bounded(t)
				testenv.Check(t, launch.Run(ctx, run, launch.Flags{Parallelism: 3, Storage: "storage", Quiet: true}))
				tables[i] = appliedChanges(t)
			})
		}
		if len(tables[1]) < 300 {
			t.Fatalf("the job gives only %q", tables[1])
		}
		wantLines(t, tables[0], tables[1])
	}
}

// writeScript stops the job once its events are half read.
func writeScript(t *testing.T, name, dir string) {
	run := scriptJob(t, name, "10")
	run.Job.Checkpoint.Interval = 500 * time.Millisecond
	stopHalfway(t, run, dir, "events")
}
