package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirstream/weir/internal/ledger"
	"github.com/weirstream/weir/internal/pg"
)

// A token stands for a stage in a checkpoint. It says all that a commit needs, since the job may be edited before that.
type token struct {
	JobUID     string `json:"jobUID"`
	Checkpoint uint64 `json:"checkpoint"`
	Schema     string `json:"schema"`
	// Stage and Table are quoted for a statement.
	Stage   string   `json:"stage"`
	Rows    int      `json:"rows"`
	Table   string   `json:"table"`
	Columns []string `json:"columns"`
	Key     []string `json:"key,omitempty"`
	Deletes bool     `json:"deletes,omitempty"`
}

// A batch is what one sink commits, or the part of that which one checkpoint brought.
type batch struct {
	part   ledger.Part
	tokens []token
}

func batchOf(part ledger.Part) (batch, error) {
	b := batch{part: part}
	for _, encoded := range part.Tokens {
		var t token
		if err := json.Unmarshal(encoded, &t); err != nil || t.Stage == "" {
			return b, part.Blame(errors.New("the checkpoint holds uncommitted output of another kind of sink; " +
				"give this one another name, or name it in spec.restore.dropState (--drop-state)"))
		}
		if part.Mark.Covers(t.JobUID, t.Checkpoint) {
			b.tokens = append(b.tokens, t)
		}
	}
	return b, nil
}

func (b batch) table() string { return b.tokens[0].Table }

func (b batch) entry() entry { return entry{b.tokens[0].Schema, b.part.Step, b.table()} }

// where returns the batch with just the tokens that pass a test.
func (b batch) where(test func(token) bool) batch {
	b.tokens = slices.DeleteFunc(slices.Clone(b.tokens), func(t token) bool { return !test(t) })
	return b
}

func (b batch) stages() (names []string) {
	for _, t := range b.tokens {
		names = append(names, t.Stage)
	}
	return names
}

// intact returns the batch without the stages that the database does not have whole.
func (b batch) intact(ctx context.Context, conn *pg.Conn) (batch, error) {
	whole := map[string]bool{}
	for _, t := range b.tokens {
		held, err := rowsGivenTo(ctx, conn, t.Stage)
		if err != nil {
			return b, err
		}
		whole[t.Stage] = held == t.Rows
	}
	return b.where(func(t token) bool { return whole[t.Stage] }), nil
}

// apply moves the staged rows to their tables, checkpoint by checkpoint, and drops the stages.
func apply(ctx context.Context, conn *pg.Conn, batches []batch) error {
	batches = slices.DeleteFunc(slices.Clone(batches), func(b batch) bool { return len(b.tokens) == 0 })
	if len(batches) == 0 {
		return nil
	}
	batches, referenced, err := parentsFirst(ctx, conn, batches)
	if err != nil {
		return err
	}
	checkpoints, stages := map[uint64]bool{}, []string{}
	for _, b := range batches {
		stages = append(stages, b.stages()...)
		for _, t := range b.tokens {
			checkpoints[t.Checkpoint] = true
		}
	}
	if err := conn.Run(ctx, "SET CONSTRAINTS ALL DEFERRED"); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(checkpoints)) {
		for _, s := range statementsFor(id, batches, referenced) {
			if err := s.run(ctx, conn); err != nil {
				return s.batch.explain(err)
			}
		}
	}
	if err := conn.Run(ctx, "SET CONSTRAINTS ALL IMMEDIATE"); err != nil {
		return culprit(batches, err).explain(err)
	}
	return conn.Run(ctx, "DROP TABLE "+strings.Join(stages, ", "))
}

// A statement applies a batch of deletions or of rows. Its rivals are the table's tokens of the other sort.
type statement struct{ batch, rivals batch }

func (s statement) run(ctx context.Context, conn *pg.Conn) error {
	switch t := s.batch.tokens[0]; {
	case t.Deletes:
		return conn.Run(ctx, deletion(s.batch, s.rivals))
	case len(t.Key) == 0:
		return conn.Run(ctx, insertInto(t.Table, t.Columns, nil, s.batch.union(t.Columns...)))
	}
	return upsert(ctx, conn, s.batch, s.rivals)
}

// statementsFor returns what applies one checkpoint. Deletions come first, which frees unique values for other rows,
// but last in a table that another refers to, when nothing refers to those rows any more.
func statementsFor(checkpoint uint64, batches []batch, referenced map[string]bool) []statement {
	var first, writes, last []statement
	for _, b := range batches {
		b = b.where(func(t token) bool { return t.Checkpoint == checkpoint })
		gone, kept := b.where(func(t token) bool { return t.Deletes }), b.where(func(t token) bool { return !t.Deletes })
		switch {
		case len(gone.tokens) == 0:
		case referenced[b.table()]:
			last = slices.Insert(last, 0, statement{gone, kept})
		default:
			first = append(first, statement{gone, kept})
		}
		for len(kept.tokens) > 0 {
			columns := kept.tokens[0].Columns
			alike := kept.where(func(t token) bool { return slices.Equal(t.Columns, columns) })
			writes = append(writes, statement{alike, gone})
			kept = kept.where(func(t token) bool { return !slices.Equal(t.Columns, columns) })
		}
	}
	return slices.Concat(first, writes, last)
}

// union spells a query for some columns of all the batch's stages.
func (b batch) union(columns ...string) string {
	selection := "SELECT " + pg.List(columns) + " FROM "
	return selection + strings.Join(b.stages(), " UNION ALL "+selection)
}

// notOutranked spells the condition that no row of the batch has the key of the row s, and came after it.
func (b batch) notOutranked() string {
	if len(b.tokens) == 0 {
		return "true"
	}
	key := b.tokens[0].Key
	return fmt.Sprintf("NOT EXISTS (SELECT FROM (%s) later WHERE %s AND later.%[3]s > s.%[3]s)",
		b.union(ranked(key)...), pg.Each(key, "later.%[1]s = s.%[1]s", " AND "), orderColumn)
}

func ranked(columns []string) []string { return append(slices.Clone(columns), orderColumn) }

func deletion(gone, kept batch) string {
	key := gone.tokens[0].Key
	return fmt.Sprintf("DELETE FROM %s t USING (%s) s WHERE %s AND %s",
		gone.table(), gone.union(ranked(key)...), pg.Each(key, "t.%[1]s = s.%[1]s", " AND "), kept.notOutranked())
}

func insertion(kept, gone batch) string {
	return insertInto(kept.table(), kept.tokens[0].Columns, kept.tokens[0].Key, latest(kept, gone))
}

// latest spells a query for the last row of each key, unless a deletion came after it.
func latest(kept, gone batch) string {
	columns, key := kept.tokens[0].Columns, kept.tokens[0].Key
	return fmt.Sprintf("SELECT DISTINCT ON (%[1]s) %s FROM (%s) s WHERE %s ORDER BY %[1]s, %[5]s DESC",
		pg.List(key), pg.List(columns), kept.union(ranked(columns)...), gone.notOutranked(), orderColumn)
}

// insertInto spells the statement that appends a query's rows or, with a key, upserts them.
func insertInto(table string, columns, key []string, query string) string {
	insert := fmt.Sprintf("INSERT INTO %s AS t (%s) OVERRIDING SYSTEM VALUE %s", table, pg.List(columns), query)
	if len(key) == 0 {
		return insert
	}
	insert += " ON CONFLICT (" + pg.List(key) + ") DO "
	others := slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return slices.Contains(key, name) })
	if len(others) == 0 {
		return insert + "NOTHING"
	}
	return insert + "UPDATE SET " + pg.Each(others, "%[1]s = excluded.%[1]s", ", ")
}

const listReferences = `SELECT child, parent FROM pg_constraint, unnest($1::text[]) child, unnest($1::text[]) parent
WHERE contype = 'f' AND conrelid = to_regclass(child) AND confrelid = to_regclass(parent)`

// parentsFirst orders batches by their tables' foreign keys, and says which tables those refer to.
func parentsFirst(ctx context.Context, conn *pg.Conn, batches []batch) ([]batch, map[string]bool, error) {
	tables := []byte("{")
	for _, b := range batches {
		tables = pg.AppendElement(tables, []byte(b.table()))
	}
	references, err := conn.Query(ctx, listReferences, string(tables)+"}")
	depth, referenced := map[string]int{}, map[string]bool{}
	for range batches { // That is enough rounds for the longest chain, and ends a cycle.
		for _, r := range references {
			child, parent := r[0], r[1]
			referenced[parent] = true
			if child != parent {
				depth[child] = max(depth[child], depth[parent]+1)
			}
		}
	}
	slices.SortStableFunc(batches, func(a, b batch) int { return depth[a.table()] - depth[b.table()] })
	return batches, referenced, err
}

// culprit returns the batch whose table an error names, or else the first.
func culprit(batches []batch, err error) batch {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	at := slices.IndexFunc(batches, func(b batch) bool {
		return ok && b.table() == pg.Quote(refusal.SchemaName, refusal.TableName)
	})
	return batches[max(at, 0)]
}

// explain says what the server holds against a batch, and where its rows are.
func (b batch) explain(err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || pg.MayPass(err) {
		return err
	}
	const mostNamed = 4
	stages := strings.Join(b.stages()[:min(len(b.tokens), mostNamed)], ", ")
	if len(b.tokens) > mostNamed {
		stages += " and the like"
	}
	cause := strings.TrimSuffix(fmt.Sprintf("%s: %.500s", refusal.Message, strings.TrimSuffix(refusal.Detail, ".")), ": ")
	if refusal.Code == uniqueViolation && len(b.tokens[0].Key) > 0 {
		cause += " (if that value only passes from one row to another, make the constraint DEFERRABLE)"
	}
	return b.part.Blame(fmt.Errorf("cannot commit checkpoint %d to %s: %s. Its rows wait in %s; "+
		"correct them there, or the table, and the job commits them when it resumes",
		b.part.Mark.Checkpoint, b.table(), cause, stages))
}
