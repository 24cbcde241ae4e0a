package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/weirstream/weir/internal/ledger"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/stream"
)

// An entry is a sink's place in the table of commits, which has a row for each line of jobs that has written there.
type entry struct{ schema, sink, table string }

// A commit is a row of that table: the last commit, and the only attempt that may make the next.
type commit struct {
	ledger.Mark
	owner   string
	attempt uint64
}

const createCommits = `CREATE TABLE IF NOT EXISTS %s (
sink text, destination text, line text, number bigint NOT NULL, job text NOT NULL, checkpoint bigint NOT NULL,
owner text NOT NULL, attempt bigint NOT NULL, committed_at timestamptz, PRIMARY KEY (sink, destination, line))`

func (e entry) commits() string { return pg.Quote(e.schema, "commits") }

// exists reports whether the schema and its table of commits do.
func (e entry) exists(ctx context.Context, conn *pg.Conn) (schema, table bool, err error) {
	found, err := conn.Query(ctx, `SELECT c.oid FROM pg_namespace n
LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = 'commits' WHERE n.nspname = $1`, e.schema)
	return len(found) > 0, len(found) > 0 && found[0][0] != "", err
}

// create makes what is missing. Even IF NOT EXISTS would need the privilege to do so.
func (e entry) create(ctx context.Context, conn *pg.Conn) error {
	// Jobs that start together take turns.
	const lock, unlock = "SELECT pg_advisory_lock(hashtext('weir'))", "SELECT pg_advisory_unlock(hashtext('weir'))"
	if err := conn.Run(ctx, lock); err != nil {
		return err
	}
	hasSchema, hasTable, err := e.exists(ctx, conn)
	if err == nil && !hasSchema {
		err = conn.Run(ctx, "CREATE SCHEMA "+pg.Quote(e.schema))
	}
	if err == nil && !hasTable {
		err = conn.Run(ctx, fmt.Sprintf(createCommits, e.commits()))
	}
	if err != nil {
		return e.explain(err)
	}
	return conn.Run(ctx, unlock)
}

func (e entry) explain(err error) error {
	const forbidden = "42501"
	if pg.Code(err) != forbidden {
		return err
	}
	return fmt.Errorf("the sink stages its rows in the schema %s: %w; have it created with this user as its owner "+
		"(CREATE SCHEMA ... AUTHORIZATION), or name another staging schema", e.schema, err)
}

// read returns the rows of a line, and those of other lines that the job owns. They stay locked.
func (e entry) read(ctx context.Context, conn *pg.Conn, line string, a ledger.Attempt) (all []commit, err error) {
	if _, exists, err := e.exists(ctx, conn); !exists {
		return nil, err
	}
	owners := pg.AppendElement([]byte("{"), []byte(a.JobUID))
	for _, uid := range a.FormerUIDs {
		owners = pg.AppendElement(owners, []byte(uid))
	}
	rows, err := conn.Query(ctx, "SELECT line, number, job, checkpoint, owner, attempt FROM "+e.commits()+
		" WHERE sink = $1 AND destination = $2 AND (line = $3 OR owner = ANY ($4)) FOR UPDATE",
		e.sink, e.table, line, string(owners)+"}")
	for _, r := range rows {
		mark := ledger.Mark{Line: r[0], Number: count(r[1]), JobUID: r[2], Checkpoint: count(r[3])}
		all = append(all, commit{Mark: mark, owner: r[4], attempt: count(r[5])})
	}
	return all, e.explain(err)
}

func count(text string) uint64 {
	n, _ := strconv.ParseUint(text, 10, 64) // The server spelled it.
	return n
}

// last is like read for just the row of one line.
func (e entry) last(ctx context.Context, conn *pg.Conn, line string) (c commit, found bool, err error) {
	all, err := e.read(ctx, conn, line, ledger.Attempt{})
	if len(all) == 0 {
		return commit{}, false, err
	}
	return all[0], true, nil
}

func (e entry) values(m ledger.Mark) []string {
	return []string{e.sink, e.table, m.Line, fmt.Sprint(m.Number), m.JobUID, fmt.Sprint(m.Checkpoint)}
}

// advance records a commit.
func (e entry) advance(ctx context.Context, conn *pg.Conn, m ledger.Mark) error {
	_, err := conn.Query(ctx, "UPDATE "+e.commits()+` SET number = $4, job = $5, checkpoint = $6, committed_at = now()
WHERE sink = $1 AND destination = $2 AND line = $3`, e.values(m)...)
	return err
}

// claim says that the table is at a mark, and that only this attempt may take it further.
func (e entry) claim(ctx context.Context, conn *pg.Conn, m ledger.Mark, a ledger.Attempt) error {
	_, err := conn.Query(ctx, "INSERT INTO "+e.commits()+` VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
ON CONFLICT (sink, destination, line) DO UPDATE SET number = $4, job = $5, checkpoint = $6, owner = $7, attempt = $8`,
		append(e.values(m), a.JobUID, fmt.Sprint(a.Number))...)
	return e.explain(err)
}

// disown leaves a line that the job has written, but does not carry on, to whoever restores its state.
func (e entry) disown(ctx context.Context, conn *pg.Conn, line string) error {
	_, err := conn.Query(ctx, "UPDATE "+e.commits()+" SET owner = '-' WHERE sink = $1 AND destination = $2 AND line = $3",
		e.sink, e.table, line)
	return err
}

// checkClaimed keeps a writer from staging rows that nobody would commit.
func (e entry) checkClaimed(ctx context.Context, conn *pg.Conn, a stream.Attempt) error {
	all, err := e.read(ctx, conn, "", ledger.Attempt{JobUID: a.JobUID})
	for _, c := range all {
		if c.attempt == a.Number {
			return nil
		}
	}
	if err != nil {
		return err
	}
	return errors.New("this attempt has no claim on " + e.table + ": another has taken over, " +
		"or the sink was wrapped in another instead of being given to stream.Write")
}
