package pipeline

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/stream"
)

// TestCases runs each folder of the archives in testdata, from real files to real files. A folder holds
// a pipeline, its input, and either NAME.want with the rows in a sink's folder or failure with parts of the error.
// NAME.table is like NAME.want, with the rows that the sink's changes add up to.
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
	err := stream.Run(t.Context(), define(t, spec), stream.Parallelism(parallelism), stream.CheckpointInterval(time.Hour))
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
		switch folder := strings.TrimSuffix(name, path.Ext(name)); path.Ext(name) {
		case ".want":
			sameLines(t, name, committed(t, folder), linesOf(want))
		case ".table":
			sameLines(t, name, applied(t, committed(t, folder)), linesOf(want))
		default:
			continue
		}
		checks = append(checks, name)
	}
	if len(checks) == 0 {
		t.Error("the case checks nothing")
	}
}

var changeMark = regexp.MustCompile(`^\{"_op":"(\+I|\+U|-U|-D)",?`)

// applied returns the rows that are left by the changes of a sink without a key.
func applied(t *testing.T, changes []string) (rows []string) {
	t.Helper()
	for _, change := range changes {
		mark := changeMark.FindStringSubmatch(change)
		if mark == nil {
			t.Fatalf("%s has no _op", change)
		}
		row := "{" + change[len(mark[0]):]
		switch at := slices.Index(rows, row); {
		case mark[1][0] == '+':
			rows = append(rows, row)
		case at < 0:
			t.Fatalf("%s takes back a row that was not written", change)
		default:
			rows = slices.Delete(rows, at, at+1)
		}
	}
	return rows
}
