package pglog

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/internal/warning"
)

// layout is all of a table's definition that its copy depends on. A position holds it.
type layout struct {
	OID         uint32 `json:"oid"`
	Schema      string `json:"schema"`
	Name        string `json:"name"`
	Partitioned bool   `json:"partitioned,omitempty"`
	// Columns has those that are read, in the table's order.
	Columns []attribute `json:"columns"`
	// Key names the columns by which the log identifies a row. It is empty where that takes all of them.
	Key []string `json:"key,omitempty"`
	// Partitions and Published change when rows may have come or gone without a word in the log.
	Partitions string `json:"partitions,omitempty"`
	Published  string `json:"published"`
}

type attribute struct {
	column
	// Logged is the type and modifier by which the log knows the column. It does not see through a domain.
	Logged string `json:"logged"`
	Number string `json:"number"`
	// filled says that rows which are older than the column may have a value in it.
	filled bool
}

func (l *layout) String() string { return l.Schema + "." + l.Name }

// relation names the table's own rows in a statement.
func (l *layout) relation() string {
	if l.Partitioned {
		return pg.Quote(l.Schema, l.Name)
	}
	return "ONLY " + pg.Quote(l.Schema, l.Name)
}

func (l *layout) oid() string { return strconv.FormatUint(uint64(l.OID), 10) }

func (l *layout) shape() Row {
	columns := make([]column, len(l.Columns))
	for i, a := range l.Columns {
		columns[i] = a.column
	}
	return describing(columns)
}

func (l *layout) names() (names []string) {
	for _, a := range l.Columns {
		names = append(names, a.Name)
	}
	return names
}

func quoted(names []string) string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = pg.Quote(name)
	}
	return strings.Join(all, ", ")
}

// outdatedBy says why rows that were read under this layout may not be those of the table as it is now, or returns "".
func (l *layout) outdatedBy(now *layout) string {
	isSame := func(a, b attribute) bool { return a.Name == b.Name && a.Number == b.Number && a.Logged == b.Logged }
	kept := min(len(l.Columns), len(now.Columns))
	added := now.Columns[kept:]
	grewWithoutKey := len(added) > 0 && len(l.Key) == 0
	switch {
	case l.OID != now.OID:
		return "it is another table than before"
	case l.Published != now.Published:
		return "its publication has changed"
	case l.Partitions != now.Partitions:
		return "its partitions have changed"
	case !slices.Equal(l.Key, now.Key):
		return "its key has changed"
	case !slices.EqualFunc(l.Columns, now.Columns[:kept], isSame) || grewWithoutKey:
		return "its columns have changed"
	case slices.ContainsFunc(added, func(a attribute) bool { return a.filled }):
		return "it has a new column with a value for its old rows"
	}
	return ""
}

const (
	tableFacts = `SELECT relreplident, relpersistence = 'p', has_table_privilege(oid, 'SELECT'), row_security_active(oid),
  (SELECT md5(string_agg(p.relfilenode::text, ' ' ORDER BY p.oid)) FROM pg_partition_tree(c.oid) t
    JOIN pg_class p ON p.oid = t.relid WHERE t.isleaf AND t.level > 0),
  (SELECT min(t.relid::text) FROM pg_partition_tree(c.oid) t
    JOIN pg_class p ON p.oid = t.relid WHERE t.isleaf AND p.relreplident <> c.relreplident),
  quote_ident(current_user),
  (SELECT min(inhrelid::regclass::text) FROM pg_inherits WHERE inhparent = c.oid AND c.relkind = 'r')
FROM pg_class c WHERE oid = $1`
	attributeFacts = `SELECT attname, atttypid || ' ' || atttypmod, attnum,
  atthasmissing OR atthasdef OR attnotnull OR t.typdefaultbin IS NOT NULL
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped`
	// A deferrable key may be shared by two rows for a moment, so the log never identifies a row by it.
	uniqueKeys = `SELECT i.indexrelid, i.indisprimary, i.indisreplident, a.attname
FROM pg_index i, unnest(i.indkey) WITH ORDINALITY k(number, place), pg_attribute a
WHERE i.indrelid = $1 AND i.indisunique AND i.indisvalid AND i.indimmediate AND i.indpred IS NULL
  AND i.indexprs IS NULL AND k.place <= i.indnkeyatts AND a.attrelid = i.indrelid AND a.attnum = k.number
ORDER BY i.indexrelid, k.place`
)

// describe returns a table's layout but for Published, or says what keeps the job from reading it.
func describe(ctx context.Context, conn *pg.Conn, spec *Table) (*layout, error) {
	table, err := conn.Describe(ctx, spec.Name)
	if err != nil {
		return nil, err
	}
	l := &layout{OID: table.OID, Schema: table.Schema, Name: table.Name, Partitioned: table.Kind == 'p'}
	found, err := conn.Query(ctx, tableFacts, l.oid())
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("the table %v has just been dropped", l)
	}
	facts := found[0]
	identity, isLogged, isReadable, hidesRows := facts[0], facts[1] == "t", facts[2] == "t", facts[3] == "t"
	oddPartition, user, heir := facts[5], facts[6], facts[7]
	l.Partitions = facts[4]
	switch {
	case table.Kind != 'r' && table.Kind != 'p' || !isLogged:
		return nil, fmt.Errorf("%v is a view or an unlogged or foreign table, so the log has no changes to it; "+
			"name an ordinary table", l)
	case !isReadable:
		return nil, fmt.Errorf("the user may not read the table %v; run GRANT SELECT ON %s TO %s", l, table.SQL(), user)
	case hidesRows:
		return nil, fmt.Errorf("row-level security hides rows of %v that the log would show; "+
			"run ALTER ROLE %s BYPASSRLS", l, user)
	case oddPartition != "":
		return nil, fmt.Errorf("the partition %s has another REPLICA IDENTITY than its table %v; give all the same",
			oddPartition, l)
	}
	if heir != "" {
		warning.Once("InheritedTable", l.String(), "The job reads only the rows of %v itself, and not those of tables "+
			"that inherit from it, such as %s. Give each a source of its own.", l, heir)
	}
	if err := l.findKey(ctx, conn, table, spec, identity); err != nil {
		return nil, err
	}
	return l, l.findColumns(ctx, conn, table, spec)
}

func (l *layout) findKey(ctx context.Context, conn *pg.Conn, table *pg.Table, spec *Table, identity string) error {
	found, err := conn.Query(ctx, uniqueKeys, l.oid())
	if err != nil {
		return err
	}
	unique := map[string][]string{}
	for _, each := range found {
		index, isPrimary, isIdentity, name := each[0], each[1] == "t", each[2] == "t", each[3]
		unique[index] = append(unique[index], name)
		byIndex := isIdentity && identity == "i"
		byPrimaryKey := isPrimary && (identity == "d" || identity == "f")
		if byIndex || byPrimaryKey {
			l.Key = append(l.Key, name)
		}
	}
	// Were such a table published, the database would refuse its application's updates and deletes.
	switch {
	case identity == "n":
		return fmt.Errorf("the table %v has REPLICA IDENTITY NOTHING, so the log does not say which row is changed; "+
			"run ALTER TABLE %s REPLICA IDENTITY DEFAULT, or FULL if it has no primary key", l, table.SQL())
	case len(l.Key) == 0 && identity != "f":
		return fmt.Errorf("the table %v has no primary key, or a deferrable one, so the log does not say which row is "+
			"changed; add one, or run ALTER TABLE %s REPLICA IDENTITY FULL", l, table.SQL())
	case len(spec.Key) == 0:
		return nil
	}
	declared, err := namesIn(table, spec.Key)
	if err != nil {
		return err
	}
	for _, key := range unique {
		if isWithin(key, declared) {
			return nil
		}
	}
	if len(table.Key) > 0 && isWithin(table.Key, declared) {
		return nil
	}
	return fmt.Errorf("the job takes (%s) for the primary key of %v, but no unique index says so; "+
		"give the table's own key, or none", strings.Join(spec.Key, ", "), l)
}

func isWithin(some, all []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

// namesIn returns the table's own spelling of the names of columns.
func namesIn(table *pg.Table, names []string) ([]string, error) {
	positions, err := table.Positions(names)
	return table.Names(positions), err
}

func (l *layout) findColumns(ctx context.Context, conn *pg.Conn, table *pg.Table, spec *Table) error {
	spell := spec.Spell
	if spell == nil {
		spell = func(t *pg.Table) ([]string, error) { return namesIn(t, spec.Columns) }
	}
	needed, err := spell(table)
	if err != nil {
		return err
	}
	needed = append(needed, l.Key...)
	found, err := conn.Query(ctx, attributeFacts, l.oid())
	if err != nil {
		return err
	}
	for _, c := range table.Columns {
		isNeeded := slices.Contains(needed, c.Name)
		at := slices.IndexFunc(found, func(facts []string) bool { return facts[0] == c.Name })
		isWanted := isNeeded || len(spec.Columns) == 0
		switch {
		case c.Generated && isNeeded:
			return fmt.Errorf("the column %q of %v is generated, so the log leaves it out; compute it in the job", c.Name, l)
		case !c.Generated && at >= 0 && isWanted:
			l.Columns = append(l.Columns, attribute{
				column: column{c.Name, storedType(c.Type)},
				Logged: found[at][1], Number: found[at][2], filled: found[at][3] == "t",
			})
		}
	}
	_, err = spec.prepare(l)
	return err
}

func (t *Table) prepare(l *layout) (timeOf func(Row) int64, err error) {
	columns, err := ParseShape(l.shape().Cells)
	if err == nil {
		timeOf, err = t.Prepare(columns)
	}
	if err != nil {
		return nil, fmt.Errorf("table %v: %w", l, err)
	}
	return timeOf, nil
}
