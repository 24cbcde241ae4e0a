package cli_test

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

func TestAScriptWritesAndReadsABucket(t *testing.T) {
	d, bucket := newDesk(t), testenv.MinIO(t)
	d.env = append(d.env, bucket.Env()...)
	table := `CREATE TABLE sales (n INT, shop STRING) PARTITIONED BY (shop)
		WITH ('connector' = 'filesystem', 'path' = '` + bucket.URL + `/sales', 'format' = 'json');`
	d.write("fill.sql", table+"INSERT INTO sales VALUES (1, 'a'), (2, 'b'), (3, 'b')")
	d.succeed("run", "fill.sql", "--storage="+bucket.URL+"/state")
	d.write("read.sql", table+"SELECT * FROM sales WHERE n > 1")
	d.wantLines("the table", d.print("", "run", "read.sql"), `{"n":2,"shop":"b"}`, `{"n":3,"shop":"b"}`)
}

func TestViewsNameTheDashboardsStepsAndTheState(t *testing.T) {
	d := newDesk(t)
	d.write("clicks/1.json", `{"page":"p","n":3,"ts":"2024-01-01 00:00:00"}
		{"page":"p","n":4,"ts":"2024-01-01 00:00:01"}
		{"page":"q","n":0,"ts":"2024-01-01 00:00:02"}`+"\n")
	d.write("job.sql", `
		CREATE TABLE clicks (page STRING, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
		WITH ('connector' = 'filesystem', 'path' = 'clicks', 'format' = 'json', 'source.monitor-interval' = '1 s');
		CREATE TABLE sums (n INT) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'json');
		CREATE VIEW moving AS SELECT SUM(n) OVER (PARTITION BY page ORDER BY ts) FROM clicks;
		CREATE VIEW runs AS SELECT total FROM clicks MATCH_RECOGNIZE (
			PARTITION BY page ORDER BY ts MEASURES SUM(A.n) AS total PATTERN (A+ B) DEFINE A AS n > 0, B AS n = 0);
		INSERT INTO sums TABLE moving;
		TABLE runs`)
	r := d.start("run", "job.sql", "--storage=state", "--checkpoint-interval=50ms", "--ui")
	d.await(r, "the rows were written", func() bool { return len(d.rows("out")) == 2 })
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(r.stderr())
	d.await(r, "the dashboard named the views", func() bool {
		request := testenv.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, address+"/api/jobs/default/job", nil))(t)
		response, err := http.DefaultClient.Do(request)
		testenv.Check(t, err)
		defer response.Body.Close()
		page := string(testenv.Must(io.ReadAll(response.Body))(t))
		return strings.Contains(page, `"moving.over"`) && strings.Contains(page, `"runs.match"`)
	})
	testenv.Check(t, r.Process.Signal(os.Interrupt))
	testenv.Check(t, r.wait())
	state := strings.Join(d.print("", "state", "get", "state/default/job", "p"), "\n")
	for _, want := range []string{`{"sum(n)":7}`, `"from":"2024-01-01T00:00:00Z"`, `{"count":2,"value":7,`} {
		if !strings.Contains(state, want) {
			t.Errorf("the state lacks %s:\n%s", want, state)
		}
	}
}
