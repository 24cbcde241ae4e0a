package sql

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

// overLines returns the rows of a query over the table t, or else its error.
func overLines(t *testing.T, columns, options, query string, lines ...string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.json")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	text := fmt.Sprintf("CREATE TABLE t (%s) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '%s'%s); %s",
		columns, path, options, query)
	got, err := run(t, testenv.Must(Compile("", text, Options{}))(t).Job, 1)
	if err != nil {
		return []string{err.Error()}
	}
	return got.rows
}

func TestFieldsOfNestedRowsAreReadAndCheckedByThemselves(t *testing.T) {
	const nested, lenient = "a ROW<b INT, c ROW<d TIMESTAMP(3)>>", ", 'json.ignore-parse-errors' = 'true'"
	for _, c := range []struct{ columns, options, line, want string }{
		{nested, "", `{"a":{"c":{"d":"2026-03-01 12:00:00.5"},"b":"7"}}`, `{"b":7,"d":"2026-03-01 12:00:00.5"}`},
		{nested, "", `{"a":{"b":1},"a":{"c":null}}`, `{"b":null,"d":null}`},
		{nested, "", `{"a":{"b":3000000000}}`, `field "a": field "b": a number (3000000000) does not fit the type INT`},
		{nested, "", `{"a":{"c":5}}`, `field "a": field "c": a number (5) does not fit the type ROW`},
		{nested, lenient, `{"a":{"b":1,"c":5}}`, `{"b":1,"d":null}`},
		{nested, ", 'json.fail-on-missing-field' = 'true'", `{"a":{"b":1}}`, `"c" is missing`},
		{nested + " NOT NULL", "", `{}`, "a is missing or null"},
		{"a ROW<b INT NOT NULL, c ROW<d INT>>", "", `{"a":{}}`, "it is null, but its type is INT NOT NULL"},
	} {
		got := overLines(t, c.columns, c.options, "SELECT a.b, a.c.d FROM t", c.line)
		if len(got) != 1 || !strings.Contains(got[0], c.want) {
			t.Errorf("%s as (%s) gives %q, want %s", c.line, c.columns, got, c.want)
		}
	}
}

func TestAComputedColumnReadsNoMoreOfARowThanItNames(t *testing.T) {
	const text = `CREATE TABLE t (a ROW<b INT, c INT>, d AS a.b + 1)
		WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = 'a'); SELECT d FROM t`
	source := testenv.Must(Compile("", text, Options{}))(t).Job.Plan.Nodes[0]
	if got := source.Schema.Names(); !slices.Equal(got, []string{"a.b"}) {
		t.Errorf("the source reads %q", got)
	}
}

func TestARankingIsTheSameOnceItsRowsAreLarge(t *testing.T) {
	const query = `SELECT n, place FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY n DESC) AS place FROM t)
		WHERE place <= 3 AND CHAR_LENGTH(padding) + place > 0`
	want := []string{`{"n":7,"place":3}`, `{"n":8,"place":2}`, `{"n":9,"place":1}`}
	for _, size := range []int{1, 4 << 10, 40 << 10} {
		var lines []string
		for _, n := range []int{1, 2, 7, 3, 9, 4, 8, 7} {
			lines = append(lines, fmt.Sprintf(`{"n":%d,"padding":%q}`, n, strings.Repeat("x", n*size)))
		}
		if got := overLines(t, "n INT, padding STRING", "", query, lines...); !slices.Equal(got, want) {
			t.Errorf("with rows of %d bytes and more, the top is %q, want %q", size, got, want)
		}
	}
}
