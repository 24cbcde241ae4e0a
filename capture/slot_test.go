package capture_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

const twoTables = `CREATE TABLE a (id bigint PRIMARY KEY, note text); CREATE TABLE b (LIKE a INCLUDING ALL);
	INSERT INTO a SELECT i, 'a' FROM generate_series(1, 100) i; INSERT INTO b VALUES (1, 'b')`

func running(t *testing.T, db testenv.Database, adjust func(*mirror)) *mirror {
	t.Helper()
	db.Exec(t, twoTables)
	m := newMirror(t, db, "a")
	adjust(m)
	m.start()
	m.catchUp("")
	return m
}

func asItIs(*mirror) {}

// savepoint stops the job, and returns another that starts from a copy of its folder, with what it has shown.
func (m *mirror) savepoint() (heir *mirror) {
	testenv.Check(m.t, m.stop())
	url := m.t.TempDir()
	testenv.Check(m.t, os.CopyFS(url, os.DirFS(filepath.Join(m.storage, "default", "job"))))
	heir = newMirror(m.t, m.db, m.tables...)
	heir.config, heir.rows, heir.options = m.config, maps.Clone(m.rows), []stream.RunOption{stream.FromSavepoint(url)}
	return heir
}

func TestTheSlotMovesWhileTheTablesAreIdle(t *testing.T) {
	t.Parallel()
	m := running(t, testenv.Postgres(t), asItIs)
	m.db.Exec(t, "UPDATE b SET note = 'unread'")
	m.slotPasses()
}

func TestARestoreBehindTheSlot(t *testing.T) {
	t.Parallel()
	m := running(t, testenv.Postgres(t), func(m *mirror) { m.config.Slot = "behind" })
	heir := m.savepoint()
	m.start()
	m.catchUp("DELETE FROM a WHERE id = 1; UPDATE a SET note = 'b' WHERE id = 2; INSERT INTO a VALUES (0, 'c')")
	m.slotPasses()
	testenv.Check(t, m.stop())

	heir.start()
	testenv.WantError(t, heir.failure(), "behind the slot behind", "Resnapshot")
	heir.config.Resnapshot = true
	heir.start()
	heir.catchUp("")
	if changes, _ := heir.counts(); changes != 4 {
		t.Errorf("a delete, an update and an insert took %d lines", changes)
	}
}

func TestAJobMovesWithItsSlot(t *testing.T) {
	t.Parallel()
	m := running(t, testenv.Postgres(t), asItIs)
	heir := m.savepoint()
	heir.config.Slot = m.db.Rows(t, "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()")[0]
	heir.start()
	heir.catchUp("DELETE FROM a WHERE id = 1")
}

func TestAForkNeedsItsOwnSlot(t *testing.T) {
	t.Parallel()
	m := running(t, testenv.Postgres(t), asItIs)
	fork := m.savepoint()
	fork.start()
	testenv.WantError(t, fork.failure(), "was read through the slot weir_job_", "but this job has the slot weir_job_")

	m.start()
	m.catchUp("DELETE FROM a WHERE id = 1")
	fork.config.Resnapshot = true
	fork.config.Slot = m.db.Rows(t, "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()")[0]
	fork.start()
	testenv.WantError(t, fork.failure(), "in use by another job", "a slot of its own")

	fork.config.Slot = ""
	fork.start()
	fork.catchUp("DELETE FROM a WHERE id = 2")
	m.catchUp("")
}

func TestADroppedSlotIsNotMadeAgainInSilence(t *testing.T) {
	t.Parallel()
	m := running(t, testenv.Postgres(t), func(m *mirror) { m.config.Slot = "dropped" })
	testenv.Check(t, m.stop())
	m.awaitNoSlot("AND active")
	m.db.Exec(t, "SELECT pg_drop_replication_slot('dropped')")
	m.start()
	testenv.WantError(t, m.failure(), "the slot dropped no longer exists")
	m.config.Resnapshot = true
	m.start()
	m.catchUp("DELETE FROM a WHERE id > 50")
}

func (m *mirror) awaitNoSlot(condition string) {
	m.until("the slot is free", func() bool {
		return len(m.db.Rows(m.t, "SELECT FROM pg_replication_slots WHERE database = current_database() "+condition)) == 0
	})
}

func TestAJobWithoutStorageLeavesNothing(t *testing.T) {
	t.Parallel()
	m := running(t, testenv.Postgres(t), func(m *mirror) { m.storage = "" })
	m.catchUp("DELETE FROM a WHERE id = 1")
	heir := running(t, testenv.Postgres(t), asItIs).savepoint()
	heir.storage = ""
	heir.start()
	heir.catchUp("DELETE FROM a WHERE id = 1")
	testenv.Check(t, heir.stop())
	if slots := heir.db.Rows(t, "SELECT FROM pg_replication_slots WHERE database = current_database() AND NOT temporary"); len(slots) != 1 {
		t.Errorf("there are %d slots, want only that of the job with storage", len(slots))
	}
	testenv.Check(t, m.stop())
	m.awaitNoSlot("")
	if left := m.db.Rows(t, "SELECT pubname FROM pg_publication"); len(left) > 0 {
		t.Errorf("the publications %v are left", left)
	}
}

func TestATableThatIsAddedLaterIsCopiedAlone(t *testing.T) {
	t.Parallel()
	m := running(t, testenv.Postgres(t), asItIs)
	testenv.Check(t, m.stop())
	m.db.Exec(t, "UPDATE b SET note = 'before'; DELETE FROM a WHERE id = 1")
	// This change is not published, and no statement sees it until it is committed.
	open := m.db.Connect(t)
	testenv.Check(t, open.Run(t.Context(), "BEGIN; INSERT INTO b VALUES (2, 'open')"))
	m.tables = []string{"b", "a"}
	m.start()
	m.awaitCheckpoints(10)
	testenv.Check(t, open.Run(t.Context(), "COMMIT"))
	m.catchUp("")
	if changes, _ := m.counts(); changes != 100+1+2 {
		t.Errorf("there were %d changes, want those of the first copy, a delete and the new table's rows", changes)
	}
}

func TestTheJobOutlastsItsServer(t *testing.T) {
	t.Parallel()
	server := testenv.OwnPostgres(t)
	m := running(t, server.NewDatabase(t), func(m *mirror) { m.read = []stream.ReadOption{stream.RateLimit(4000)} })
	for round, end := range []func() error{server.Stop, server.Crash} {
		// The transaction is too large for the connection's buffers, so it is broken off.
		before, _ := m.counts()
		m.db.Exec(t, fmt.Sprintf("INSERT INTO a SELECT i + %d, repeat('x', 8000) FROM generate_series(1, 2000) i;"+
			"UPDATE a SET note = 'short' WHERE id > 100", 10000*(round+1)))
		m.until("the transaction is being sent", func() bool {
			changes, _ := m.counts()
			return changes > before || len(m.db.Rows(t, "SELECT FROM pg_stat_activity WHERE wait_event LIKE 'WalSenderWriteData'")) > 0
		})
		testenv.Check(t, end())
		testenv.Check(t, server.Start())
		m.catchUp("")
		if changes, _ := m.counts(); changes-before != 3*2000 {
			t.Errorf("2000 inserts and updates took %d lines", changes-before)
		}
	}
}

func TestAJobWaitsForAServerThatIsStarting(t *testing.T) {
	t.Parallel()
	server := testenv.OwnPostgres(t)
	m := newMirror(t, server.NewDatabase(t), "a")
	m.db.Exec(t, twoTables)
	testenv.Check(t, server.Stop())
	m.start()
	testenv.Check(t, server.Start())
	m.catchUp("")
}

func TestMistakesAreNamed(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Exec(t, twoTables+`; CREATE TABLE keyless (id bigint, note text); CREATE VIEW seen AS TABLE a;
		CREATE TABLE nameless (LIKE a INCLUDING ALL); ALTER TABLE nameless REPLICA IDENTITY NOTHING;
		CREATE TABLE narrow (id bigint PRIMARY KEY); CREATE PUBLICATION inserts FOR TABLE a WITH (publish = 'insert');
		CREATE TABLE computed (id bigint PRIMARY KEY, note text GENERATED ALWAYS AS (id::text) STORED);
		CREATE ROLE plain LOGIN PASSWORD 'hush-hush'; CREATE ROLE reader LOGIN REPLICATION PASSWORD 'hush-hush';
		GRANT SELECT ON a TO reader`)
	withoutRows := testenv.OwnPostgres(t, "wal_level = replica").NewDatabase(t)
	for _, tc := range []struct{ table, user, publication, url, want string }{
		{table: "absent", want: "no table absent"},
		{table: "keyless", want: `ALTER TABLE "public"."keyless" REPLICA IDENTITY FULL`},
		{table: "nameless", want: "REPLICA IDENTITY NOTHING"},
		{table: "seen", want: "is a view"},
		{table: "narrow", want: "no column"},
		{table: "computed", want: "is generated"},
		{table: "a", publication: "inserts", want: "would leave out changes"},
		{table: "a", user: "plain", want: "ALTER ROLE plain REPLICATION"},
		{table: "b", user: "reader", want: `GRANT SELECT ON "public"."b" TO reader`},
		{table: "a", user: "reader", want: "have their owner run CREATE PUBLICATION"},
		{table: "a", user: "nobody", want: "password authentication failed"},
		{table: "a", url: withoutRows.URL, want: "wal_level = replica"},
	} {
		m := newMirror(t, db, tc.table)
		m.config.Publication = tc.publication
		if tc.user != "" {
			m.config.Database.User, m.config.Database.Password = tc.user, "hush-hush"
		}
		if tc.url != "" {
			m.config.Database.URL = tc.url
		}
		m.start()
		err := m.failure()
		testenv.WantError(t, err, tc.want)
		if strings.Contains(err.Error(), "hush") || strings.Contains(err.Error(), testenv.PostgresPassword) {
			t.Errorf("%q shows a password", err)
		}
	}
	left := db.Rows(t, "SELECT pubname FROM pg_publication UNION SELECT slot_name FROM pg_replication_slots WHERE database = current_database()")
	if !slices.Equal(left, []string{"inserts"}) {
		t.Errorf("the jobs that were refused have left %v", left)
	}

	db.Exec(t, "CREATE PUBLICATION given FOR TABLE a")
	m := newMirror(t, db, "a")
	m.config.Publication, m.config.Database.User, m.config.Database.Password = "given", "reader", "hush-hush"
	m.start()
	m.catchUp("")
	m.catchUp("DELETE FROM a WHERE id = 1")
}
