package cli_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

// A databaseDesk runs jobs whose variable db names a database of their own.
type databaseDesk struct {
	*desk
	db testenv.Database
}

func newDatabaseDesk(t *testing.T, statements string) databaseDesk {
	d := databaseDesk{newDesk(t), testenv.Postgres(t)}
	d.db.Exec(t, statements)
	return d
}

func (d databaseDesk) run(file string, flags ...string) []string {
	return append([]string{"run", file, "--var=db=" + d.db.URL}, flags...)
}

func (d databaseDesk) wantRows(query string, want ...string) {
	d.t.Helper()
	d.wantLines(query, d.db.Rows(d.t, query), want...)
}

func (d databaseDesk) wantRefusal(args []string, texts ...string) {
	d.t.Helper()
	r := d.start(args...)
	if r.wait() == nil {
		d.t.Fatalf("weir %q succeeded", args)
	}
	testenv.WantError(d.t, fmt.Errorf("%s", r.stderr()), texts...)
	if strings.Contains(r.stderr(), testenv.PostgresPassword) {
		d.t.Errorf("the password shows in %s", r.stderr())
	}
}

func pipelineOf(body string) string {
	return "apiVersion: weirstream.io/v1alpha1\nkind: StreamJob\nmetadata: {name: job}\nspec:\n" +
		"  variables: [{name: db}]\n  pipeline:" + strings.ReplaceAll(body, "\n", "\n    ")
}

func jdbc(name, columns string, options ...string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH ('connector' = 'jdbc', 'url' = '${db}', 'table-name' = '%[1]s'%[3]s);\n",
		name, columns, strings.Join(append([]string{""}, options...), ", "))
}

func TestAPipelineAppendsWhateverFieldsItsRecordsHave(t *testing.T) {
	d := newDatabaseDesk(t, `CREATE TABLE events (n int GENERATED ALWAYS AS IDENTITY, id bigint, kind text DEFAULT 'plain',
		at timestamp, price numeric, tags text[], doc jsonb, blob bytea)`)
	d.write("job.yaml", pipelineOf(`
sources: [{name: in, file: {path: events.jsonl}}]
sinks: [{name: out, postgres: {url: "${db}", table: events}}]`))
	d.write("events.jsonl", `{"id": 1.0, "at": "2026-03-01T12:00:00+02:00", "price": 12345678901234567890.123, "doc": "text"}
{"ID": "2", "kind": null, "at": 1700000000000, "tags": ["a\"b", null], "doc": {"a": [1]}, "blob": "AP8="}
{"id": 3, "kind": "tab\there"}`)
	d.succeed(d.run("job.yaml")...)
	d.wantRows("SELECT id, kind, at, price, tags, doc, blob FROM events",
		`1|plain|2026-03-01 10:00:00|12345678901234567890.123|NULL|"text"|NULL`,
		`2|NULL|2023-11-14 22:13:20|NULL|{"a\"b",NULL}|{"a": [1]}|\x00ff`,
		"3|tab\there|NULL|NULL|NULL|NULL|NULL")

	for record, want := range map[string][]string{
		`{"id": 1, "colour": "red"}`: {"events.jsonl line 1", `has no column "colour"`},
		`{"id": 1.5}`:                {`id="1.5"`, `column "id"`, "bigint"},
		`{"at": "03/04/2026"}`:       {"events.jsonl line 1", `column "at"`, "03/04/2026"},
		`{"kind": "\u0000"}`:         {`kind="\x00"`},
		`{"id": 1, "Id": 2}`:         {`two fields go to the column "id"`},
	} {
		d.write("events.jsonl", record)
		d.wantRefusal(d.run("job.yaml"), want...)
	}
	d.wantRows("SELECT count(*) FROM events", "3")
}

func TestAPipelineLooksUpAndUpsertsAChangingTable(t *testing.T) {
	d := newDatabaseDesk(t, `CREATE TABLE customers (id int PRIMARY KEY, country text);
		INSERT INTO customers VALUES (1, 'DE'), (2, 'FR'); CREATE TABLE revenue (country text PRIMARY KEY, total numeric)`)
	d.write("job.yaml", pipelineOf(`
sources: [{name: orders, file: {path: orders/, watch: 50ms}, primaryKey: [id]}]
steps:
  - name: known
    lookup: {with: buyer, key: [customer], withKey: [id], type: Inner, postgres: {url: "${db}", table: customers}}
  - {name: revenue, aggregate: {key: [buyer.country], fields: {total: sum(total)}}}
sinks: [{name: out, postgres: {url: "${db}", table: revenue}, primaryKey: [country]}]`))
	runUntil := func(flag string, want ...string) {
		r := d.start(d.run("job.yaml", "--storage=state", "--checkpoint-interval=50ms", flag)...)
		d.await(r, "the totals were written", func() bool {
			return slices.Equal(d.db.Rows(t, "TABLE revenue ORDER BY 1"), want)
		})
		testenv.Check(t, r.Process.Signal(os.Interrupt))
		testenv.Check(t, r.wait())
	}
	d.write("orders/1.jsonl", `{"id": 1, "customer": 1, "total": 5}
{"id": 2, "customer": 2, "total": 7}
{"id": 3, "customer": "nobody", "total": 9}`)
	runUntil("--parallelism=1", "DE|5", "FR|7")

	// The old order leaves the country that it was counted for, although its customer has moved.
	d.db.Exec(t, "UPDATE customers SET country = 'IT' WHERE id = 2")
	d.write("orders/2.jsonl", `{"id": 2, "customer": 2, "total": 8}`)
	runUntil("--parallelism=3", "DE|5", "IT|8")

	d.wantRefusal(d.run("job.yaml", "--storage=state", "--fresh"), "is ahead", "--accept-destinations")
	d.write("orders/3.jsonl", `{"id": 4, "customer": 1, "total": 1}`)
	runUntil("--parallelism=1", "DE|6", "IT|8")
	d.db.Exec(t, "TRUNCATE revenue")
	runUntil("--fresh", "DE|6", "IT|8")
}

func TestEveryTypeSurvivesACopyInSQL(t *testing.T) {
	const columns = "id INT, ok BOOLEAN, small SMALLINT, price DECIMAL(30, 10), ratio FLOAT, size DOUBLE, name STRING, " +
		"blob BYTES, born DATE, opens TIME(3), wall TIMESTAMP(6), seen TIMESTAMP_LTZ(6), tags ARRAY<STRING>, " +
		"grid ARRAY<ARRAY<INT>>, doc STRING, token STRING"
	d := newDatabaseDesk(t, `CREATE TABLE original (id int PRIMARY KEY, ok bool, small int2, price numeric(30, 10),
		ratio float4, size float8, name text, blob bytea, born date, opens time, wall timestamp, seen timestamptz,
		tags text[], grid int[][], doc jsonb, token uuid); CREATE TABLE twin (LIKE original INCLUDING ALL);
		INSERT INTO original VALUES (1, true, -7, 12345678901234567890.0123456789, 0.1, 1e-300, E'\\N\t''', '\x005c', '0001-01-01',
			'23:59:59.125', '9999-12-31 23:59:59.999999', '1800-01-01 00:00+05', '{"", NULL, "NULL", "\\"}', '{{1,2},{3,NULL}}',
			'{"a": "b"}', gen_random_uuid());
		INSERT INTO original (id, ratio, size, name, blob, tags) VALUES (2, 'NaN', '-Infinity', '', '', '{}');
		INSERT INTO original (id) VALUES (3)`)
	for _, key := range []string{"", ", PRIMARY KEY (id) NOT ENFORCED"} {
		d.write("job.sql", jdbc("original", columns)+jdbc("twin", columns+key)+"INSERT INTO twin SELECT * FROM original;")
		d.succeed(d.run("job.sql")...)
		d.wantRows("TABLE twin", d.db.Rows(t, "TABLE original ORDER BY id")...)
		d.db.Exec(t, "UPDATE twin SET name = 'stale'")
	}
	d.write("job.sql", jdbc("original", "id INT, name INT")+"SELECT name FROM original;")
	d.wantRefusal(d.run("job.sql"), `"name" is text in PostgreSQL`, "declare it as STRING")
	d.write("job.sql", jdbc("twin", "id INT, born BOOLEAN")+"INSERT INTO twin VALUES (9, true);")
	d.wantRefusal(d.run("job.sql"), `"born" is date in PostgreSQL`)
}

func TestLookupJoinsEqualPostgreSQLsJoins(t *testing.T) {
	d := newDatabaseDesk(t, `CREATE TABLE orders AS SELECT i AS id, nullif(i % 9, 8)::bigint AS shop, i % 5 AS size
		FROM generate_series(1, 3000) i; UPDATE orders SET shop = 1e12 WHERE id % 1000 = 0;
		CREATE TABLE rates AS SELECT i AS id, i % 6 AS shop, i % 4 AS least, 'k' || i % 2 AS kind FROM generate_series(1, 9) i`)
	tables := jdbc("orders", "id INT, shop BIGINT, size INT, now AS PROCTIME()") +
		jdbc("rates", "id INT, shop INT, least INT, kind STRING, twice AS COALESCE(id, 0) * 2",
			"'lookup.cache' = 'PARTIAL'", "'lookup.partial-cache.max-rows' = '4'")
	for _, join := range []string{
		"JOIN rates # r ON r.shop = o.shop",
		"LEFT JOIN rates # r ON o.shop = r.shop AND r.least <= o.size AND r.kind = 'k1'",
		"LEFT JOIN rates # r ON r.id = o.size + 1 AND r.shop = o.shop WHERE r.id IS NULL OR o.id < 100",
	} {
		query := "SELECT o.id, r.twice FROM orders o " + strings.Replace(join, "#", "FOR SYSTEM_TIME AS OF o.now", 1)
		d.write("job.sql", tables+query+";")
		want := d.db.Rows(t, `SELECT format('{"id":%s,"twice":%s}', o.id, coalesce((r.id * 2)::text, 'null')) FROM orders o `+
			strings.Replace(join, "#", "", 1)+" ORDER BY 1")
		d.wantLines(query, d.print("", d.run("job.sql", "--parallelism=2")...), want...)
	}
}

func TestAMistakeNearAPasswordDoesNotShowIt(t *testing.T) {
	d := databaseDesk{desk: newDesk(t)}
	url := "postgres://ann:" + testenv.PostgresPassword + "@127.0.0.1:1/shop"
	for _, options := range []string{
		"'url' = '" + url + "', 'table-name' = 'a.b.c'", "'url' '" + url + "'", "'password' '" + testenv.PostgresPassword + "'",
	} {
		d.write("job.sql", "CREATE TABLE t (id INT) WITH ('connector' = 'jdbc', "+options+"); SELECT * FROM t;")
		d.wantRefusal([]string{"validate", "job.sql"}, "****")
	}
	d.write("job.yaml", pipelineOf("\nsources: [{name: in, generator: {}}]\nsinks: [{name: out, postgres: '"+url+"'}]"))
	d.wantRefusal([]string{"validate", "job.yaml"}, "must be a mapping")
}

func TestThePostgreSQLSampleRuns(t *testing.T) {
	d := newDatabaseDesk(t, `CREATE TABLE customers AS SELECT id, 'DE' AS country FROM generate_series(1, 3) id;
		CREATE TABLE revenue (country text PRIMARY KEY, total numeric)`)
	d.write("job.sql", string(testenv.Must(os.ReadFile("../../config/samples/postgres.sql"))(t)))
	r := d.start(d.run("job.sql", "--checkpoint-interval=50ms")...)
	d.await(r, "there was a total", func() bool { return len(d.db.Rows(t, "SELECT 1 FROM revenue WHERE total > 0")) == 1 })
	testenv.Check(t, r.Process.Signal(os.Interrupt))
	testenv.Check(t, r.wait())
}
