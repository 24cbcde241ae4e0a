package compat_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

const firstFormatWithPackedFiles = 2

var packingSinks = []string{"parquet", "inferred-parquet", "avro", "inferred-avro", "csv"}

// weirIn returns a command that runs a manifest in dir.
func weirIn(t *testing.T, dir, manifest string, args ...string) *exec.Cmd {
	path := filepath.Join(t.TempDir(), "job.yaml")
	testenv.Check(t, os.WriteFile(path, []byte(manifest), 0o600))
	ctx, _ := bounded(t)
	weir := testenv.Build(t, "github.com/weirstream/weir/cmd/weir")
	run := exec.CommandContext(ctx, weir, append([]string{"run", path, "--quiet"}, args...)...)
	run.Dir, run.Stderr = dir, os.Stderr
	return run
}

func filesJob(t *testing.T, old, replacement string) string {
	return strings.ReplaceAll(string(testenv.Must(os.ReadFile("testdata/files.yaml"))(t)), old, replacement)
}

func recordsIn(t *testing.T, dir, sink string) []string {
	manifest := fmt.Sprintf(`{apiVersion: weirstream.io/v1alpha1, kind: StreamJob, metadata: {name: read},
		spec: {pipeline: {sources: [{name: in, file: {path: out/%s}}], sinks: [{name: out, stdout: {}}]}}}`, sink)
	return slices.Collect(strings.Lines(string(testenv.Must(weirIn(t, dir, manifest).Output())(t))))
}

// The formats are held to DuckDB and Python elsewhere, so here a run without a break serves as the reference.
func TestStagedFilesAndAChainedHeadResumeFromEveryFormat(t *testing.T) {
	for format := firstFormatWithPackedFiles; format <= checkpoint.Format; format++ {
		resumed, unbroken := scratchCopy(t, filepath.Join(fixtures(format), "files")), t.TempDir()
		for _, dir := range []string{resumed, unbroken} {
			testenv.Check(t, weirIn(t, dir, filesJob(t, "rateLimit: 40", ""), "--storage=storage").Run())
		}
		for _, sink := range packingSinks {
			want := recordsIn(t, unbroken, sink)
			if len(want) != 240 {
				t.Fatalf("%s has %d records", sink, len(want))
			}
			wantLines(t, recordsIn(t, resumed, sink), want)
		}
		if markers := testenv.Must(filepath.Glob(resumed + "/out/parquet/*/_SUCCESS"))(t); len(markers) != 4 {
			t.Errorf("the four minutes have the markers %q", markers)
		}
	}
}

// writeFiles kills a job whose storage can only create names, and copies all that it has stored.
func writeFiles(t *testing.T, dir string) {
	bucket := testenv.Store(t, "oss")
	storage := bucket.URL + "/storage"
	run := weirIn(t, t.TempDir(), filesJob(t, "path: out/", "path: "+bucket.URL+"/out/"),
		"--parallelism=1", "--storage", storage, "--checkpoint-interval=1s")
	run.Env = slices.Concat(os.Environ(), bucket.Env(), []string{"TMPDIR=" + t.TempDir()})
	testenv.Check(t, run.Start())
	folder := testenv.Must(checkpoint.OpenFolder(checkpoint.JobURL(storage, "default", "job"), bucket.Config))(t)
	for ctx, _ := bounded(t); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if m, err := folder.Latest(ctx); err == nil && m != nil && m.ID >= 2 {
			break
		}
	}
	testenv.Check(t, run.Process.Kill())
	_ = run.Wait() // it was killed

	m := testenv.Must(folder.Latest(t.Context()))(t)
	for _, sink := range packingSinks {
		if len(m.Step(sink).Sink.Open) == 0 {
			t.Fatalf("the sink %s had no open file; try again on a less busy machine", sink)
		}
	}
	remote := testenv.Must(objstore.Open(bucket.URL, bucket.Config))(t)
	local := testenv.Must(objstore.Open(dir, objstore.Config{}))(t)
	for file, err := range remote.List(t.Context(), "") {
		testenv.Check(t, err)
		testenv.Check(t, local.Copy(t.Context(), file.Name, remote, file.Name))
	}
}
