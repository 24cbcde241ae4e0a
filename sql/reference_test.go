//go:build reference

package sql

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

func referenceFolder() string { return filepath.Join(os.Getenv("WEIR_SHARED"), "sql") }

func readReference(t *testing.T, path string) string {
	t.Helper()
	return string(testenv.Must(os.ReadFile(filepath.Join(referenceFolder(), path)))(t))
}

func referenceCases(t *testing.T) (names []string) {
	t.Helper()
	for _, entry := range testenv.Must(os.ReadDir(filepath.Join(referenceFolder(), "cases")))(t) {
		names = append(names, strings.TrimSuffix(entry.Name(), ".sql"))
	}
	return names
}

func compileReference(t *testing.T, name string) *Job {
	t.Helper()
	text := readReference(t, "tables.sql") + readReference(t, "cases/"+name+".sql")
	return testenv.Must(Compile(name, text, Options{}))(t).Job
}

func wantReference(t *testing.T, name string, rows []string) {
	t.Helper()
	got := parsed(t, rows)
	want := parsed(t, slices.Collect(strings.Lines(readReference(t, "expected/"+name+".jsonl"))))
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d of %d is\n%s\nwant, of %d,\n%s", i, len(got), got[i], len(want), want[i])
		}
	}
	if len(got) != len(want) {
		t.Errorf("got %d rows, want %d", len(got), len(want))
	}
}

// TestReference compares results with those that Flink gave, which are in the folder sql of WEIR_SHARED.
func TestReference(t *testing.T) {
	t.Chdir(referenceFolder())
	for _, name := range referenceCases(t) {
		for _, parallelism := range []int{1, 5} {
			t.Run(fmt.Sprint(name, "/", parallelism), func(t *testing.T) {
				wantReference(t, name, testenv.Must(run(t, compileReference(t, name), parallelism))(t).rows)
			})
		}
	}
}

// parsed spells the rows in one way, and sorts them.
func parsed(t *testing.T, lines []string) (rows []string) {
	t.Helper()
	for _, line := range lines {
		var fields map[string]any
		if err := json.Unmarshal([]byte(line), &fields); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, string(testenv.Must(json.Marshal(fields))(t)))
	}
	slices.Sort(rows)
	return rows
}
