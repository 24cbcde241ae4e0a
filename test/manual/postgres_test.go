package manual_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

var (
	// exampleDatabase is the URL that stands for the reader's own database.
	exampleDatabase = regexp.MustCompile(`postgres://shop:secret@localhost/shop$`)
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
		r.runWeir(t, args)
		return
	}
	if len(words) != 4 || words[0] != "psql" || words[2] != "-c" && words[2] != "-Atc" {
		t.Fatalf("there is no rule for the command %q", words)
	}
	r.printed = new(strings.Join(r.database.Rows(t, words[3]), "\n") + "\n")
}
