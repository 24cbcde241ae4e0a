package pipeline

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/stream"
)

// TestCases runs each folder of the archives in testdata, from real files to real files. A folder holds
// a pipeline, its input, and either NAME.want with the rows in a sink's folder or failure with parts of the error.
func TestCases(t *testing.T) {
	archives, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(archives) == 0 {
		t.Fatal("no cases were found", err)
	}
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		cases := map[string]map[string]string{}
		for _, file := range archive.Files {
			folder, name, _ := strings.Cut(file.Name, "/")
			if cases[folder] == nil {
				cases[folder] = map[string]string{}
			}
			cases[folder][name] = string(file.Data)
		}
		for folder, files := range cases {
			for _, parallelism := range []int{1, 3} {
				t.Run(fmt.Sprint(folder, "/", parallelism), func(t *testing.T) { runCase(t, files, parallelism) })
			}
		}
	}
}

func runCase(t *testing.T, files map[string]string, parallelism int) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		writeFile(t, name, content)
	}
	spec := specOf(t, files["pipeline"])
	if spec.Sinks == nil {
		spec.Sinks = []v1alpha1.PipelineSink{{Name: "out"}}
	}
	for i, sink := range spec.Sinks {
		if sink.File == nil {
			spec.Sinks[i].File = &v1alpha1.FileSink{FileLocation: v1alpha1.FileLocation{Path: string(sink.Name)}}
		}
	}
	err := stream.Run(t.Context(), define(t, spec), stream.Parallelism(parallelism))
	if (err != nil) != (files["failure"] != "") {
		t.Fatalf("the job ended with %v, want %q", err, files["failure"])
	}
	checks := linesOf(files["failure"])
	for _, want := range checks {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("the job failed with %q, which lacks %q", err, want)
		}
	}
	for name, want := range files {
		if path.Ext(name) == ".want" {
			checks = append(checks, name)
			sameLines(t, name, committed(t, strings.TrimSuffix(name, ".want")), linesOf(want))
		}
	}
	if len(checks) == 0 {
		t.Error("the case checks nothing")
	}
}
