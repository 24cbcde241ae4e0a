package pglog

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirstream/weir/internal/pg"
)

// chunkRows keeps each statement short, so that a copy never holds back the database's vacuum for long.
const chunkRows = 50_000

// A chunk is a statement whose rows are being read.
type chunk struct {
	table  *table
	result *pgconn.ResultReader
	rows   int
}

// copy reads on in a table.
func (r *reader) copy(ctx context.Context, t *table, out *events) (err error) {
	if t.progress == nil {
		return r.beginCopy(ctx, t, out)
	}
	r.speller.tablesChanged()
	if r.chunk == nil {
		r.chunk, err = r.nextChunk(ctx, t)
		if err != nil {
			return err
		}
	}
	isKeyed := len(t.keyAt) > 0
	for r.chunk.result.NextRow() {
		t.cells = appendResult(t.cells[:0], r.chunk.result.Values())
		key := r.emitCells(out, t, true)
		r.chunk.rows++
		if isKeyed {
			t.After = &key
		}
		if out.Full() {
			return nil
		}
	}
	if _, err := r.chunk.result.Close(); err != nil {
		return fmt.Errorf("copying %v: %w", t.Layout, err)
	}
	if !isKeyed {
		if err := r.conn.Run(ctx, "COMMIT"); err != nil {
			return err
		}
	}
	if !isKeyed || r.chunk.rows < chunkRows {
		t.Copied, t.After = true, nil
	}
	r.chunk, r.until, r.failures = nil, 0, 0
	return nil
}

// beginCopy finds a place in the log such that the publication has all of the table's later changes,
// and every statement from now on sees all earlier ones.
func (r *reader) beginCopy(ctx context.Context, t *table, out *events) error {
	l, err := describe(ctx, r.conn, t.Table)
	if err != nil {
		return err
	}
	if err := r.publication.include(ctx, r.conn, l); err != nil {
		return err
	}
	if err := awaitWriters(ctx, r.conn, l); err != nil {
		return err
	}
	from, err := queryLSN(ctx, r.conn, "SELECT pg_current_wal_flush_lsn()")
	if err != nil {
		return err
	}
	if err := awaitWriters(ctx, r.conn, l); err != nil {
		return err
	}
	// What was altered before that place is not in the log either.
	if now, err := r.review(ctx, t); err != nil || l.outdatedBy(now) != "" {
		return err
	}
	if len(r.at.Tables) == 0 {
		r.at.LSN = max(r.at.LSN, from)
	}
	if r.ByCommit {
		r.at.Latest = max(r.at.Latest, time.Now().UnixNano())
	}
	slog.Info("copying a table", "source", r.name, "table", l.String())
	t.progress = &progress{Asked: t.Columns, From: from}
	r.at.Tables[t.Step] = t.progress
	r.emit(out, t, Clear, "", Row{})
	return r.useLayout(t, l, out)
}

func (r *reader) nextChunk(ctx context.Context, t *table) (_ *chunk, err error) {
	l := t.Layout
	statement := l.selection("")
	var after [][]byte
	switch {
	case len(l.Key) == 0:
		// Equal rows cannot be told apart, so all are read at one moment, by which the log is then filtered.
		begin := "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; LOCK " + l.relation() + " IN ACCESS SHARE MODE"
		if err := r.conn.Run(ctx, begin); err != nil {
			return nil, err
		}
		t.Seen, err = currentMoment(ctx, r.conn)
		if err != nil {
			return nil, err
		}
	case t.After != nil:
		statement, after = statement+l.whereKey(">"), keyValues(*t.After)
		fallthrough
	default:
		// USING finds its operator as the condition does, even for a type whose own is not on the search path.
		var order []string
		for _, name := range l.Key {
			order = append(order, pg.Quote(name)+" USING <")
		}
		statement += fmt.Sprintf(" ORDER BY %s LIMIT %d", strings.Join(order, ", "), chunkRows)
	}
	return &chunk{table: t, result: r.conn.ExecParams(ctx, statement, after, nil, nil, nil)}, nil
}

// selection returns a statement that reads the table's columns, and what follows them in its list.
func (l *layout) selection(more string) string {
	return "SELECT " + quoted(l.names()) + more + " FROM " + l.relation()
}

func (l *layout) whereKey(operator string) string {
	var values []string
	for i := range l.Key {
		values = append(values, fmt.Sprint("$", i+1))
	}
	return fmt.Sprintf(" WHERE (%s) %s (%s)", quoted(l.Key), operator, strings.Join(values, ", "))
}

func keyValues(key string) (values [][]byte) {
	for part := range strings.SplitSeq(key, separator) {
		values = append(values, append([]byte{}, part...)) // Nil would be NULL.
	}
	return values
}
