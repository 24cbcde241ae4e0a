package pg

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Table is a table or a view as the catalog has it.
type Table struct {
	OID          uint32
	Schema, Name string
	// Kind is pg_class.relkind: 'r' for a table, 'p' for a partitioned one, 'v' for a view, and so on.
	Kind    byte
	Columns []Column
	// Key has the names of the primary key's columns, in its order.
	Key []string
}

// Column is a column of a [Table].
type Column struct {
	Name string
	Type Type
	// Generated says that the column is computed from others, and cannot be written.
	NotNull, HasDefault, Generated bool
}

// Type is a column's type.
type Type struct {
	// OID and Modifier are those of the type that a domain is based on.
	OID      uint32
	Modifier int32
	// SQL spells the type as it was declared, ready for a statement. Bare is the base type without its modifier.
	SQL, Bare string
	// Element is set for an array.
	Element *Type
}

func (t *Table) String() string { return t.Schema + "." + t.Name }

// SQL returns the table's name for a statement.
func (t *Table) SQL() string { return Quote(t.Schema, t.Name) }

// Column returns the column with that name or, failing that, the only one that differs from it just in case.
func (t *Table) Column(name string) (Column, error) {
	at, err := t.Position(name)
	if err != nil {
		return Column{}, err
	}
	return t.Columns[at], nil
}

// Position returns the index of [Table.Column].
func (t *Table) Position(name string) (int, error) {
	var alike []int
	var all []string
	for i, c := range t.Columns {
		if c.Name == name {
			return i, nil
		}
		if strings.EqualFold(c.Name, name) {
			alike = append(alike, i)
		}
		all = append(all, c.Name)
	}
	if len(alike) != 1 {
		return 0, fmt.Errorf("the table %v has no column %q; it has %s", t, name, strings.Join(all, ", "))
	}
	return alike[0], nil
}

// Positions returns the index of each name's column.
func (t *Table) Positions(names []string) (positions []int, err error) {
	for _, name := range names {
		at, err := t.Position(name)
		if err != nil {
			return nil, err
		}
		positions = append(positions, at)
	}
	return positions, nil
}

// Names returns the names of the columns at those positions.
func (t *Table) Names(positions []int) (names []string) {
	for _, at := range positions {
		names = append(names, t.Columns[at].Name)
	}
	return names
}

const namePart = `("(?:[^"\x00]|"")+"|[^."\x00]+)`

var tableName = regexp.MustCompile(`^(?:` + namePart + `\.)?` + namePart + `$`)

// CheckName returns what is wrong with the name of a table, which may have a schema and SQL's double quotes.
func CheckName(name string) error {
	if !tableName.MatchString(strings.TrimSpace(name)) {
		return fmt.Errorf(`%q is no name of a table; write orders, shop.orders or shop."Old.Orders"`, name)
	}
	return nil
}

// spellings returns the identifiers that a name may mean: as PostgreSQL folds it, and as it was written.
func spellings(name string) []string {
	var folded, exact []string
	for _, part := range tableName.FindStringSubmatch(strings.TrimSpace(name))[1:] {
		if strings.HasPrefix(part, `"`) {
			folded, exact = append(folded, part), append(exact, part)
		} else if part != "" {
			folded, exact = append(folded, Quote(strings.ToLower(part))), append(exact, Quote(part))
		}
	}
	return []string{strings.Join(folded, "."), strings.Join(exact, ".")}
}

const (
	findTable = `SELECT c.oid, n.nspname, c.relname, c.relkind
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid = coalesce(to_regclass($1), to_regclass($2)) AND c.relkind IN ('r', 'p', 'v', 'm', 'f')`
	listColumns = `SELECT attname, atttypid, atttypmod, attnotnull, atthasdef OR attidentity <> '', attgenerated <> ''
FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum`
	listKey = `SELECT a.attname FROM pg_constraint c, unnest(c.conkey) WITH ORDINALITY k(number, place), pg_attribute a
WHERE c.conrelid = $1 AND c.contype = 'p' AND a.attrelid = c.conrelid AND a.attnum = k.number ORDER BY k.place`
	findType = `SELECT format_type(oid, $2), format_type(oid, -1), typbasetype, typtypmod,
CASE WHEN typinput = 'array_in'::regproc THEN typelem ELSE 0 END FROM pg_type WHERE oid = $1`
)

// Describe looks a table up by a name that [CheckName] takes. One without a schema is sought on the search path.
func (c *Conn) Describe(ctx context.Context, name string) (*Table, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	found, err := c.Query(ctx, findTable, spellings(name)...)
	if err != nil {
		return nil, fmt.Errorf("looking for the table %s: %w", name, err)
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("the database has no table %s; create it, or correct its name or schema", name)
	}
	oid := found[0][0]
	t := &Table{OID: uint32(number(oid)), Schema: found[0][1], Name: found[0][2], Kind: found[0][3][0]}
	columns, err := c.Query(ctx, listColumns, oid)
	if err != nil {
		return nil, err
	}
	known := map[[2]string]Type{}
	for _, column := range columns {
		id := [2]string(column[1:3])
		if _, ok := known[id]; !ok {
			known[id], err = c.TypeOf(ctx, uint32(number(id[0])), int32(number(id[1])))
		}
		if err != nil {
			return nil, err
		}
		t.Columns = append(t.Columns, Column{
			Name: column[0], Type: known[id],
			NotNull: column[3] == "t", HasDefault: column[4] == "t", Generated: column[5] == "t",
		})
	}
	key, err := c.Query(ctx, listKey, oid)
	t.Key = slices.Concat(key...)
	return t, err
}

// TypeOf looks a type up. One that has been dropped has only its OID.
func (c *Conn) TypeOf(ctx context.Context, oid uint32, modifier int32) (Type, error) {
	t := Type{OID: oid, Modifier: modifier}
	found, err := c.Query(ctx, findType, fmt.Sprint(oid), fmt.Sprint(modifier))
	if err != nil || len(found) == 0 {
		return t, err
	}
	base, baseModifier, element := number(found[0][2]), number(found[0][3]), number(found[0][4])
	t.Bare = found[0][1]
	switch {
	case base != 0:
		t, err = c.TypeOf(ctx, uint32(base), int32(baseModifier))
	case element != 0:
		t.Element = new(Type)
		*t.Element, err = c.TypeOf(ctx, uint32(element), modifier)
	}
	t.SQL = found[0][0]
	return t, err
}

// number reads an integer of the catalog.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64) // The server spelled it.
	return n
}
