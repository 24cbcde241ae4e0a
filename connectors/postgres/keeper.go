package postgres

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/ledger"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/internal/warning"
)

// keeper commits for all of a job's sinks in one database. With Group, it is a [ledger.Keeper].
// Each call is one transaction, which may be tried again, so it goes only by what the table of commits says.
type keeper struct{}

// member is a sink of any type of record.
type member interface {
	config() SinkConfig
	inspect(context.Context, *pg.Conn) (*target, error)
}

func sessionOf(part ledger.Part, patience time.Duration) *pg.Session {
	return &pg.Session{Database: pg.Database(part.Sink.(member).config().Database), Patience: patience}
}

// transact runs work in a transaction that ends with the statement given.
func transact(ctx context.Context, s *pg.Session, end string, work func(*pg.Conn) error) error {
	return s.Do(ctx, func(conn *pg.Conn) error {
		if err := conn.Run(ctx, begin); err != nil {
			return err
		}
		if err := work(conn); err != nil {
			return err
		}
		return conn.Run(ctx, end)
	})
}

// A recovery is a sink at the start of an attempt.
type recovery struct {
	batch
	// own is the entry of the table that it writes from now on.
	own entry
}

// inspect checks each sink against its table, in its own session, since that may have its own search path.
func inspect(ctx context.Context, parts []ledger.Part) (all []recovery, err error) {
	for _, part := range parts {
		b, err := batchOf(part)
		if err != nil {
			return nil, err
		}
		var t *target
		sink, session := part.Sink.(member), sessionOf(part, pg.AtStart)
		err = session.Do(ctx, func(conn *pg.Conn) (err error) {
			t, err = sink.inspect(ctx, conn)
			return err
		})
		session.Close()
		if err != nil {
			return nil, part.Blame(err)
		}
		all = append(all, recovery{b, entry{sink.config().StagingSchema, part.Step, t.SQL()}})
	}
	return all, nil
}

// check refuses a table that does not match the restored state, and disowns the lines that the job leaves.
func (r recovery) check(ctx context.Context, conn *pg.Conn, a ledger.Attempt) error {
	commits, err := r.own.read(ctx, conn, r.part.Mark.Line, a)
	if err != nil {
		return err
	}
	for _, held := range commits {
		mismatch := r.part.Check("the table "+r.own.table, held.Mark)
		if mismatch != nil && !a.GoOn && !r.startsOver(ctx, conn) {
			return mismatch
		}
		if held.Line == r.part.Mark.Line {
			continue
		}
		if err := r.own.disown(ctx, conn, held.Line); err != nil {
			return err
		}
	}
	return nil
}

// startsOver reports whether the job and its table are both empty. It is false if that cannot be told.
func (r recovery) startsOver(ctx context.Context, conn *pg.Conn) bool {
	if r.part.Mark.Number > 0 {
		return false
	}
	rows, err := conn.Query(ctx, "SELECT FROM "+r.own.table+" LIMIT 1")
	return err == nil && len(rows) == 0
}

// due returns what is left to commit of the restored checkpoint, and records it as committed.
func (r recovery) due(ctx context.Context, conn *pg.Conn, a ledger.Attempt) (batch, error) {
	if len(r.tokens) == 0 {
		return batch{}, nil
	}
	held, found, err := r.entry().last(ctx, conn, r.part.Mark.Line)
	switch {
	case err != nil:
		return batch{}, err
	case !found:
		warning.Once("OutputLeft", r.part.Step, "The restored state covers rows that sink %q staged in another database. "+
			"They stay there, and show only if the job that wrote them has committed them.", r.part.Step)
		return batch{}, nil
	case held.Mark == r.part.Mark || !r.part.Follows(held.Mark) && !a.GoOn:
		return batch{}, nil
	}
	return r.take(ctx, conn, a.GoOn)
}

// take records a batch as committed, and returns the part of it that the database has.
func (b batch) take(ctx context.Context, conn *pg.Conn, mayLack bool) (batch, error) {
	intact, err := b.intact(ctx, conn)
	if err != nil {
		return intact, err
	}
	if len(intact.tokens) < len(b.tokens) && !mayLack {
		return intact, fmt.Errorf("the database has lost rows that checkpoint %d staged for %s; restore the checkpoint "+
			"before it, or, to go on without them, set spec.restore.acceptDestinations (--accept-destinations)",
			b.part.Mark.Checkpoint, b.table())
	}
	return intact, b.entry().advance(ctx, conn, b.part.Mark)
}

// Vet implements [ledger.Keeper].
func (keeper) Vet(ctx context.Context, a ledger.Attempt, parts []ledger.Part) error {
	all, err := inspect(ctx, parts)
	if err != nil {
		return err
	}
	session := sessionOf(parts[0], pg.AtStart)
	defer session.Close()
	return transact(ctx, session, "ROLLBACK", func(conn *pg.Conn) error { return checkAll(ctx, conn, a, all) })
}

func checkAll(ctx context.Context, conn *pg.Conn, a ledger.Attempt, all []recovery) error {
	for _, r := range all {
		if err := r.check(ctx, conn, a); err != nil {
			return r.part.Blame(err)
		}
	}
	return nil
}

// Recover implements [ledger.Keeper].
func (keeper) Recover(ctx context.Context, a ledger.Attempt, parts []ledger.Part) error {
	all, err := inspect(ctx, parts)
	if err != nil {
		return err
	}
	session := sessionOf(parts[0], pg.WhileRunning)
	defer session.Close()
	for _, r := range all {
		if err := session.Do(ctx, func(conn *pg.Conn) error { return r.own.create(ctx, conn) }); err != nil {
			return r.part.Blame(err)
		}
	}
	if err := transact(ctx, session, "COMMIT", func(conn *pg.Conn) error { return resume(ctx, conn, a, all) }); err != nil {
		return err
	}
	for _, r := range all {
		if err := session.Do(ctx, func(conn *pg.Conn) error { return r.sweep(ctx, conn, a) }); err != nil {
			warning.Once("StagesLeft", r.part.Step, "Sink %q leaves the tables that earlier attempts staged in the "+
				"schema %s for its next start: %v.", r.part.Step, r.own.schema, err)
		}
	}
	return nil
}

func resume(ctx context.Context, conn *pg.Conn, a ledger.Attempt, all []recovery) error {
	if err := checkAll(ctx, conn, a, all); err != nil {
		return err
	}
	var batches []batch
	for _, r := range all {
		due, err := r.due(ctx, conn, a)
		if err == nil {
			err = r.own.claim(ctx, conn, r.part.Mark, a)
		}
		if err != nil {
			return r.part.Blame(err)
		}
		batches = append(batches, due)
	}
	return apply(ctx, conn, batches)
}

const listStages = `SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE nspname = $1 AND relkind = 'r'
AND CASE WHEN starts_with(relname, $2) THEN split_part(relname, '_', 3)::bigint < $3 END`

// sweep drops the stages of earlier attempts. It does not wait for one that a displaced writer still holds.
func (r recovery) sweep(ctx context.Context, conn *pg.Conn, a ledger.Attempt) error {
	for _, uid := range append(slices.Clone(a.FormerUIDs), a.JobUID) {
		stages, err := conn.Query(ctx, listStages, r.own.schema, stagePrefix(uid, r.part.Step), fmt.Sprint(a.Number))
		if err != nil {
			return err
		}
		for _, stage := range stages {
			drop := "SET LOCAL lock_timeout = '2s'; DROP TABLE IF EXISTS " + pg.Quote(r.own.schema, stage[0])
			if err := conn.Run(ctx, drop); err != nil {
				return err
			}
		}
	}
	return nil
}

// Record implements [ledger.Keeper].
func (keeper) Record(ctx context.Context, a ledger.Attempt, parts []ledger.Part) error {
	session := sessionOf(parts[0], pg.WhileRunning)
	defer session.Close()
	return transact(ctx, session, "COMMIT", func(conn *pg.Conn) error {
		var batches []batch
		for _, part := range parts {
			b, err := next(ctx, conn, a, part)
			if err != nil {
				return part.Blame(err)
			}
			batches = append(batches, b)
		}
		return apply(ctx, conn, batches)
	})
}

// next returns what is left to commit of a running attempt's checkpoint, and records it as committed.
func next(ctx context.Context, conn *pg.Conn, a ledger.Attempt, part ledger.Part) (batch, error) {
	b, err := batchOf(part)
	if err != nil {
		return b, err
	}
	held, found, err := b.entry().last(ctx, conn, part.Mark.Line)
	switch {
	case err != nil:
		return b, err
	case !found:
		return b, fmt.Errorf("%s has lost its record of this sink's commits", b.entry().commits())
	case held.Mark == part.Mark:
		return batch{}, nil // Only the reply was lost.
	case held.owner != a.JobUID || held.attempt != a.Number:
		return b, fmt.Errorf("attempt %d of job %s has taken over the table %s", held.attempt, held.owner, b.table())
	case !part.Follows(held.Mark):
		return b, part.Check("the table "+b.table(), held.Mark)
	}
	return b.take(ctx, conn, false)
}
