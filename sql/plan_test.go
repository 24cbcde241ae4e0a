package sql

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/tabletest"
)

const sales = `
	CREATE TABLE sales (shop STRING, item STRING, n INT)
	WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'json');`

func start(t *testing.T, script string) *tabletest.Harness {
	t.Helper()
	h := tabletest.New(t, testenv.Must(Compile("", sales+script, Options{}))(t).Job.Plan)
	h.Push("sales", `{"shop":"a","item":"x","n":5}`)
	return h
}

func TestEditsKeepState(t *testing.T) {
	h := start(t, `
		CREATE TABLE report (shop STRING, sold INT) WITH ('connector' = 'print');
		CREATE VIEW totals AS SELECT shop, SUM(n) AS sold FROM sales GROUP BY shop;
		INSERT INTO report SELECT * FROM totals`)
	edited := testenv.Must(Compile("", sales+`
		CREATE TABLE items (item STRING, n BIGINT) WITH ('connector' = 'print');
		CREATE TABLE report (shop STRING, times BIGINT, sold INT) WITH ('connector' = 'print');
		CREATE VIEW totals AS SELECT s.shop, count(*) AS times, sum( s.n ) AS renamed
		FROM sales s WHERE n > 0 GROUP BY s.shop;
		INSERT INTO items SELECT item, COUNT(*) FROM sales GROUP BY item;
		INSERT INTO report SELECT * FROM totals`, Options{}))(t)
	h = testenv.Must(tabletest.Restore(t, h.Snapshot(), edited.Job.Plan))(t)
	h.Push("sales", `{"shop":"a","item":"x","n":2}`, `{"shop":"a","item":"x","n":-1}`)
	h.Snapshot()
	if got, want := h.Take("report.sink"), "+U[a, 1, 7]"; !slices.Contains(got, want) {
		t.Errorf("got %q, which lacks %s", got, want)
	}
}

func TestAMeanMayBeAddedWhileRowsWaitForTheirFrame(t *testing.T) {
	const script = `
		CREATE TABLE t (n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
		WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'json');
		SELECT SUM(n) OVER w AS s %s FROM t WINDOW w AS (ORDER BY ts)`
	planWith := func(added string) *plan.Plan {
		return testenv.Must(Compile("", fmt.Sprintf(script, added), Options{}))(t).Job.Plan
	}
	h := tabletest.New(t, planWith(""))
	h.Push("t", `{"n":3,"ts":"2026-01-01 00:00:01"}`)
	h = testenv.Must(tabletest.Restore(t, h.Snapshot(), planWith(", AVG(n) OVER w AS a")))(t)
	h.Push("t", `{"n":10,"ts":"2026-01-01 00:00:02"}`)
	h.Finish()
	if got, want := h.Take("result.sink"), []string{`{"s":3,"a":null}`, `{"s":13,"a":10}`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAKeyMayBeSpelledLikeAnAggregate(t *testing.T) {
	h := start(t, "SELECT sold, COUNT(*) AS shops FROM (SELECT COUNT(*) AS sold FROM sales GROUP BY shop) GROUP BY sold")
	var lines []string
	for range 3 {
		h.Push("sales", `{"shop":"a"}`)
		h.Snapshot()
		lines = append(lines, h.Take("result.sink")...)
	}
	if got, want := netted(t, lines), []string{`{"shops":1,"sold":4}`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAKeyWithAnotherMeaningIsRefused(t *testing.T) {
	script := "CREATE VIEW totals AS SELECT k, SUM(n) FROM (SELECT %s AS k, n FROM sales) GROUP BY k; TABLE totals"
	h := start(t, fmt.Sprintf(script, "shop"))
	edited := testenv.Must(Compile("", sales+fmt.Sprintf(script, "item"), Options{}))(t)
	_, err := tabletest.Restore(t, h.Snapshot(), edited.Job.Plan)
	if err == nil || !strings.Contains(err.Error(), "totals.aggregate") {
		t.Errorf("got %v, want a refusal that names totals.aggregate", err)
	}
}

// chainOfViews has each view read the one before it twice.
func chainOfViews(count int) string {
	script := sales + "CREATE VIEW v0 AS TABLE sales;"
	for i := range count {
		script += fmt.Sprintf(`
			CREATE VIEW v%d AS SELECT a.shop, MAX(UPPER(b.item)) AS item, SUM(a.n + b.n) AS n
			FROM v%d a JOIN v%[2]d b ON a.shop = b.shop WHERE a.n > %[1]d GROUP BY a.shop;`, i+1, i)
	}
	return script + fmt.Sprint("TABLE v", count)
}

func TestAViewIsComputedOnce(t *testing.T) {
	joins := 0
	for _, n := range testenv.Must(Compile("", chainOfViews(50), Options{}))(t).Job.Plan.Nodes {
		if n.Op.Describe().Kind == "inner join" {
			joins++
		}
	}
	if joins != 50 {
		t.Errorf("the plan has %d joins, want 50", joins)
	}
}

func BenchmarkFiftyViews(b *testing.B) {
	script := chainOfViews(50)
	for b.Loop() {
		testenv.Must(Compile("", script, Options{}))(b)
	}
}

func TestWhatDoublesWithEachLevelIsRefused(t *testing.T) {
	for _, script := range []string{
		"SELECT " + strings.Repeat("(", 60) + "TRUE" + strings.Repeat(" BETWEEN FALSE AND TRUE)", 60),
		strings.Repeat("SELECT ROW(a, a) AS a FROM (", 60) + "SELECT 1 AS a" + strings.Repeat(")", 60),
	} {
		if _, err := Compile("", script, Options{}); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%.40s gives %v, want it to name a limit", script, err)
		}
	}
}

func FuzzPlan(f *testing.F) {
	for _, path := range testenv.Must(filepath.Glob("testdata/*.cases"))(f) {
		scripts, _ := casesIn(f, path)
		for _, script := range scripts {
			f.Add(script)
		}
	}
	tables := string(testenv.Must(os.ReadFile("testdata/tables.sql"))(f))
	f.Fuzz(func(t *testing.T, text string) {
		script, err := Compile("job.sql", tables+text, Options{})
		if _, hasPosition := errors.AsType[*syntax.Error](err); err != nil && !hasPosition {
			t.Errorf("the error has no position: %v", err)
		}
		if err == nil && script.Job != nil && script.Job.Plan.Explain() == "" {
			t.Error("the plan is empty")
		}
	})
}

func TestBatchModeSortsByAnyColumns(t *testing.T) {
	t.Chdir("testdata")
	const byPerson = "SELECT person FROM clicks GROUP BY person ORDER BY SUM(n) DESC"
	for query, want := range map[string]string{
		byPerson:              "2 3 1",
		byPerson + " LIMIT 2": "2 3",
		"SELECT person FROM clicks ORDER BY page, n DESC": "2 1 1 1 2 3",
	} {
		session := sessionWithTables(t)
		testenv.Must(execute(session, "SET 'execution.runtime-mode' = 'batch';"+query))(t)
		job, folder := testenv.Must(session.Job())(t), t.TempDir()
		job.Results[0].Sink.Op.(*plan.Sink).Connector = &plan.FileOutput{Path: folder}
		testenv.Check(t, stream.Run(t.Context(), func(j *stream.Job) { table.Define(j, job.Plan) }, stream.Parallelism(3)))
		var got []string
		for _, line := range linesIn(t, folder) {
			got = append(got, string(fieldsOf(t, line)["person"]))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %s, want %s", query, got, want)
		}
	}
}
