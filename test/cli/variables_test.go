package cli_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

const variedJob = `apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: varied}
spec:
  variables:
    - {name: folder, value: unused}
    - {name: least, value: "2"}
    - {name: label, valueFrom: {configMapKeyRef: {name: settings, key: label}}}
    - {name: token, valueFrom: {secretKeyRef: {name: vault, key: token}}}
  pipeline:
    sources: [{name: in, generator: {count: 3}}]
    steps:
      - {name: some, filter: 'index >= ${least}'}
      - name: sums
        aggregate:
          key: ['len("${token}")']
          fields: {size: 'max(len("${token}" + "!"))'}
      - name: labelled
        map:
          set: {double: '"${label}"', single: "'${label}'", other: '"${undeclared}"'}
          keep: [size, double, single, other]
    sinks: [{name: out, file: {path: "${folder}"}}]
`

const token = "s3cr3t-t0ken"

func TestAVariableStaysAValue(t *testing.T) {
	d := newDesk(t)
	d.write("varied.yaml", variedJob)
	d.write("secrets/vault/token", token+"\n")
	const label = "a\" + 'b'\\\nsinks: [] ${least}, é"
	said := d.succeed("run", "varied.yaml", "--storage=state", "--secrets=secrets", "--var", "folder=out", "--var", "label="+label)

	quoted := testenv.Must(json.Marshal(label))(t)
	want := fmt.Sprintf(`{"size":%d,"double":%s,"single":%[2]s,"other":"${undeclared}"}`, len(token)+1, quoted)
	if got := d.rows("out"); !slices.Equal(got, []string{want}) {
		t.Errorf("got %q, want %q", got, want)
	}
	said += d.succeed("validate", "varied.yaml", "--against=state/default/varied", "--var", "folder=out", "--var", "label=")
	if strings.Contains(said, token) {
		t.Errorf("the Secret was printed: %s", said)
	}
	stored := 0
	testenv.Check(t, filepath.WalkDir(filepath.Join(d.dir, "state"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content := string(testenv.Must(os.ReadFile(path))(t))
		stored += strings.Count(content, "${token}")
		if strings.Contains(content, token) {
			t.Errorf("%s holds the Secret", path)
		}
		return nil
	}))
	if stored == 0 {
		t.Error("no stored file describes the step that uses the Secret")
	}
}

func TestMistakesWithVariables(t *testing.T) {
	d := newDesk(t)
	d.write("varied.yaml", variedJob)
	d.write("failing.yaml", strings.Replace(variedJob, "index >= ${least}", `int("${token}" + string(index)) > 0`, 1))
	for want, args := range map[string][]string{
		"give --var label=VALUE":      {"varied.yaml", "--var", "token=" + token},
		`did you mean "label"?`:       {"varied.yaml", "--var", "lable=x"},
		"write it as NAME=VALUE":      {"varied.yaml", "--var", "label"},
		"which is not one number":     {"varied.yaml", "--var", "least=0 || true"},
		"cannot stand in another":     {"varied.yaml", "--var", "label=${token}"},
		`"${token}0"`:                 {"failing.yaml", "--var", "label=x", "--var", "token=" + token},
		`"vault" has no key "token";`: {"varied.yaml", "--var", "label=x", "--secrets=."},
	} {
		r := d.start(append([]string{"run"}, args...)...)
		if err := r.wait(); err == nil || !strings.Contains(r.stderr(), want) || strings.Contains(r.stderr(), token) {
			t.Errorf("%q ended with %v and said %q, want %q", args, err, r.stderr(), want)
		}
	}
}
