// Package compat_test restores the state that earlier versions of Weir stored.
//
// Each folder testdata/format<N> was written once, by real jobs that were stopped part of the way, and never changes.
// A test resumes a job, and wants the output from before and after to add up to what plain loops make of
// the whole input. So the jobs' inputs, step names, state names and types are as frozen as the fixtures.
package compat_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

var write = flag.Bool("write", false, "write the fixtures of the current format, if it has none")

// patience bounds waits that end soon unless something is broken.
const patience = 5 * time.Minute

// start is the event time at which every input begins.
var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func fixtures(format int) string { return fmt.Sprintf("testdata/format%d", format) }

func TestTheCurrentFormatHasFixtures(t *testing.T) {
	dir := fixtures(checkpoint.Format)
	_, err := os.Stat(dir)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && !*write:
		t.Fatalf("%s is missing; `go test ./test/compat -write` makes it", dir)
	case !missing && *write:
		t.Fatalf("%s exists, and fixtures are never written again; a change of format raises checkpoint.Format", dir)
	case *write:
		made := t.TempDir()
		writeGoJob(t, filepath.Join(made, "go"))
		writePipeline(t, filepath.Join(made, "pipeline"))
		writeCrowdedJob(t, filepath.Join(made, "crowded"))
		writeTables(t, filepath.Join(made, "tables"))
		for _, name := range scripts {
			writeScript(t, name, filepath.Join(made, name))
		}
		writeFiles(t, filepath.Join(made, "files"))
		writeCapturingJob(t, filepath.Join(made, "postgres"))
		testenv.Check(t, os.CopyFS(dir, os.DirFS(made)))
	}
}

// eachFormat runs a test on the fixtures of every format so far.
func eachFormat(t *testing.T, test func(t *testing.T, dir string)) {
	for format := 1; format <= checkpoint.Format; format++ {
		t.Run(fmt.Sprint("format", format), func(t *testing.T) { test(t, fixtures(format)) })
	}
}

// scratchCopy copies a fixture, since a job that resumes writes to its folder.
func scratchCopy(t *testing.T, fixture string) string {
	t.Helper()
	dir := t.TempDir()
	testenv.Check(t, os.CopyFS(dir, os.DirFS(fixture)))
	return dir
}

func bounded(t *testing.T) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx, cancel
}

// latest opens a local job's folder or savepoint, and reads its newest manifest.
func latest(t *testing.T, path string) (*checkpoint.Folder, *checkpoint.Manifest) {
	t.Helper()
	folder := testenv.Must(checkpoint.OpenFolder(path, objstore.Config{}))(t)
	return folder, testenv.Must(folder.Latest(t.Context()))(t)
}

// wantLines compares two lists whose order does not matter.
func wantLines(t *testing.T, got, want []string) {
	t.Helper()
	surplus := map[string]int{}
	for _, line := range got {
		surplus[line]++
	}
	for _, line := range want {
		surplus[line]--
	}
	var faults []string
	for line, n := range surplus {
		if n != 0 {
			faults = append(faults, fmt.Sprintf("%+d %s", n, line))
		}
	}
	if slices.Sort(faults); faults != nil {
		t.Errorf("got %d lines, want %d; %d are extra (+) or missing (-):\n%s",
			len(got), len(want), len(faults), strings.Join(faults[:min(len(faults), 40)], "\n"))
	}
}
