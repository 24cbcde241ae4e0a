//go:build reference

package reference

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/pipeline"
)

const (
	editsFile = "wikiticker-2015-09-12-sampled.json.gz"
	editCount = 39_244
)

func data(t testing.TB, name string) string {
	t.Helper()
	shared := os.Getenv("WEIR_SHARED")
	if shared == "" {
		t.Fatal("set WEIR_SHARED to the folder that holds the reference data")
	}
	return testenv.Must(filepath.Abs(filepath.Join(shared, "data", name)))(t)
}

func open(t testing.TB, path string) io.Reader {
	t.Helper()
	f := testenv.Must(os.Open(path))(t)
	t.Cleanup(func() { f.Close() })
	if strings.HasSuffix(path, ".gz") {
		return testenv.Must(gzip.NewReader(f))(t)
	}
	return f
}

// manifest writes a reference job, with its input found and edit applied, into dir.
func manifest(t testing.TB, dir, name string, edit func(*v1alpha1.Pipeline)) string {
	t.Helper()
	job := testenv.Must(pipeline.Load(data(t, "jobs/"+name+".yaml")))(t)
	source := &job.Spec.Pipeline.Sources[0]
	source.File.Path = data(t, filepath.Base(source.File.Path))
	edit(job.Spec.Pipeline)
	path := filepath.Join(dir, "job.yaml")
	if err := os.WriteFile(path, testenv.Must(yaml.Marshal(job))(t), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// run is one process of `weir run`.
type run struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func start(t testing.TB, dir string, args ...string) *run {
	t.Helper()
	r := &run{Cmd: exec.CommandContext(t.Context(), testenv.Build(t, "github.com/weirstream/weir/cmd/weir"), append([]string{"run"}, args...)...)}
	r.Dir, r.Stdout, r.Stderr = dir, &r.stdout, &r.stderr
	r.Env = append(os.Environ(), "TMPDIR="+t.TempDir()) // A killed run cannot tidy up.
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *run) finish(t testing.TB) *run {
	t.Helper()
	if err := r.Wait(); err != nil || !strings.Contains(r.stderr.String(), " 0 late, 0 bad") {
		t.Fatalf("weir run ended with %v:\n%s", err, &r.stderr)
	}
	return r
}

// approximate lists the float sums, whose last digits depend on the order of addition.
var approximate = []string{"revenue", "avg_tip"}

// parse groups rows by their exact fields, and keeps the approximate ones of each.
func parse(t testing.TB, text string) map[string][][]float64 {
	t.Helper()
	rows := map[string][][]float64{}
	for line := range strings.Lines(text) {
		var fields map[string]any
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.UseNumber()
		if err := decoder.Decode(&fields); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		var floats []float64
		for _, name := range approximate {
			if number, ok := fields[name].(json.Number); ok {
				floats, fields[name] = append(floats, testenv.Must(number.Float64())(t)), "approximate"
			}
		}
		key := string(testenv.Must(json.Marshal(fields))(t))
		rows[key] = append(rows[key], floats)
	}
	return rows
}

// compare fails unless output holds exactly the job's expected rows, in any order.
func compare(t testing.TB, name, output string) {
	t.Helper()
	files := testenv.Must(filepath.Glob(data(t, "expected/"+name+".jsonl*")))(t)
	if len(files) != 1 {
		t.Fatalf("found %v as the expected rows of %s", files, name)
	}
	got, want := parse(t, output), parse(t, string(testenv.Must(io.ReadAll(open(t, files[0])))(t)))
	for key, wanted := range want {
		if len(got[key]) != len(wanted) {
			t.Fatalf("%s appears %d times, want %d", key, len(got[key]), len(wanted))
		}
		for i, float := range wanted[0] {
			if math.Abs(got[key][0][i]-float) > 1e-6 {
				t.Fatalf("%s has %v, want %v", key, got[key][0], wanted[0])
			}
		}
		delete(got, key)
	}
	for key := range got {
		t.Fatalf("%s should not appear", key)
	}
}
