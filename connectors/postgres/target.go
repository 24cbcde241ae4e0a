package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/pg"
)

// A target is a sink's table, with the positions of the columns that it writes.
type target struct {
	*pg.Table
	key []int
	// always has the columns of every row. Those in optional have a default, and a row has them if its record does.
	always, optional []int
	// checks has the table's constraints that a single row can break. A stage enforces them too, so that such
	// a row fails the job before a checkpoint covers it. There are none where a trigger may yet mend the row.
	checks    []check
	triggered bool
}

type check struct {
	name, condition string
	columns         []string
}

func newTarget(table *pg.Table, key []string, given []int, open bool) (_ *target, err error) {
	t := &target{Table: table}
	t.key, err = table.Positions(key)
	if err != nil {
		return nil, fmt.Errorf("the sink's key: %w", err)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(given)))) < len(given) {
		return nil, fmt.Errorf("two fields go to the same column of %v, among %s; rename or drop one",
			t, strings.Join(t.Names(given), ", "))
	}
	for i, c := range table.Columns {
		isGiven, inKey := slices.Contains(given, i), slices.Contains(t.key, i)
		needsValue := open && !c.HasDefault
		switch {
		case c.Generated && (isGiven || inKey):
			return nil, t.generatedError(i)
		case inKey && !isGiven && !open:
			return nil, fmt.Errorf("the records have no field for %q, which is part of the sink's key", c.Name)
		case isGiven || inKey || needsValue:
			t.always = append(t.always, i)
		case open:
			t.optional = append(t.optional, i)
		}
	}
	return t, nil
}

// extends reports whether the table is an earlier one with more columns at its end.
func (t *target) extends(earlier *target) bool {
	isSame := func(a, b pg.Column) bool { return a.Name == b.Name && a.Type.SQL == b.Type.SQL }
	kept := len(earlier.Columns)
	return t.OID == earlier.OID && len(t.Columns) > kept && slices.EqualFunc(t.Columns[:kept], earlier.Columns, isSame)
}

func (t *target) generatedError(column int) error {
	return fmt.Errorf("PostgreSQL computes the column %q of %v itself; leave that field out", t.Columns[column].Name, t)
}

const (
	// The bits of tgtype are those of a trigger for each row, before an INSERT.
	findTriggers = `SELECT FROM pg_trigger WHERE tgtype & 7 = 7
AND (tgrelid = $1::oid OR tgrelid IN (SELECT relid FROM pg_partition_tree($1::oid)))`
	listChecks = `SELECT c.conname, pg_get_expr(c.conbin, c.conrelid), a.attname
FROM pg_constraint c JOIN pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = ANY (c.conkey)
WHERE c.conrelid = $1 AND c.contype = 'c' AND 0 < ALL (c.conkey)
AND coalesce(to_jsonb(c) ->> 'conenforced', 'true') = 'true' ORDER BY c.oid`
)

// load reads the table's constraints, and has the server say whether it would take the sink's statements.
func (t *target) load(ctx context.Context, conn *pg.Conn) error {
	triggers, err := conn.Query(ctx, findTriggers, fmt.Sprint(t.OID))
	if err != nil {
		return err
	}
	t.triggered = len(triggers) > 0
	if !t.triggered {
		if err := t.loadChecks(ctx, conn); err != nil {
			return err
		}
	}
	return t.rehearse(ctx, conn)
}

func (t *target) loadChecks(ctx context.Context, conn *pg.Conn) error {
	for i, c := range t.Columns {
		if c.NotNull && !c.HasDefault && !slices.Contains(t.always, i) {
			return fmt.Errorf("the column %q of %v is NOT NULL and has no default, but the records have no field for it",
				c.Name, t)
		}
	}
	rows, err := conn.Query(ctx, listChecks, fmt.Sprint(t.OID))
	for _, r := range rows {
		if len(t.checks) == 0 || t.checks[len(t.checks)-1].name != r[0] {
			t.checks = append(t.checks, check{name: r[0], condition: r[1]})
		}
		last := &t.checks[len(t.checks)-1]
		last.columns = append(last.columns, r[2])
	}
	return err
}

// rehearse plans an insert without running it, which checks privileges and the key's index.
func (t *target) rehearse(ctx context.Context, conn *pg.Conn) error {
	const noSuchIndex = "42P10"
	if len(t.always) == 0 {
		return nil
	}
	nulls := "SELECT " + strings.Repeat("NULL, ", len(t.always)-1) + "NULL WHERE false"
	err := conn.Run(ctx, "EXPLAIN "+insertInto(t.SQL(), t.Names(t.always), t.Names(t.key), nulls))
	switch {
	case pg.Code(err) == noSuchIndex:
		return fmt.Errorf("the table %v has no primary key or unique index on the sink's key (%s); add one",
			t, strings.Join(t.Names(t.key), ", "))
	case err != nil:
		return fmt.Errorf("cannot write to %v: %w", t, err)
	}
	return nil
}

// definition spells the columns and constraints of a stage that holds those columns.
func (t *target) definition(columns []int, deletes bool) string {
	var parts []string
	for _, at := range columns {
		c := t.Columns[at]
		part := pg.Quote(c.Name) + " " + c.Type.SQL
		if c.NotNull && !t.triggered {
			part += " NOT NULL"
		}
		parts = append(parts, part)
	}
	if len(t.key) > 0 {
		parts = append(parts, orderColumn+" bigint")
	}
	names := t.Names(columns)
	isMissing := func(name string) bool { return !slices.Contains(names, name) }
	for _, c := range t.checks {
		if !deletes && !slices.ContainsFunc(c.columns, isMissing) {
			parts = append(parts, "CONSTRAINT "+pg.Quote(c.name)+" CHECK ("+c.condition+")")
		}
	}
	return strings.Join(parts, ", ")
}
