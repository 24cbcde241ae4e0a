//go:build reference

package sql

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/plan"
)

// caseVariable holds a case's name, its folder, its parallelism and how many seconds its input lasts, a line each.
const caseVariable = "WEIR_TEST_CASE"

// recordsOf has about as many records as the reference tables do.
var recordsOf = map[string]float64{"edits": 39_000, "customers": 120, "orders": 600, "payments": 300, "rates": 24}

// TestReferenceAcrossKills kills each case's process twice, part of the way, and resumes at another parallelism.
func TestReferenceAcrossKills(t *testing.T) {
	if settings := os.Getenv(caseVariable); settings != "" {
		runCase(t, strings.Split(settings, "\n"))
		return
	}
	for _, name := range referenceCases(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if !slices.ContainsFunc(compileReference(t, name).Plan.Nodes, readsATable) {
				t.Skip("it has only VALUES, so there is no moment at which it is part of the way")
			}
			// On a busy machine the input may end before the kills, and is then read more slowly.
			for seconds := 2; seconds < 100; seconds *= 3 {
				dir := t.TempDir()
				if !killPartWay(t, dir, caseProcess(t, name, dir, 2, seconds)) ||
					!killPartWay(t, dir, caseProcess(t, name, dir, 5, seconds)) {
					continue
				}
				if said, err := caseProcess(t, name, dir, 3, 0).CombinedOutput(); err != nil {
					t.Fatalf("%v\n%s", err, said)
				}
				wantReference(t, name, netted(t, linesIn(t, filepath.Join(dir, "out"))))
				return
			}
			t.Fatal("the job always ended before it was killed")
		})
	}
}

func readsATable(n *plan.Node) bool { return recordsOf[n.Name] > 0 }

func caseProcess(t *testing.T, name, dir string, parallelism, seconds int) *exec.Cmd {
	t.Helper()
	process := exec.CommandContext(t.Context(), testenv.Must(os.Executable())(t), "-test.run=^TestReferenceAcrossKills$")
	process.Dir = referenceFolder()
	process.Env = append(os.Environ(), "TMPDIR="+dir,
		fmt.Sprintf("%s=%s\n%s\n%d\n%d", caseVariable, name, dir, parallelism, seconds))
	return process
}

func runCase(t *testing.T, settings []string) {
	t.Helper()
	name, dir := settings[0], settings[1]
	parallelism, seconds := testenv.Must(strconv.Atoi(settings[2]))(t), testenv.Must(strconv.Atoi(settings[3]))(t)
	job := compileReference(t, name)
	job.Results[0].Sink.Op.(*plan.Sink).Connector = &plan.FileOutput{Path: filepath.Join(dir, "out")}
	for _, n := range job.Plan.Nodes {
		if source, ok := n.Op.(*plan.Source); ok && seconds > 0 {
			source.RateLimit = recordsOf[n.Step] / float64(seconds)
		}
	}
	testenv.Check(t, stream.Run(t.Context(), func(j *stream.Job) { table.Define(j, job.Plan) },
		stream.Parallelism(parallelism), stream.Storage(filepath.Join(dir, "state")),
		stream.CheckpointInterval(200*time.Millisecond)))
}

// killPartWay kills a process once it has taken two checkpoints, and reports whether its job was unfinished then.
func killPartWay(t *testing.T, dir string, process *exec.Cmd) bool {
	t.Helper()
	latest := func() checkpoint.Manifest {
		jobs := testenv.Must(filepath.Glob(filepath.Join(dir, "state", "default", "*")))(t)
		if len(jobs) == 0 {
			return checkpoint.Manifest{}
		}
		// A checkpoint may be deleted while it is read.
		m, err := testenv.Must(checkpoint.OpenFolder(jobs[0], objstore.Config{}))(t).Latest(t.Context())
		if err != nil || m == nil {
			return checkpoint.Manifest{}
		}
		return *m
	}
	var said strings.Builder
	process.Stdout, process.Stderr = &said, &said
	seen, ended := map[uint64]bool{0: true, latest().ID: true}, make(chan error, 1)
	testenv.Check(t, process.Start())
	go func() { ended <- process.Wait() }()
	for before := len(seen); len(seen) < before+2; seen[latest().ID] = true {
		select {
		case err := <-ended:
			if err != nil {
				t.Fatalf("%v\n%s", err, &said)
			}
			return false
		case <-time.After(20 * time.Millisecond):
		}
	}
	killed := process.Process.Kill() == nil
	failed := <-ended != nil
	return killed && failed && !latest().Finished
}
