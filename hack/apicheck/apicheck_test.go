package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

// released is a small tree, as its files' paths and texts.
var released = map[string]string{
	"cmd/weir/main.go": `package main
import "github.com/spf13/cobra"
func main() {
	root, state := &cobra.Command{Use: "weir"}, &cobra.Command{Use: "state"}
	ls := &cobra.Command{Use: "ls", Aliases: []string{"list"}, Run: func(*cobra.Command, []string) {}}
	ls.Flags().StringP("output", "o", "", "the format")
	root.PersistentFlags().String("context", "", "the cluster")
	root.CompletionOptions.DisableDefaultCmd = true
	root.AddCommand(state)
	state.AddCommand(ls)
	root.Execute()
}`,
	"examples/dedupe/main.go": `package main
import "flag"
func main() { flag.Bool("fresh", false, "start over"); flag.Parse() }`,
	"stream/stream.go": `package stream
type Sink[T any] interface{ Write(T) }
type State[T any] struct{ Name string }
func (*State[T]) Get() (v T) { return }
func Run(workers int) {}
func helper() {}`,
	"connectors/file/file.go": `package file
import "example/connectors/internal/table"
type Row = table.Row
type Header struct{ Names []string; _ int }
type Footer struct{ Sums []string }`,
	"connectors/internal/table/table.go": `package table
type Row struct{ Cells []string }
func (Row) Width() int { return 0 }
type Header struct{ Names []string }
type Footer struct{ Totals []string }
func Parse() {}`,
	"api/v1/api.go": "package v1 // a file\nconst Label = `job`",
	"config/crd/example_jobs.yaml": `
metadata: {name: jobs.example}
spec:
  scope: Namespaced
  names: {kind: Job, shortNames: [jb]}
  versions:
    - name: v1
      served: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          required: [mode]
          x-kubernetes-validations: [{rule: has(self.size), message: give a size}]
          properties:
            mode: {type: string, enum: [Fast, Safe]}
            size: {type: integer, minimum: 1, maximum: 9, default: 2}
            name: {type: string, maxLength: 63, pattern: a+}
            steps: {type: array, items: {properties: {key: {type: boolean}}}}
            labels: {additionalProperties: {type: number}}
            extra: {x-kubernetes-preserve-unknown-fields: true}
`,
}

// plant writes the released tree with one edit. An empty replacement deletes the file.
func plant(t *testing.T, old, replacement string) string {
	t.Helper()
	dir, edits := t.TempDir(), 0
	for name, text := range released {
		if old != "" && strings.Contains(text, old) {
			if edits += strings.Count(text, old); replacement == "" {
				continue
			}
			text = strings.Replace(text, old, replacement, 1)
		}
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	// The tree has this module's requirements, so that its command is made with the real cobra.
	for _, name := range []string{"go.mod", "go.sum"} {
		text := string(testenv.Must(os.ReadFile(filepath.Join("../..", name)))(t))
		text = strings.Replace(text, "module github.com/weirstream/weir", "module example", 1)
		testenv.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	if old != "" && edits != 1 {
		t.Fatalf("%q stands in %d places", old, edits)
	}
	return dir
}

func TestEachKindOfBreakFailsAndNothingElse(t *testing.T) {
	before := plant(t, "", "")
	for _, tc := range []struct{ old, now, want string }{
		{"func Run", "func Start", "example/stream: Run: removed"},
		{"workers int", "workers int64", "Run: changed"},
		{"Write(T)", "Write(T); Close()", "Close: added"},
		{"Name string", "name string", "Name: removed"},
		{"Get() (v T)", "Get() (v T, ok bool)", "Get: changed"},
		{"type Row = table.Row", "", "example/connectors/file: removed"},
		{"Cells []string", "Cells [][]byte", "example/connectors/file: Row.Cells: changed"},
		{"Width()", "Len()", "Row.Width: removed"},
		{"Footer struct{ Sums []string }", "Footer = table.Footer", "Footer.Sums: removed"},
		{"Header struct{ Names []string; _ int }", "Header = table.Header", ""},
		{"`job`", "`run`", "Label: value changed"},
		{"func helper", "func Helper", ""},
		{"func Parse", "func parse", ""},

		{"jobs.example", "", "jobs.example: removed"},
		{"name: v1", "name: v2", "v1: version removed"},
		{"served: true", "served: false", "no longer served"},
		{"Namespaced", "Cluster", "scope changed"},
		{"[jb]", "[]", "short name jb removed"},
		{"{status: {}}", "{}", "subresources changed"},
		{"size: {", "count: {", "v1.size: removed"},
		{"{key: {", "{by: {", "v1.steps[*].key: removed"},
		{"type: number", "type: integer", "v1.labels[*]: type changed"},
		{"[Fast, Safe]", "[Fast]", `value "Safe" removed`},
		{"pattern: a+", "enum: [a]", "newly limited"},
		{"[mode]", "[mode, name]", "v1.name: newly required"},
		{"minimum: 1", "minimum: 2", "minimum tightened"},
		{"maximum: 9", "maximum: 8", "maximum tightened"},
		{"maximum: 9", "maximum: 9, exclusiveMaximum: true", "maximum tightened"},
		{"maxLength: 63", "maxLength: 62", "maxLength tightened"},
		{"maxLength: 63", "minLength: 1", "minLength tightened"},
		{"type: array", "type: array, maxItems: 99", "maxItems tightened"},
		{"type: array", "type: array, x-kubernetes-list-type: set", "list type changed"},
		{"pattern: a+", "pattern: a", "pattern tightened"},
		{"default: 2", "default: 3", "default changed"},
		{"x-kubernetes-preserve-unknown-fields: true", "description: none", "no longer keeps unknown fields"},
		{"has(self.size)", "has(self.name)", "new rule"},
		{"has(self.size)", "'!has(self.size) || false'", "new rule"},
		{"has(self.size)", "'!has(self.zone) || has(self.name)'", ""},
		{"give a size", "set size", ""},
		{"[Fast, Safe]", "[Fast, Safe, Slow]", ""},
		{"minimum: 1, maximum: 9", "minimum: 0", ""},
		{"[mode]", "[]", ""},
		{"extra: {", "zone: {required: [id], properties: {id: {maxLength: 1}}}\n            extra: {", ""},
	} {
		t.Run(tc.old+" to "+tc.now, func(t *testing.T) {
			after := plant(t, tc.old, tc.now)
			inGo := testenv.Must(compare(loadGoAPI, goBreaks, before, after))(t)
			inCRDs := testenv.Must(compare(loadCRDs, crdBreaks, before, after))(t)
			wantBreak(t, slices.Concat(inGo, inCRDs), tc.want)
		})
	}
}

func wantBreak(t *testing.T, breaks []string, want string) {
	t.Helper()
	if got := strings.Join(breaks, "\n"); (got == "") != (want == "") || !strings.Contains(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBrokenCommandLinesFail(t *testing.T) {
	before := plant(t, "", "")
	was := testenv.Must(loadCommands(before))(t)
	loadOnce := func(tree string) (map[string]flags, error) {
		if tree == before {
			return was, nil
		}
		return loadCommands(tree)
	}
	for _, tc := range []struct{ old, now, want string }{
		{`Use: "ls"`, `Use: "show"`, "weir state ls: removed"},
		{`{"list"}`, `{}`, "weir state list: removed"},
		{`"output", "o"`, `"output", ""`, "weir state ls: flag -o removed"},
		{`StringP("output", "o", ""`, `BoolP("output", "o", false`, "flag --output changed"},
		{`"context"`, `"cluster"`, "weir state ls: flag --context removed"},
		{`flag.Bool("fresh"`, `flag.Bool("anew"`, "a Go job: flag -fresh removed"},
		{`"the format")`, `"reworded"); ls.Flags().Bool("all", false, "")`, ""},
	} {
		t.Run(tc.old+" to "+tc.now, func(t *testing.T) {
			wantBreak(t, testenv.Must(compare(loadOnce, flagBreaks, before, plant(t, tc.old, tc.now)))(t), tc.want)
		})
	}
	testenv.WantError(t, run([]string{before, plant(t, `"context"`, `"cluster"`)}), "flag --context removed")
}
