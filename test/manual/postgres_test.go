package manual_test

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/manual"
)

var (
	// exampleDatabase is the URL that stands for the reader's own database.
	exampleDatabase = regexp.MustCompile(`postgres://shop:secret@localhost/shop$`)
	// capturedTable matches a source, on one line, that follows a table's changes.
	capturedTable = regexp.MustCompile(`sources:\s+- \{name: \w+, postgres:`)
	// psqlRow matches a row as `psql -At` prints it.
	psqlRow = regexp.MustCompile(`^\w+(\|[^|]+)+$`)
)

// inDatabase runs a command of psql or weir that names the example database, on one of the page's own.
func (r *reader) inDatabase(t *testing.T, words []string) {
	if r.database.URL == "" {
		r.database = testenv.Postgres(t)
	}
	if words[0] == "weir" {
		args := slices.Clone(words[1:])
		for i := range args {
			args[i] = exampleDatabase.ReplaceAllLiteralString(args[i], r.database.URL)
		}
		if args[0] == "run" && capturedTable.MatchString(r.manifest(t, args)) {
			r.leaveRunning(t, args)
		} else {
			r.runWeir(t, args)
		}
		return
	}
	if len(words) != 4 || words[0] != "psql" || words[2] != "-c" && words[2] != "-Atc" {
		t.Fatalf("there is no rule for the command %q", words)
	}
	r.statement = words[3]
	r.printed = r.ask(t)
}

func (r *reader) ask(t *testing.T) *string {
	return new(strings.Join(r.database.Rows(t, r.statement), "\n") + "\n")
}

// leaveRunning starts a job that follows the database until the page ends, as in another terminal.
func (r *reader) leaveRunning(t *testing.T, args []string) {
	r.running = exec.Command(r.weir, args...)
	r.running.Dir, r.running.Stderr = r.dir, os.Stderr
	testenv.Check(t, r.running.Start())
}

// awaitRows repeats the last query until the running job has caught up with what a block shows.
func (r *reader) awaitRows(t *testing.T, b manual.Block) *string {
	deadline := time.Now().Add(time.Minute)
	for {
		printed := r.ask(t)
		if *printed == b.Text || time.Now().After(deadline) {
			return printed
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (r *reader) stopRunning(t *testing.T) {
	if r.running != nil {
		testenv.Check(t, errors.Join(r.running.Process.Signal(os.Interrupt), r.running.Wait()))
	}
}
