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

// TestReference compares results with those that Flink gave, which are in the folder sql of WEIR_SHARED.
func TestReference(t *testing.T) {
	t.Chdir(filepath.Join(os.Getenv("WEIR_SHARED"), "sql"))
	read := func(t *testing.T, path string) string { return string(testenv.Must(os.ReadFile(path))(t)) }
	for _, entry := range testenv.Must(os.ReadDir("cases"))(t) {
		name := strings.TrimSuffix(entry.Name(), ".sql")
		for _, parallelism := range []int{1, 5} {
			t.Run(fmt.Sprint(name, "/", parallelism), func(t *testing.T) {
				script := testenv.Must(Compile(name, read(t, "tables.sql")+read(t, "cases/"+entry.Name()), Options{}))(t)
				got := parsed(t, testenv.Must(run(t, script.Job, parallelism))(t).rows)
				want := parsed(t, slices.Collect(strings.Lines(read(t, "expected/"+name+".jsonl"))))
				for i := range min(len(got), len(want)) {
					if got[i] != want[i] {
						t.Fatalf("row %d of %d is\n%s\nwant, of %d,\n%s", i, len(got), got[i], len(want), want[i])
					}
				}
				if len(got) != len(want) {
					t.Errorf("got %d rows, want %d", len(got), len(want))
				}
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
