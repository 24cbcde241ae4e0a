package pipeline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/pipeline/internal/jobyaml"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/tabletest"
)

const head = "apiVersion: weirstream.io/v1alpha1\nkind: StreamJob\nmetadata: {name: test}\nspec:\n  pipeline:\n"

// jobYAML wraps the YAML of a pipeline, whose first line becomes line 6.
func jobYAML(pipeline string) string {
	return head + "    " + strings.ReplaceAll(strings.TrimSpace(pipeline), "\n", "\n    ") + "\n"
}

func specOf(t *testing.T, pipeline string) *v1alpha1.Pipeline {
	t.Helper()
	m, err := jobyaml.Parse("job.yaml", []byte(jobYAML(pipeline)))
	if err != nil {
		t.Fatal(err)
	}
	return m.Job.Spec.Pipeline
}

func define(t *testing.T, spec *v1alpha1.Pipeline) func(*stream.Job) {
	t.Helper()
	p := testenv.Must(Plan(spec, Env{SecretsDir: "secrets"}))(t)
	return func(job *stream.Job) { table.Define(job, p) }
}

func planOf(t *testing.T, pipeline string) *plan.Plan {
	t.Helper()
	return testenv.Must(Plan(specOf(t, pipeline), Env{SkipSecrets: true}))(t)
}

// start runs a pipeline without its connectors.
func start(t *testing.T, pipeline string, options ...streamtest.Option) *tabletest.Harness {
	t.Helper()
	return tabletest.New(t, planOf(t, pipeline), options...)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// committed returns the lines of the part files in a folder.
func committed(t *testing.T, folder string) (lines []string) {
	t.Helper()
	parts, err := filepath.Glob(filepath.Join(folder, "part-*.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range parts {
		data, err := os.ReadFile(part)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, linesOf(string(data))...)
	}
	return lines
}

func linesOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// sameLines compares as multisets, and shows the first difference.
func sameLines(t *testing.T, what string, got, want []string) {
	t.Helper()
	got, want = append(slices.Sorted(slices.Values(got)), "(no more)"), append(slices.Sorted(slices.Values(want)), "(no more)")
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s has %d rows and should have %d; the first difference is\n got %s\nwant %s", what, len(got)-1, len(want)-1, got[i], want[i])
		}
	}
}
