package capture_test

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

func printing(db testenv.Database, source string) string {
	return manifest(fmt.Sprintf(`
checkpoint: {interval: 100ms}
pipeline:
  sources: [{name: t, postgres: {url: %q, table: t}, %s}]
  sinks: [{name: out, stdout: {}}]`, db.URL, source))
}

// with returns the options of a table in SQL.
func with(db testenv.Database, table string) string {
	host, port, _ := net.SplitHostPort(db.Server.Address)
	return fmt.Sprintf(`WITH ('connector' = 'postgres-cdc', 'hostname' = '%s', 'port' = '%s', 'username' = '%s',
		'password' = '%s', 'database-name' = '%s', 'schema-name' = 'public', 'table-name' = '%s',
		'slot.name' = '%[5]s_%[6]s', 'decoding.plugin.name' = 'pgoutput', 'debezium.slot.drop.on.stop' = 'false');`,
		host, port, testenv.PostgresUser, testenv.PostgresPassword, db.Name, table)
}

func TestAPipelineSeesColumnsThatAreAdded(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Exec(t, `CREATE TABLE t (id int PRIMARY KEY, price numeric(6, 2), tags text[], doc jsonb);
		INSERT INTO t VALUES (1, 1.50, '{a}', '{"b": 2}'), (2, NULL, NULL, NULL)`)
	job := run(t, t.TempDir(), "job.yaml", printing(db, ""))
	job.prints(`{"_op":"+I","id":1,"price":1.50,"tags":["a"],"doc":{"b":2}}`)
	db.Exec(t, "ALTER TABLE t ADD note text; UPDATE t SET note = 'new' WHERE id = 2")
	job.prints(`{"_op":"-U","id":2,"price":null,"tags":null,"doc":null}`,
		`{"_op":"+U","id":2,"price":null,"tags":null,"doc":null,"note":"new"}`)
	if said := job.read("stderr"); strings.Contains(said, "copied again") {
		t.Errorf("a column without a default had the table copied:\n%s", said)
	}
	// The log has no word of this value, since no row is written.
	db.Exec(t, "ALTER TABLE t ADD stars int DEFAULT 3")
	job.prints(`{"_op":"+U","id":1,"price":1.50,"tags":["a"],"doc":{"b":2},"note":null,"stars":3}`)
	job.stop()
}

// The log has a commit before other sessions see it, here for as long as a standby does not answer.
func TestAMirrorGetsAColumnThatIsNotYetVisible(t *testing.T) {
	t.Parallel()
	db := testenv.OwnPostgres(t, "synchronous_commit = local", "synchronous_standby_names = 'absent'").NewDatabase(t)
	db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO t VALUES (1)")
	sink := fmt.Sprintf("postgres: {url: %q, table: u}, primaryKey: [id]", db.URL)
	job := run(t, t.TempDir(), "job.yaml", strings.Replace(printing(db, ""), "stdout: {}", sink, 1))
	mirrors := func(want ...string) {
		job.until(fmt.Sprint("it has ", want), patience, func() bool {
			return slices.Equal(db.Rows(t, "TABLE u ORDER BY id"), want)
		})
	}
	mirrors("1")
	db.Exec(t, "ALTER TABLE u ADD x int")
	writer, committed := db.Connect(t), make(chan error, 1)
	go func() {
		committed <- writer.Run(t.Context(), "SET synchronous_commit = on; ALTER TABLE t ADD x int; INSERT INTO t VALUES (2, 2)")
	}()
	const waiting = " FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
	job.until("the commit waits", patience, func() bool { return len(db.Rows(t, "SELECT"+waiting)) > 0 })
	db.Exec(t, "SELECT pg_sleep(1); SELECT pg_cancel_backend(pid)"+waiting)
	testenv.Check(t, <-committed)
	mirrors("1|NULL", "2|2")
	job.stop()
}

func TestARemovalTakesBackWhatItsOwnRowFound(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Exec(t, `CREATE TABLE customers AS SELECT id, 'c' || id AS country FROM generate_series(1, 8) id;
		CREATE TABLE orders (id int PRIMARY KEY, customer int); INSERT INTO orders SELECT id, id FROM customers`)
	job := run(t, t.TempDir(), "job.sql", fmt.Sprintf(`SET 'execution.checkpointing.interval' = '100 ms';
		CREATE TABLE orders (id INT PRIMARY KEY NOT ENFORCED, customer INT, seen AS PROCTIME()) %s
		CREATE TABLE asked (id INT, country STRING) WITH ('connector' = 'jdbc', 'url' = '%s', 'table-name' = 'customers');
		CREATE VIEW held AS SELECT id, MAX(country) AS country FROM asked GROUP BY id;
		SELECT country AS asked FROM orders JOIN asked FOR SYSTEM_TIME AS OF seen c ON c.id = customer;
		SELECT country AS held FROM orders JOIN held FOR SYSTEM_TIME AS OF seen c ON c.id = customer;
		SELECT customer + RAND_INTEGER(1) AS drawn FROM orders;`, with(db, "orders"), db.URL))
	prints := func(op string, id int) {
		for _, field := range []string{`"asked":"c%d"`, `"held":"c%d"`, `"drawn":%d`} {
			job.prints(fmt.Sprintf(`{"_op":%q,`+field+"}", op, id))
		}
	}
	for id := 1; id <= 8; id++ {
		prints("+I", id)
	}
	for id := 1; id <= 8; id++ {
		db.Exec(t, fmt.Sprint("DELETE FROM orders WHERE id = ", id))
		prints("-D", id)
	}
	job.stop()
}

func TestAScriptGainsAColumnButKeepsItsTypes(t *testing.T) {
	t.Parallel()
	db, dir := testenv.Postgres(t), t.TempDir()
	db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY, price numeric, note text); INSERT INTO t VALUES (1, 1.25, 'old')")
	script := func(columns string) string {
		return "CREATE TABLE t (" + columns + ", name STRING METADATA FROM 'table_name' VIRTUAL) " + with(db, "t") +
			"SELECT * FROM t;"
	}
	job := run(t, dir, "job.sql", script("ID INT, price DECIMAL(5, 2)"))
	job.prints(`{"_op":"+I","ID":1,"price":1.25,"name":"t"}`)
	job.stop()
	job = run(t, dir, "job.sql", script("ID INT, price DECIMAL(5, 2), note STRING NOT NULL"))
	job.prints(`{"_op":"+U","ID":1,"price":1.25,"note":"old","name":"t"}`)
	job.stop()
	job = run(t, dir, "job.sql", script("ID INT, price DECIMAL(5, 1)"))
	testenv.WantError(t, job.end(), "price as DECIMAL(5, 2)", "dropState")
}

func TestAScriptIsToldWhatToDoAboutAValueThatDoesNotFit(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY, price numeric); INSERT INTO t VALUES (1, 123456.5)")
	script := "CREATE TABLE t (id INT, price DECIMAL(5, 2)) " + with(db, "t") + "SELECT * FROM t;"
	testenv.WantError(t, run(t, t.TempDir(), "job.sql", script).end(), "123456.5", "declare the column with a type")
}

func TestTablesShareTheirSlotAndTheirWatermark(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Exec(t, `CREATE TABLE rates (currency text PRIMARY KEY, rate int, since timestamp(3));
		CREATE TABLE orders (id int PRIMARY KEY, currency text, placed timestamp(3));
		INSERT INTO rates VALUES ('EUR', 2, '2024-01-01'); INSERT INTO orders VALUES (1, 'EUR', '2024-01-02')`)
	job := run(t, t.TempDir(), "job.sql", `
		CREATE TABLE rates (currency STRING PRIMARY KEY NOT ENFORCED, rate INT, since TIMESTAMP(3),
			WATERMARK FOR since AS since) `+with(db, "rates")+`
		CREATE TABLE orders (id INT PRIMARY KEY NOT ENFORCED, currency STRING, placed TIMESTAMP(3),
			WATERMARK FOR placed AS placed - INTERVAL '1' HOUR) `+with(db, "orders")+`
		SELECT id, rate FROM orders o JOIN rates FOR SYSTEM_TIME AS OF placed r ON o.currency = r.currency;`)
	job.until("it has copied the tables", patience, func() bool {
		return len(db.Rows(t, "SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'START_R%'")) > 0
	})
	db.Exec(t, "INSERT INTO orders VALUES (2, 'EUR', '2024-01-03')")
	job.prints(`{"_op":"+I","id":1,"rate":2}`)
	db.Exec(t, `UPDATE rates SET rate = 3, since = '2024-01-04';
		INSERT INTO orders VALUES (3, 'EUR', '2024-01-05'), (4, 'EUR', '2024-01-06')`)
	job.prints(`{"_op":"+I","id":2,"rate":2}`, `{"_op":"+I","id":3,"rate":3}`)
	if slots := db.Rows(t, "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"); len(slots) != 1 {
		t.Errorf("the job has the slots %v, want one", slots)
	}
	job.stop()
}

func TestALongTransactionIsNoStuckJob(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (0)")
	text := strings.Replace(printing(db, "rateLimit: 100"), "100ms", "100ms, timeout: 3s, progressDeadline: 6s", 1)
	job := run(t, t.TempDir(), "job.yaml", text)
	job.prints(`{"_op":"+I","id":0}`)
	db.Exec(t, "INSERT INTO t SELECT generate_series(1, 800)")
	job.prints(`{"_op":"+I","id":800}`)
	job.stop()
}

func TestARetainedCheckpointCanBeRestored(t *testing.T) {
	t.Parallel()
	db, dir := testenv.Postgres(t), t.TempDir()
	db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (0)")
	text := strings.Replace(printing(db, ""), "100ms", "100ms, retain: 100", 1)
	job := run(t, dir, "job.yaml", text)
	job.prints(`{"_op":"+I","id":0}`)
	job.stop()
	_, after, _ := strings.Cut(job.read("stderr"), "Stopped at checkpoint ")
	checkpoint := strings.Fields(after)[0]

	db.Exec(t, "INSERT INTO t VALUES (1)")
	job = run(t, dir, "job.yaml", text)
	job.prints(`{"_op":"+I","id":1}`)
	job.until("it has gone on for a while", patience, func() bool { return strings.Contains(job.read("stderr"), "lag") })
	job.stop()
	job = run(t, dir, "job.yaml", text, "--from-checkpoint="+checkpoint)
	job.prints(`{"_op":"+I","id":1}`)
	job.stop()
}

func TestAJobThatDoesNotFitItsTableIsRefused(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY, day date)")
	for source, want := range map[string]string{
		"primaryKey: [day]":                     "no unique index says so",
		"schema: day BOOLEAN":                   "declare it as DATE",
		"schema: night DATE":                    `declares "night"`,
		"envelope: Debezium":                    "has no envelope",
		"eventTime: {field: day, maxAhead: 1h}": "takes every row",
	} {
		err := run(t, t.TempDir(), "job.yaml", printing(db, source)).end()
		testenv.WantError(t, err, want)
		if strings.Contains(err.Error(), testenv.PostgresPassword) {
			t.Errorf("%q shows the password", err)
		}
	}
}
