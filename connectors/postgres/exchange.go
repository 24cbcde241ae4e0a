package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/weirstream/weir/internal/pg"
)

const uniqueViolation = "23505"

// upsert writes the kept rows. PostgreSQL checks a second unique index row by row, so it refuses a value that passes
// from one key to another if the taker comes first, and a checkpoint has no order. Such rows are exchanged at once.
func upsert(ctx context.Context, conn *pg.Conn, kept, gone batch) error {
	refusal := tentatively(ctx, conn, insertion(kept, gone))
	if pg.Code(refusal) != uniqueViolation {
		return refusal
	}
	found, err := conn.Query(ctx, findDeletionEffects, kept.table())
	if err != nil || len(found) > 0 {
		return cmp.Or(err, refusal)
	}
	found, err = conn.Query(ctx, listStoredColumns, kept.table())
	if err != nil {
		return err
	}
	isWritten := func(name string) bool { return slices.Contains(kept.tokens[0].Columns, name) }
	others := slices.DeleteFunc(slices.Concat(found...), isWritten)
	// Other tables may still refer to the rows that go, so those stay until later unless they are in the way.
	for _, leaving := range []batch{{}, gone} {
		if err := tentatively(ctx, conn, exchange(kept, gone, leaving, others)); err == nil || pg.MayPass(err) {
			return err
		}
	}
	return refusal
}

// tentatively runs a statement whose failure leaves the transaction as it was.
func tentatively(ctx context.Context, conn *pg.Conn, statement string) error {
	err := conn.Run(ctx, "SAVEPOINT tried; "+statement+"; RELEASE tried")
	if err == nil || pg.MayPass(err) {
		return err
	}
	return cmp.Or(conn.Run(ctx, "ROLLBACK TO tried; RELEASE tried"), err)
}

const (
	// findDeletionEffects has a row if deleting and inserting a row does more than updating it.
	findDeletionEffects = `WITH tables AS (SELECT to_regclass($1) id UNION SELECT relid FROM pg_partition_tree(to_regclass($1)))
SELECT FROM tables WHERE EXISTS (SELECT FROM pg_trigger WHERE tgrelid = id AND NOT tgisinternal)
  OR EXISTS (SELECT FROM pg_constraint WHERE confrelid = id AND confdeltype NOT IN ('a', 'r'))
  OR EXISTS (SELECT FROM pg_class WHERE oid = id AND relkind = 'r' AND relhassubclass)`
	listStoredColumns = `SELECT attname FROM pg_attribute
WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped AND attgenerated = ''`
)

// exchange spells one statement that takes the kept and the leaving rows out, and then puts the kept ones in, with the
// values that they had in the other columns. Foreign keys are checked at its end. The count has the deletion run first.
func exchange(kept, gone, leaving batch, others []string) string {
	table, columns, key := kept.table(), kept.tokens[0].Columns, kept.tokens[0].Key
	keys := "SELECT " + pg.List(key) + " FROM fresh"
	if len(leaving.tokens) > 0 {
		keys += fmt.Sprintf(" UNION SELECT %s FROM (%s) s WHERE %s",
			pg.List(key), leaving.union(ranked(key)...), kept.notOutranked())
	}
	const onceDeleted = "(SELECT count(*) FROM former) >= 0"
	sameKey := pg.Each(key, "t.%[1]s = s.%[1]s", " AND ")
	changed := fmt.Sprintf("SELECT %s%s FROM fresh s JOIN former t ON %s WHERE %s",
		pg.Each(columns, "s.%s", ", "), pg.Each(others, ", t.%s", ""), sameKey, onceDeleted)
	added := fmt.Sprintf("SELECT * FROM fresh s WHERE NOT EXISTS (SELECT FROM former t WHERE %s) AND %s",
		sameKey, onceDeleted)
	removal := fmt.Sprintf("DELETE FROM %s t USING (%s) s WHERE %s RETURNING t.*", table, keys, sameKey)
	return fmt.Sprintf("WITH fresh AS (%s), former AS (%s), changed AS (%s) %s", latest(kept, gone), removal,
		insertInto(table, slices.Concat(columns, others), nil, changed), insertInto(table, columns, nil, added))
}
