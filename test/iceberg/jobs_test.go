//go:build iceberg

package iceberg

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/connectors/iceberg"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

const useLake = `
CREATE CATALOG lake WITH ('type' = 'iceberg', 'catalog-type' = 'rest', 'uri' = '<url>');
`

type place struct {
	City string `json:"city"`
}

type everything struct {
	Flag    bool              `iceberg:"flag"`
	Small   int32             `iceberg:"small"`
	Big     int64             `iceberg:"big"`
	Single  float32           `iceberg:"single"`
	Double  float64           `iceberg:"double"`
	Price   string            `iceberg:"price,decimal(9,2)"`
	Wide    json.Number       `iceberg:"wide,decimal(38,10)"`
	Day     time.Time         `iceberg:"day,date"`
	Clock   time.Time         `iceberg:"clock,time"`
	Local   time.Time         `iceberg:"local,timestamp"`
	At      time.Time         `iceberg:"at"`
	Text    *string           `iceberg:"the text"`
	ID      uuid.UUID         `iceberg:"id"`
	Code    [2]byte           `iceberg:"code,fixed[2]"`
	Blob    []byte            `iceberg:"blob"`
	Place   *place            `iceberg:"place"`
	Tags    []*string         `iceberg:"tags"`
	Scores  map[int32][]place `iceberg:"scores"`
	Ignored string            `json:"-"`
}

func write[T any](l *lake, config iceberg.SinkConfig, records ...T) error {
	config.Catalog.URL, config.Table = l.url, l.table()
	return stream.Run(l.Context(), func(job *stream.Job) {
		source := generator.Source(func(i int64) T { return records[i] }, generator.Count(int64(len(records))))
		stream.Write(stream.Read(job, "in", source), "out", iceberg.Sink[T](config))
	})
}

func TestEveryTypeAndTransformReadsBack(t *testing.T) {
	before1970 := time.Date(1969, 12, 31, 23, 59, 58, 123456789, time.FixedZone("", 3600))
	late := time.Date(9999, 12, 31, 1, 2, 3, 0, time.UTC)
	records := []everything{
		{true, -7, math.MinInt64, 0.1, math.NaN(), "-1.285", "-1234567890123456789012345678.0123456789", before1970, before1970,
			before1970, before1970, new("größer/als ../16 Zeichen 😀"), uuid.MustParse("f79c3e09-677c-4bbd-a479-3f349cb785e7"),
			[2]byte{0xff, 0}, []byte{0xff, 1, 2}, &place{"Oslo"}, []*string{new("a"), nil}, map[int32][]place{1: {{"Rome"}}}, ""},
		{Small: math.MaxInt32, Big: 34, Double: 2.5, Price: "1.28", Wide: "0", Day: late, Clock: late, Local: late, At: late},
	}
	want := []string{
		`{"at":"1969-12-31T22:59:58.123456Z","big":-9223372036854775808,"blob":"ff0102","clock":"23:59:58.123456","code":"ff00",` +
			`"day":"1969-12-31","double":"NaN","flag":true,"id":"f79c3e09-677c-4bbd-a479-3f349cb785e7",` +
			`"local":"1969-12-31T23:59:58.123456","place":{"city":"Oslo"},"price":"-1.29","scores":{"1":[{"city":"Rome"}]},` +
			`"single":0.1,"small":-7,"tags":["a",null],"the text":"größer/als ../16 Zeichen \uD83D\uDE00",` +
			`"wide":"-1234567890123456789012345678.0123456789"}`,
		`{"at":"9999-12-31T01:02:03Z","big":34,"blob":null,"clock":"01:02:03","code":"0000","day":"9999-12-31","double":2.5,` +
			`"flag":false,"id":"00000000-0000-0000-0000-000000000000","local":"9999-12-31T01:02:03","place":null,"price":"1.28",` +
			`"scores":null,"single":0.0,"small":2147483647,"tags":null,"the text":null,"wide":"0.0000000000"}`,
	}
	// Apache Iceberg 1.10 reads no manifest whose partition has a fixed, so none here is by code itself.
	for _, partitions := range []string{
		"flag, small, big, single, double, price, wide, day, clock, local, at, the text, blob",
		"bucket(7, small), bucket(7, big), bucket(1000, price), bucket(1000, wide), bucket(1000, day), bucket(1000, clock), " +
			"bucket(1000, at), bucket(the text, 1000), bucket(1000, id), bucket(1000, code), bucket(1000, blob)",
		"truncate(10, small), truncate(50, price), truncate(3, the text), truncate(2, blob), year(day), months(local), hour(at)",
		"day(at), month(day), year(local), id, truncate(2, place.city)",
	} {
		t.Run(partitions[:7], func(t *testing.T) {
			l := newLake(t)
			config := iceberg.SinkConfig{Create: true, PartitionBy: []string{partitions}}
			config.Properties = map[string]string{"commit.manifest.min-count-to-merge": "2"}
			// The third commit merges the manifests of the first two.
			for _, record := range append(records, records[1]) {
				l.check(write(l, config, record))
			}
			l.wantRows(want[0], want[1], want[1])
			l.audit()
		})
	}
}

func TestAGoJobUpsertsFromAnyTask(t *testing.T) {
	type change struct {
		ID int64  `json:"id"`
		V  string `json:"v"`
	}
	l := newLake(t)
	config := iceberg.SinkConfig{Catalog: iceberg.Catalog{URL: l.url}, Table: l.table(), Create: true}
	l.check(stream.Run(t.Context(), func(job *stream.Job) {
		changes := generator.Source(func(i int64) change { return change{i % 3, "same"} }, generator.Count(300), generator.Splits(4))
		iceberg.Upsert(stream.Read(job, "in", changes), "out", config, []string{"id"}, func(c change) bool { return c.ID == 1 })
	}, stream.Parallelism(3)))
	l.wantRows(row(0, "same"), row(2, "same"))
}

func TestTwoSpellingsOfADeclaredKeyAreOneRow(t *testing.T) {
	d := newLake(t).desk()
	var lines strings.Builder
	for hours := range 10 {
		fmt.Fprintf(&lines, `{"at":"2026-01-01T0%d:00:00+0%[1]d:00","n":%[1]d}`+"\n", hours)
	}
	d.write("in.jsonl", lines.String())
	d.check(d.runText("job.yaml", `
  pipeline:
    sources: [{name: in, file: {path: in.jsonl}}]
    sinks:
      - name: out
        primaryKey: [at]
        iceberg: {catalog: {url: "<url>"}, table: <namespace>.t, create: true, schema: "at TIMESTAMP_LTZ(3), n INT"}
`, "--parallelism", "3"))
	if rows := d.do("rows", ""); len(rows) != 1 || !strings.Contains(rows[0], `"n":9`) {
		t.Errorf("got %q, want only the last row", rows)
	}
}

func TestSQLCreatesATableAndThenWritesItUndeclared(t *testing.T) {
	d := newLake(t).desk()
	d.check(d.runText("create.sql", useLake+`
		CREATE DATABASE IF NOT EXISTS lake.<namespace>;
		CREATE TABLE lake.<namespace>.t (
		  id BIGINT, at TIMESTAMP(3), n BIGINT, parts ROW<prices ARRAY<DECIMAL(5, 2)>, names MAP<INT, STRING>>,
		  PRIMARY KEY (id, at) NOT ENFORCED
		) PARTITIONED BY (days(at), bucket(4, id)) WITH ('write.upsert.enabled' = 'true');
		INSERT INTO lake.<namespace>.t
		SELECT id, TIMESTAMP '2026-01-02 03:04:05', COUNT(*), ROW(ARRAY[1.5], MAP[7, 'x']) FROM (VALUES (1), (2), (1)) AS v(id)
		GROUP BY id`))
	d.write("update.sql", useLake+`USE CATALOG lake; USE <namespace>;
		INSERT INTO t SELECT id, TIMESTAMP '2026-01-02 03:04:05', SUM(n) FROM (VALUES (2, 4), (2, 5)) AS v(id, n) GROUP BY id`)
	d.check(d.run("run", "update.sql"))
	d.wantRows(`{"at":"2026-01-02T03:04:05","id":1,"n":2,"parts":{"names":{"7":"x"},"prices":["1.50"]}}`,
		`{"at":"2026-01-02T03:04:05","id":2,"n":9,"parts":null}`)
	d.audit()
}

func TestAMisfitIsNamedBeforeAnythingIsWritten(t *testing.T) {
	d := newLake(t).desk()
	d.create(`"partition-spec":{"spec-id":0,"fields":[{"source-id":3,"field-id":1000,"name":"d","transform":"day"}]},`,
		"id long required", "total int", "at timestamp")
	const declared = `CREATE TABLE t (%s) WITH ('connector' = 'iceberg', 'catalog-name' = 'lake', 'catalog-type' = 'rest',
		'uri' = '<url>', 'catalog-database' = '<namespace>'); INSERT INTO t VALUES (1, 2)`
	for script, want := range map[string]string{
		fmt.Sprintf(declared, "id BIGINT, totl INT"):                           `no column "totl" (did you mean "total"?)`,
		fmt.Sprintf(declared, "id BIGINT, total BIGINT"):                       `"total" is of type int, but the job writes long`,
		fmt.Sprintf(declared, "total INT, more INT"):                           `"id" is required, but the job does not write it`,
		fmt.Sprintf(declared, "id BIGINT PRIMARY KEY NOT ENFORCED, total INT"): `by day(at), but the primary key (id) lacks`,
		useLake + "INSERT INTO lake.<namespace>.nothing VALUES (1)":            "no such table",
		useLake + "INSERT INTO lake.<namespace>.t VALUES (1, 'a')":             `"total" is of type INT`,
		useLake + "SELECT * FROM lake.<namespace>.t":                           "cannot read",
	} {
		testenv.WantError(t, d.runText("job.sql", script), want)
	}
	for line, want := range map[string]string{
		`{"id":1,"totl":2}`:           `line 1: the table has no column "totl"`,
		`{"total":2}`:                 `line 1: the column "id": it is required`,
		`{"id":1,"total":3000000000}`: `line 1: the column "total": a number (3000000000) does not fit`,
	} {
		d.write("in.jsonl", line)
		testenv.WantError(t, d.runText("job.yaml", `
  pipeline:
    sources: [{name: in, file: {path: in.jsonl}}]
    sinks: [{name: out, iceberg: {catalog: {url: "<url>"}, table: <namespace>.t}}]`), want)
	}
	if files := d.files("data/*"); len(files) > 0 {
		t.Errorf("the table has the files %q", files)
	}
	d.wantSnapshots(0)
}

func TestGoingBackToAnOlderCheckpointIsRefusedUnlessAccepted(t *testing.T) {
	d := newLake(t).desk()
	d.write("in.jsonl", `{"id":1,"v":"a"}`)
	d.check(d.runText("job.yaml", `
  pipeline:
    sources: [{name: in, file: {path: in.jsonl}}]
    sinks: [{name: out, iceberg: {catalog: {url: "<url>"}, table: <namespace>.t, create: true, schema: "id INT, v STRING"}}]`,
		"--storage", "state"))
	d.check(d.run("run", "job.yaml", "--storage", "state"))
	testenv.WantError(t, d.run("run", "job.yaml", "--storage", "state", "--fresh"), "is ahead", "--accept-destinations")
	d.wantRows(row(1, "a"))
	d.check(d.run("run", "job.yaml", "--storage", "state", "--fresh", "--accept-destinations"))
	d.wantRows(row(1, "a"), row(1, "a"))
}

func TestATableOnS3IsWrittenWithTheCatalogsCredentials(t *testing.T) {
	bucket := testenv.MinIO(t)
	vended := map[string]string{
		"s3.endpoint": bucket.Config.Endpoint, "client.region": "us-east-1", "s3.path-style-access": "true",
		"s3.access-key-id": bucket.Config.AccessKeyID, "s3.secret-access-key": bucket.Config.SecretAccessKey,
	}
	properties := []string{"warehouse=" + bucket.URL}
	for key, value := range vended {
		properties = append(properties, key+"="+value)
	}
	catalog, stop, err := startCatalog(t.TempDir(), properties...)
	testenv.Check(t, err)
	defer stop()
	d := lakeAt(t, catalog).desk()
	// Apache's test catalog gives out tokens, but neither asks for them nor vends credentials.
	d.meddler.Store(new(meddler(func(w http.ResponseWriter, r *http.Request, catalog http.Handler) {
		isLogin := strings.HasSuffix(r.URL.Path, "/oauth/tokens")
		if !isLogin && r.Header.Get("Authorization") != "Bearer client-credentials-token:sub=weir" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		answer, body := httptest.NewRecorder(), map[string]json.RawMessage{}
		catalog.ServeHTTP(answer, r)
		if json.Unmarshal(answer.Body.Bytes(), &body) == nil && body["metadata"] != nil {
			body["config"], _ = json.Marshal(vended) // They are all text.
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(answer.Code)
		_ = json.NewEncoder(w).Encode(body) // The job reports what goes wrong.
	})))
	d.write("in.jsonl", `{"id":1,"v":"a b/ü+"}`)
	d.write("job.yaml", `
  pipeline:
    sources: [{name: in, file: {path: in.jsonl}}]
    sinks:
      - name: out
        iceberg: {catalog: {url: "<url>", secretRef: {name: login}}, table: <namespace>.t,
          create: true, schema: "id INT, v STRING", partitionBy: [v]}`)
	d.write("secrets/login/token", "wrong")
	testenv.WantError(t, d.run("run", "job.yaml", "--secrets", "secrets"), "401", "credentials")
	d.write("others/login/clientID", "weir")
	d.write("others/login/clientSecret", "secret")
	d.check(d.run("run", "job.yaml", "--secrets", "others"))
	d.wantRows(row(1, "a b/ü+"))
}

func TestTheSampleRuns(t *testing.T) {
	d := newLake(t).desk()
	sample := testenv.Must(os.ReadFile("../../config/samples/lake.sql"))(t)
	script := strings.ReplaceAll(string(sample), "shop.revenue", d.table())
	d.check(d.runText("lake.sql", script, "--var", "catalog="+d.url))
	if shops, days := 3, 50; len(d.do("rows", "")) != shops*days {
		t.Errorf("the table has %d rows, want %d", len(d.do("rows", "")), shops*days)
	}
}
