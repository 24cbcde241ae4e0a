package capture_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream"
)

// large is a value that PostgreSQL stores apart from its row.
const large = "(SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 200))"

var identities = map[string]string{
	"default": "CREATE TABLE a (id bigint PRIMARY KEY, note text, n serial)",
	"full":    "CREATE TABLE a (id bigint PRIMARY KEY, note text, n serial); ALTER TABLE a REPLICA IDENTITY FULL",
	"no key":  "CREATE TABLE a (id bigint, note text, n serial); ALTER TABLE a REPLICA IDENTITY FULL",
	"index": `CREATE TABLE a (id bigint PRIMARY KEY, note text, n serial); CREATE UNIQUE INDEX i ON a (n, id);
		ALTER TABLE a REPLICA IDENTITY USING INDEX i`,
	"partitioned": `CREATE TABLE a (id bigint PRIMARY KEY, note text, n serial) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF a FOR VALUES FROM (0) TO (50); CREATE TABLE rest PARTITION OF a DEFAULT`,
}

func TestChangesUnderEachReplicaIdentity(t *testing.T) {
	for name, create := range identities {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := testenv.Postgres(t)
			db.Exec(t, create+"; INSERT INTO a VALUES (1, 'one'), (2, NULL), (3, ''), (4, "+large+")")
			m := newMirror(t, db, "a")
			m.start()
			m.catchUp("")
			m.catchUp("INSERT INTO a VALUES (5, 'fünf'), (6, " + large + "); DELETE FROM a WHERE id = 2")
			m.catchUp("UPDATE a SET n = n + 100; UPDATE a SET note = NULL WHERE id = 1")
			m.catchUp("UPDATE a SET id = 14 WHERE id = 4")
			testenv.Check(t, m.stop())

			// The job finds these rows under other keys than the log has them, or not at all.
			db.Exec(t, "INSERT INTO a VALUES (7, 'seven'); UPDATE a SET id = 15 WHERE id = 14")
			db.Exec(t, "UPDATE a SET id = 64 WHERE id = 15; UPDATE a SET id = 15 WHERE id = 6")
			db.Exec(t, "UPDATE a SET id = 16 WHERE id = 15")
			m.start()
			m.catchUp("")
			m.catchUp("INSERT INTO a VALUES (8, 'gone'); TRUNCATE a; INSERT INTO a VALUES (1, 'anew'), (9, 'nine')")
			m.catchUp("TRUNCATE a")
			testenv.Check(t, m.stop())
		})
	}
}

func TestEqualRowsAreCounted(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Exec(t, identities["no key"]+"; INSERT INTO a SELECT 1, 'same' FROM generate_series(1, 3)")
	m := newMirror(t, db, "a")
	m.start()
	m.catchUp("")
	m.catchUp("DELETE FROM a WHERE n = 1")
	m.catchUp("INSERT INTO a VALUES (1, 'same'), (1, 'same'); UPDATE a SET note = 'other' WHERE n = 2")
}

// Each transaction leaves the ids of the two tables with the same sum, and each large note in its place.
func TestEveryCheckpointLiesBetweenTransactions(t *testing.T) {
	for _, identity := range []string{"default", "no key"} {
		t.Run(identity, func(t *testing.T) {
			t.Parallel()
			const rows = 600
			db := testenv.Postgres(t)
			db.Exec(t, identities[identity]+fmt.Sprintf(`; CREATE TABLE b (LIKE a INCLUDING ALL);
				ALTER TABLE b REPLICA IDENTITY FULL;
				INSERT INTO a SELECT i, CASE WHEN i %% 50 = 0 THEN %s ELSE 'x' END, i FROM generate_series(1, %d) i;
				INSERT INTO b SELECT id, 'x', n FROM a`, large, rows))
			m := newMirror(t, db, "a", "b")
			m.read = []stream.ReadOption{stream.RateLimit(3000)}
			m.inspect = func() {
				var count, balance int
				for row, copies := range m.rows {
					id, note, _ := strings.Cut(row.Row, "|")
					number, _ := strconv.Atoi(id)
					count, balance = count+copies, balance+copies*number*map[string]int{"a": 1, "b": -1}[row.Table]
					if note == "NULL" {
						t.Errorf("the row %s has been shown without its note", id)
					}
				}
				if balance != 0 || count != 0 && count != 2*rows {
					t.Errorf("a checkpoint has %d rows, whose ids differ by %d", count, balance)
				}
			}
			random := rand.New(rand.NewPCG(1, 0))
			stop := keepChanging(t, db, func(round int) string {
				move := fmt.Sprintf("SET id = %d WHERE n = %d", (round%2*2-1)*(rows+1+round), 10+10*random.IntN(rows/10))
				return "UPDATE a " + move + "; UPDATE b " + move
			})
			for range 4 {
				m.start()
				m.awaitCheckpoints(3)
				testenv.Check(t, m.stop())
			}
			m.start()
			m.until("there is output", func() bool { return len(m.shown()) > 0 })
			m.awaitCheckpoints(10)
			stop()
			m.catchUp("")
			m.catchUp("UPDATE a SET id = id + 1000000; UPDATE b SET id = id + 1000000")
		})
	}
}

func TestACopyGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Exec(t, `CREATE TABLE a (id bigint, note text, PRIMARY KEY (note, id));
		INSERT INTO a SELECT i, (ARRAY['', 'it''s', 'B', 'a'])[i % 4 + 1] FROM generate_series(1, 3000) i`)
	m := newMirror(t, db, "a")
	m.read = []stream.ReadOption{stream.RateLimit(1000)}
	// No run lasts long enough to copy the table by itself.
	for runs := 0; len(m.shown()) == 0; runs++ {
		if runs == 200 {
			t.Fatal("the copy does not end")
		}
		m.start()
		m.awaitCheckpoints(8)
		testenv.Check(t, m.stop())
	}
	m.start()
	m.catchUp("")
	if changes, _ := m.counts(); changes != 3000 {
		t.Errorf("3000 rows took %d changes", changes)
	}
}

func TestWhatTheLogDoesNotTellIsCopiedAgain(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Exec(t, identities["partitioned"]+"; INSERT INTO a VALUES (1, '1'), (2, '2'), (70, '70')")
	m := newMirror(t, db, "a")
	m.config.Publication = "it's \"mine\""
	m.start()
	m.catchUp("")
	m.catchUp("ALTER TABLE a DROP note; ALTER TABLE a ADD note text DEFAULT '5'; INSERT INTO a VALUES (3)")
	m.catchUp("ALTER TABLE a ALTER note TYPE varchar(9) USING note || id")
	m.catchUp("ALTER TABLE a DETACH PARTITION rest")
	m.catchUp(`CREATE TABLE b (id bigint PRIMARY KEY, note text); INSERT INTO b VALUES (1, 'new');
		DROP TABLE a CASCADE; ALTER TABLE b RENAME TO a`)
	m.catchUp(`DROP PUBLICATION "it's ""mine"""; INSERT INTO a VALUES (2, 'unpublished')`)
	m.catchUp("INSERT INTO a VALUES (3, 'published')")
}

func TestARowThatDoesNotFitIsNamed(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Exec(t, "CREATE TABLE a (k text PRIMARY KEY, id bigint, note text); INSERT INTO a VALUES ('k1', NULL, 'x')")
	m := newMirror(t, db, "a")
	m.start()
	testenv.WantError(t, m.failure(), "table a, key k1", `column "id"`, "NULL")
}

func TestTablesThatInheritAreWarnedOf(t *testing.T) {
	db, log := testenv.Postgres(t), warning.Open(func(warning.Warning) {})
	defer log.Close()
	db.Exec(t, identities["default"]+"; CREATE TABLE heir () INHERITS (a); INSERT INTO a VALUES (1, 'one')")
	m := newMirror(t, db, "a")
	m.start()
	m.catchUp("")
	testenv.Check(t, m.stop())
	if !slices.ContainsFunc(log.Latest(), func(w warning.Warning) bool { return strings.Contains(w.Message, "such as heir") }) {
		t.Errorf("the warnings are %v", log.Latest())
	}
}

func TestANewCopyGetsPastABadValueInTheLog(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Exec(t, "CREATE TABLE a (k text PRIMARY KEY, id bigint, note text); INSERT INTO a VALUES ('k1', 1, 'x')")
	m := newMirror(t, db, "a")
	m.config.Slot, m.config.Resnapshot = "bad_value", true
	m.start()
	m.catchUp("")
	db.Exec(t, "UPDATE a SET id = NULL")
	testenv.WantError(t, m.failure(), "drop the job's slot")
	m.awaitNoSlot("AND active")
	db.Exec(t, "UPDATE a SET id = 2")
	db.Exec(t, "SELECT pg_drop_replication_slot('bad_value')")
	m.start()
	m.catchUp("")
}
