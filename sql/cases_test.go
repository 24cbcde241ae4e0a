package sql

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/sql/syntax"
)

var update = flag.Bool("update", false, "write the outcomes into the cases")

const outcomeMark = "\n----\n"

// casesIn returns the cases of a file, which blank lines separate. Each is a script, a line of dashes and its outcome.
func casesIn(t testing.TB, path string) (scripts, outcomes []string) {
	t.Helper()
	for block := range strings.SplitSeq(strings.TrimSpace(string(testenv.Must(os.ReadFile(path))(t))), "\n\n") {
		script, outcome, _ := strings.Cut(block, outcomeMark)
		scripts, outcomes = append(scripts, script), append(outcomes, outcome)
	}
	return scripts, outcomes
}

// TestCases runs each script in testdata/*.cases after testdata/tables.sql, from real files to real files.
func TestCases(t *testing.T) {
	t.Chdir("testdata")
	paths := testenv.Must(filepath.Glob("*.cases"))(t)
	if len(paths) == 0 {
		t.Fatal("no cases were found")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(path, ".cases"), func(t *testing.T) {
			scripts, outcomes := casesIn(t, path)
			var updated []string
			for i, script := range scripts {
				got := outcomeOf(t, script, 1)
				updated = append(updated, script+outcomeMark+got)
				if got != outcomes[i] && !*update {
					t.Errorf("%s\ngives\n%s\nwant\n%s", script, got, outcomes[i])
				}
				if parallel := outcomeOf(t, script, 3); parallel != got {
					t.Errorf("%s\ngives in parallel\n%s\nand otherwise\n%s", script, parallel, got)
				}
			}
			if !*update {
				return
			}
			if err := os.WriteFile(path, []byte(strings.Join(updated, "\n\n")+"\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		})
	}
}

// sessionWithTables has run testdata/tables.sql, which must be in the current folder.
func sessionWithTables(t testing.TB) *Session {
	t.Helper()
	session := NewSession(Options{})
	if _, err := execute(session, string(testenv.Must(os.ReadFile("tables.sql"))(t))); err != nil {
		t.Fatal(err)
	}
	return session
}

// execute returns the lines of the statements' answers.
func execute(session *Session, script string) (lines []string, _ error) {
	statements, err := syntax.Parse("", script)
	if err != nil {
		return nil, err
	}
	for _, statement := range statements {
		answer, err := session.Execute(statement)
		if err != nil {
			return nil, err
		}
		if answer == nil {
			continue
		}
		for _, cells := range answer.Rows {
			lines = append(lines, strings.TrimRight(strings.Join(cells, " | "), " |\n"))
		}
	}
	return lines, nil
}

// outcomeOf returns a script's error, or else its answers, its warnings and the rows of its last query.
func outcomeOf(t *testing.T, script string, parallelism int) string {
	t.Helper()
	session := sessionWithTables(t)
	lines, err := execute(session, script)
	if err != nil {
		return err.Error()
	}
	job, err := session.Job()
	if err != nil {
		return err.Error()
	}
	lines = append(lines, session.Warnings()...)
	if job != nil {
		rows, err := run(t, job, parallelism)
		if err != nil {
			// The task that fails, and the row that it shows, vary.
			_, cause, _ := strings.Cut(err.Error(), "`, ")
			cause, _, _ = strings.Cut(cmp.Or(cause, err.Error()), ";")
			return "fails: " + cause
		}
		lines = append(lines, rows.text(t))
	}
	return strings.ReplaceAll(strings.TrimSpace(strings.Join(lines, "\n")), "\n\n", "\n")
}
