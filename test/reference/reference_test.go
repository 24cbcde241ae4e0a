//go:build reference

package reference

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/testenv"
)

// records has the number of records that each job reads.
var records = map[string]int64{
	"hourly": editCount, "sliding": editCount, "sessions": editCount, "dedupe": editCount, "topn": editCount, "join": editCount, "taxis": 6_433,
}

func TestResults(t *testing.T) {
	// The jobs run as they are, so their relative paths must lead to the data.
	root := t.TempDir()
	if err := os.Symlink(filepath.Dir(data(t, "")), filepath.Join(root, "shared")); err != nil {
		t.Fatal(err)
	}
	dir := testenv.Must(os.MkdirTemp(root, "checkout"))(t)
	for name := range records {
		parallelisms := []string{"1", "5"}
		if name == "hourly" {
			parallelisms = append(parallelisms, "2", "7")
		}
		for _, parallelism := range parallelisms {
			t.Run(name+"/"+parallelism, func(t *testing.T) {
				t.Parallel()
				compare(t, name, start(t, dir, "../shared/data/jobs/"+name+".yaml", "--parallelism", parallelism).finish(t).stdout.String())
			})
		}
	}
}

func TestResultsAcrossKillsAndRescales(t *testing.T) {
	for name, total := range records {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			resume := func(parallelism string, slowly bool) *run {
				job := manifest(t, dir, name, func(p *v1alpha1.Pipeline) {
					p.Sinks[0].Stdout, p.Sinks[0].File = nil, &v1alpha1.FileSink{FileLocation: v1alpha1.FileLocation{Path: "out"}}
					// The input lasts 20 seconds, and the brake keeps the job from finishing for longer than any test may take.
					brake := v1alpha1.PipelineSource{Name: "brake", Generator: &v1alpha1.GeneratorSource{Count: new(int64(5000))}}
					if slowly {
						p.Sources[0].RateLimit, brake.RateLimit = new(total/20), new(int64(1))
					}
					p.Sources = append(p.Sources, brake)
					p.Sinks = append(p.Sinks, v1alpha1.PipelineSink{Name: "ticks", From: []v1alpha1.StreamName{"brake"}, Stdout: &v1alpha1.StdoutSink{}})
				})
				return start(t, dir, job, "--storage", "state", "--checkpoint-interval", "150ms", "--parallelism", parallelism)
			}
			var before map[string]string
			for _, parallelism := range []string{"2", "5"} {
				r := resume(parallelism, true)
				awaitCheckpoints(t, filepath.Join(dir, "state", "default", name, "head.json"), 8)
				// The taxi job has no maxDelay, so it writes nothing before its end.
				await(t, "output", func() bool { return name == "taxis" || len(parts(t, dir)) > 0 })
				if err := r.Process.Kill(); err != nil || r.Wait() == nil {
					t.Fatalf("the run ended before it was killed (%v):\n%s", err, &r.stderr)
				}
				before = remain(t, dir, before)
			}

			summary := resume("3", false).finish(t).stderr.String()
			if !strings.Contains(summary, "Restored checkpoint") {
				t.Errorf("the last run did not go on where the others were killed:\n%s", summary)
			}
			var output strings.Builder
			for _, content := range remain(t, dir, before) {
				output.WriteString(content)
			}
			compare(t, name, output.String())
		})
	}
}

// parts returns the content of each committed file.
func parts(t *testing.T, dir string) map[string]string {
	contents := map[string]string{}
	for _, path := range testenv.Must(filepath.Glob(filepath.Join(dir, "out", "part-*.jsonl")))(t) {
		contents[path] = string(testenv.Must(os.ReadFile(path))(t))
	}
	return contents
}

// remain returns the committed files, and fails unless those from before are among them, unchanged.
func remain(t *testing.T, dir string, before map[string]string) map[string]string {
	t.Helper()
	now := parts(t, dir)
	for path, content := range before {
		if now[path] != content {
			t.Fatalf("%s was committed, but has changed or gone", path)
		}
	}
	return now
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// awaitCheckpoints counts versions of the head, each of which differs from the last.
func awaitCheckpoints(t *testing.T, head string, count int) {
	t.Helper()
	versions := map[string]bool{}
	await(t, fmt.Sprint(count, " checkpoints"), func() bool {
		if content, err := os.ReadFile(head); err == nil {
			versions[string(content)] = true
		}
		return len(versions) > count
	})
}
