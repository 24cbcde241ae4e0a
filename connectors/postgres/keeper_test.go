package postgres_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/ledger"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

const createItems = "CREATE TABLE items (id int PRIMARY KEY, name text)"

// A handDriven attempt takes a sink through the protocol, step by step.
type handDriven struct {
	t *testing.T
	ledger.Attempt
	// part is as the latest checkpoint has it.
	part   ledger.Part
	writer stream.Writer[item]
}

func firstPart(step string, sink stream.Sink[item]) ledger.Part {
	return ledger.Part{Step: step, Sink: sink.(ledger.Keeper), Mark: ledger.Mark{Line: "job"}}
}

func attemptFrom(t *testing.T, number uint64, restored ledger.Part) *handDriven {
	t.Helper()
	a := &handDriven{t: t, Attempt: ledger.Attempt{JobUID: "job", Number: number}, part: restored}
	testenv.Check(t, restored.Sink.Recover(t.Context(), a.Attempt, []ledger.Part{restored}))
	a.part.Tokens = nil
	task := stream.SinkTask{Attempt: stream.Attempt{Step: restored.Step, JobUID: "job", Number: number}, Count: 1}
	a.writer = testenv.Must(restored.Sink.(stream.Sink[item]).Open(t.Context(), task))(t)
	t.Cleanup(func() { _ = a.writer.Close() })
	return a
}

// prepare returns the part of a checkpoint, which also has what earlier ones left uncommitted.
func (a *handDriven) prepare(checkpoint uint64, records ...item) ledger.Part {
	a.t.Helper()
	for _, r := range records {
		testenv.Check(a.t, a.writer.Write(r, time.Time{}))
	}
	prepared := testenv.Must(a.writer.Prepare(stream.Barrier{Checkpoint: checkpoint}))(a.t)
	a.part.Tokens = append(a.part.Tokens, prepared.Ready...)
	next := a.part
	next.Mark = next.Mark.Next("job", checkpoint)
	return next
}

func (a *handDriven) commit(parts ...ledger.Part) error {
	a.part.Mark, a.part.Tokens = parts[0].Mark, nil
	return a.part.Sink.Record(a.t.Context(), a.Attempt, parts)
}

func TestUpsertsEqualAMapThroughFailedCheckpointsAndRestores(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(t, createItems)
	random, model := rand.New(rand.NewPCG(1, 2)), [8]string{}
	a := attemptFrom(t, 1, firstPart("out", sinkTo[item](db, "items", "id")))
	for checkpoint := uint64(1); checkpoint <= 40; checkpoint++ {
		var records []item
		for n := range 1 + random.IntN(10) {
			r := named(random.Int64N(8), fmt.Sprint(checkpoint, "-", n))
			model[r.ID] = fmt.Sprint(r.ID, "|", *r.Name)
			if r.Gone = random.IntN(3) == 0; r.Gone {
				model[r.ID] = ""
			}
			records = append(records, r)
		}
		part := a.prepare(checkpoint, records...)
		switch random.IntN(4) {
		case 0:
			continue // The checkpoint failed.
		case 1:
			a.prepare(checkpoint+1, named(99, "never covered"))
			a = attemptFrom(t, a.Number+1, part)
			wantNoStages(t, db)
		default:
			testenv.Check(t, a.commit(part))
		}
		wantTable(t, db, "TABLE items ORDER BY id", strings.Fields(strings.Join(model[:], " "))...)
	}
}

func TestARepeatedOrDisplacedCommitDoesNothing(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(t, "CREATE TABLE items (id int, name text)")
	zombie := attemptFrom(t, 1, firstPart("out", sinkTo[item](db, "items")))
	first := zombie.prepare(1, named(1, "a"))
	testenv.Check(t, zombie.commit(first))
	testenv.Check(t, zombie.commit(first))

	successor := attemptFrom(t, 2, first)
	testenv.WantError(t, zombie.commit(zombie.prepare(2, named(2, "zombie"))), "attempt 2 of job job has taken over")
	second := successor.prepare(2, named(2, "b"))
	// A zombie that only now gets to its start must spare what its successor has staged.
	attemptFrom(t, 1, first)
	attemptFrom(t, 3, second)
	wantTable(t, db, "TABLE items ORDER BY id", "1|a", "2|b")
	wantNoStages(t, db)
}

func TestAMismatchIsRefusedUnlessTheUserAcceptsIt(t *testing.T) {
	for name, tc := range map[string]struct {
		// damage follows two commits and a third checkpoint. The one with the index restored is restored.
		damage   string
		restored int
		want     string
	}{
		"an older checkpoint": {restored: 1, want: "is ahead"},
		"an empty start":      {restored: 0, want: "is ahead"},
		"an older database":   {"UPDATE weir_sink.commits SET number = 1, checkpoint = 1", 3, "is behind"},
		"a lost stage": {`DO $$ BEGIN EXECUTE (SELECT 'DROP TABLE weir_sink.' || tablename FROM pg_tables
			WHERE tablename LIKE 'stage%'); END $$`, 3, "has lost rows"},
	} {
		t.Run(name, func(t *testing.T) {
			db := testenv.Postgres(t)
			db.Exec(t, createItems)
			parts := []ledger.Part{firstPart("out", sinkTo[item](db, "items", "id"))}
			a := attemptFrom(t, 1, parts[0])
			for checkpoint := range uint64(3) {
				parts = append(parts, a.prepare(checkpoint+1, named(1, "a")))
				if checkpoint < 2 {
					testenv.Check(t, a.commit(parts[checkpoint+1]))
				}
			}
			db.Exec(t, tc.damage+"; SELECT")
			restored, attempt := parts[tc.restored], ledger.Attempt{JobUID: "job", Number: 2}
			testenv.WantError(t, restored.Sink.Recover(t.Context(), attempt, []ledger.Part{restored}), tc.want)
			attempt.GoOn = true
			testenv.Check(t, restored.Sink.Recover(t.Context(), attempt, []ledger.Part{restored}))
			a = attemptFrom(t, 3, restored)
			testenv.Check(t, a.commit(a.prepare(4, named(1, "b"))))
			wantTable(t, db, "TABLE items", "1|b")
		})
	}
}

func TestSinksOfOneTransactionRespectForeignKeys(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(t, `CREATE TABLE parents (id int, name text PRIMARY KEY);
		CREATE TABLE children (id int PRIMARY KEY, name text REFERENCES parents)`)
	children := attemptFrom(t, 1, firstPart("children", sinkTo[item](db, "children", "id")))
	parents := attemptFrom(t, 1, firstPart("parents", sinkTo[item](db, "parents", "name")))
	first := parents.prepare(1, named(0, "a"))
	testenv.Check(t, children.commit(children.prepare(1, named(1, "a")), first))
	parents.part.Mark, parents.part.Tokens = first.Mark, nil

	gone := named(0, "a")
	gone.Gone = true
	testenv.Check(t, children.commit(children.prepare(2, named(1, "b")), parents.prepare(2, gone, named(0, "b"))))
	wantTable(t, db, "TABLE parents UNION ALL TABLE children", "0|b", "1|b")
}

const createUniqueItems = `CREATE TABLE items (id int PRIMARY KEY, name text, own serial, twice int GENERATED ALWAYS AS (2 * id) STORED);
	CREATE UNIQUE INDEX ON items (lower(name)); INSERT INTO items VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd');`

func TestAUniqueValuePassesFromRowToRow(t *testing.T) {
	for name, more := range map[string]string{
		"alone": "SELECT", "referred to": "CREATE TABLE notes (item int REFERENCES items); INSERT INTO notes VALUES (1)",
	} {
		t.Run(name, func(t *testing.T) {
			db := testenv.Postgres(t)
			db.Exec(t, createUniqueItems+more)
			a := attemptFrom(t, 1, firstPart("out", sinkTo[item](db, "items", "id")))
			testenv.Check(t, a.commit(a.prepare(1, named(1, "b"), named(2, "a"))))
			wantTable(t, db, "TABLE items ORDER BY id", "1|b|1|2", "2|a|2|4", "3|c|3|6", "4|d|4|8")
			testenv.Check(t, a.commit(a.prepare(2, item{ID: 3, Gone: true}, named(4, "C"), named(0, "d"))))
			wantTable(t, db, "SELECT id, name FROM items ORDER BY id", "0|d", "1|b", "2|a", "4|C")
			testenv.WantError(t, a.commit(a.prepare(3, named(1, "a"))), "duplicate key")
			wantTable(t, db, "SELECT id, name FROM items ORDER BY id", "0|d", "1|b", "2|a", "4|C")
		})
	}
}

func TestAnExchangeOfUniqueValuesCascadesToNothing(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(t, createUniqueItems+"CREATE TABLE notes (item int REFERENCES items ON DELETE CASCADE); INSERT INTO notes VALUES (1)")
	a := attemptFrom(t, 1, firstPart("out", sinkTo[item](db, "items", "id")))
	swap := a.prepare(1, named(1, "b"), named(2, "a"))
	testenv.WantError(t, a.commit(swap), "duplicate key", "DEFERRABLE")
	db.Exec(t, "DROP INDEX items_lower_idx; ALTER TABLE items ADD UNIQUE (name) DEFERRABLE")
	attemptFrom(t, 2, swap)
	wantTable(t, db, "SELECT id, name FROM items JOIN notes ON item = id", "1|b")
}

// losingCommitReplies returns the database behind a proxy that hangs up in place of every other reply to a COMMIT.
func losingCommitReplies(t *testing.T, db testenv.Database) (_ testenv.Database, commits *atomic.Int64) {
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })
	commits = new(atomic.Int64)
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", db.Server.Address)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		for reply := make([]byte, 1<<16); err == nil; {
			var n int
			n, err = server.Read(reply)
			if bytes.Contains(reply[:n], []byte("COMMIT\x00")) && commits.Add(1)%2 == 1 {
				return
			}
			_, _ = client.Write(reply[:n])
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	proxied := db
	proxied.URL = strings.Replace(db.URL, db.Server.Address, listener.Addr().String(), 1)
	return proxied, commits
}

// large returns rows that fill several chunks.
func large(from, count int64) (records []item) {
	for i := range count {
		records = append(records, named(from+i, strings.Repeat("x", 10_000)))
	}
	return records
}

func TestLostRepliesDoubleNothing(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(t, "CREATE TABLE items (id int, name text)")
	proxied, commits := losingCommitReplies(t, db)
	a := attemptFrom(t, 1, firstPart("out", sinkTo[item](proxied, "items")))
	testenv.Check(t, a.commit(a.prepare(1, large(0, 300)...)))
	wantTable(t, db, "SELECT count(*), count(DISTINCT id) FROM items", "300|300")
	if got := commits.Load(); got != 10 {
		t.Errorf("there were %d commits, want two each for the claim, three chunks and the checkpoint", got)
	}
}

func TestTheSinkOutlastsCrashesOfTheServer(t *testing.T) {
	server := testenv.OwnPostgres(t)
	db := server.NewDatabase(t)
	db.Exec(t, "CREATE TABLE items (id int, name text)")
	whileDown := func(work func()) {
		testenv.Check(t, server.Crash())
		started := make(chan error)
		go func() { started <- server.Start() }()
		work()
		testenv.Check(t, <-started)
	}
	a := attemptFrom(t, 1, firstPart("out", sinkTo[item](db, "items")))
	for _, r := range large(0, 250) {
		testenv.Check(t, a.writer.Write(r, time.Time{}))
	}
	var part ledger.Part
	whileDown(func() { part = a.prepare(1, large(250, 250)...) })
	whileDown(func() { testenv.Check(t, a.commit(part)) })
	wantTable(t, db, "SELECT count(*), count(DISTINCT id) FROM items", "500|500")
}
