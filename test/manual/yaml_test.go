package manual_test

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/manual"
)

type object = map[string]any

// plainJob completes the fragments of a page that has shown no job of its own.
const plainJob = `
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: example}
spec:
  pipeline:
    sources: [{name: in, generator: {count: 1}, eventTime: {field: time}}]
    sinks: [{name: out, stdout: {}}]
`

func parse(t *testing.T, text string) (fields object) {
	t.Helper()
	testenv.Check(t, yaml.UnmarshalStrict([]byte(text), &fields))
	return fields
}

// save writes a block to the file that the prose before it names, as in "save this as `job.yaml`".
func (r *reader) save(t *testing.T, b manual.Block) {
	for _, name := range found("`([\\w-]+(?:\\.test)?\\.(?:yaml|sql))`", b.Lead) {
		write(t, filepath.Join(r.dir, name), b.Text)
		if strings.HasSuffix(name, ".test.yaml") {
			r.cases = name
		}
	}
}

func (r *reader) yaml(t *testing.T, b manual.Block) {
	r.save(t, b)
	for text := range strings.SplitSeq(b.Text, "\n---\n") {
		switch fields := parse(t, text); {
		case fields["kind"] != nil:
			if fields["kind"] == "StreamJob" && strings.Contains(text, "pipeline:") {
				r.job = text
			}
			r.checkManifest(t, text)
		case fields["cases"] != nil:
			output(t, command(t, r.dir, r.weir, "test", write(t, filepath.Join(r.dir, r.cases), text)))
		case fields["resources"] != nil:
			write(t, filepath.Join(r.dir, "kustomization.yaml"), strings.ReplaceAll(text, "path/to/weir/", ""))
			kubectl(t, r.dir, "apply", "--server-side", "--dry-run=server", "-k", ".")
		default:
			r.checkManifest(t, r.complete(t, fields))
		}
	}
}

// complete puts a fragment in its place in a whole job.
func (r *reader) complete(t *testing.T, fragment object) string {
	job := parse(t, r.job)
	spec := job["spec"].(object)
	pipeline := spec["pipeline"].(object)
	for field, value := range fragment {
		settings, _ := value.(object)
		switch field {
		case "spec":
			if maps.Copy(spec, settings); settings["image"] != nil {
				delete(spec, "pipeline")
			}
		case "sources", "steps", "sinks":
			pipeline[field] = value
		case "file":
			list := "sources"
			if settings["partitionBy"] != nil || settings["roll"] != nil || settings["compression"] != nil {
				list = "sinks"
				delete(pipeline, "steps") // whose results may be a table, or lack the fragment's fields
			}
			pipeline[list] = []object{{"name": "files", field: settings}}
		default:
			t.Fatalf("there is no rule for a fragment with the field %q", field)
		}
	}
	return string(testenv.Must(yaml.Marshal(job))(t))
}

func (r *reader) checkManifest(t *testing.T, text string) {
	t.Log(text)
	path := write(t, filepath.Join(t.TempDir(), "manifest.yaml"), text)
	if parse(t, text)["kind"] == "StreamJob" {
		output(t, command(t, r.dir, r.weir, "validate", path))
	}
	kubectl(t, r.dir, "apply", "--server-side", "--dry-run=server", "--validate=strict", "-f", path)
}
