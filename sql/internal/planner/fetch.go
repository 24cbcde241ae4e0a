package planner

import (
	"maps"
	"slices"

	"github.com/weirstream/weir/sql/internal/connect"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

// A remote is a table in a database, as it shows through projections and filters.
type remote struct {
	scan   *scan
	stored []*column
	// values has each visible column, and conditions what a row must meet, over the stored columns.
	values     flow
	conditions []*expr.Expr
}

func remoteOf(r *relation) (t remote, ok bool) {
	switch op := r.op.(type) {
	case *scan:
		return remote{scan: op, stored: r.columns, values: substitution(kept(r.columns))}, connect.CanFetch(op.table)
	case *selection:
		t, ok = remoteOf(r.input())
		if ok {
			t.conditions = slices.Concat(t.conditions, mapped(op.conditions, t.values.lower))
		}
	case *projection:
		t, ok = remoteOf(r.input())
		if ok {
			lowered := mapped(op.bindings, func(b binding) binding { return binding{b.column, t.values.lower(b.value)} })
			t.values = substitution(lowered)
		}
	}
	return t, ok
}

// substitution returns a flow without a node, which puts each binding's value in the place of its column.
func substitution(bindings []binding) flow {
	f := flow{values: map[int]*expr.Expr{}}
	for _, b := range bindings {
		f.values[b.id] = b.value
	}
	return f
}

// A fetch adds to each row an array of the rows that a database has for it.
type fetch struct {
	remote
	// key has stored columns, each with the value to look for.
	key []binding
	// rest is what else a fetched row must meet. It reads the stored columns, and the given ones of the input.
	rest  []*expr.Expr
	given []*column
	rows  *column
}

// lookupJoin plans a join with a table in a database FOR SYSTEM_TIME AS OF processing time.
func (p *planner) lookupJoin(at origin, spec join, left, right *relation, table remote) *relation {
	op, pair := &fetch{remote: table, rest: table.conditions}, substitution(kept(left.columns))
	maps.Copy(pair.values, table.values.values)
	for _, condition := range mapped(spec.conditions, pair.lower) {
		isKey := op.addKey(condition, left)
		if !isKey {
			op.rest = append(op.rest, condition)
		}
	}
	if len(op.key) == 0 {
		at.Fail("the ON of a lookup join must compare a column of the table with =")
	}
	op.given = idsIn(op.rest...).columns(left.columns)
	meaning := "rows of " + table.scan.table.Name
	op.rows = p.newColumn("", types.ArrayOf(types.RowOf(table.scan.table.Schema())), meaning)
	fetched := newRelation(at, op, slices.Concat(left.columns, []*column{op.rows}), left.roles, left)

	isLeft := spec.kind != plan.Inner
	r, record := p.expand(at, fetched, op.rows.ref(), isLeft)
	fields, out := op.fieldsOf(record), kept(slices.Concat(left.columns, right.columns))
	for i, c := range right.columns {
		value := fields.lower(table.values.lower(c.ref()))
		if isLeft {
			value = choose(p.call(at.Pos, "IS NULL", record), null(c.Type), value)
		}
		out[len(left.columns)+i].value = value
	}
	return project(at, r, out)
}

// addKey lets the database test a condition if it can, and reports whether that settles it.
func (op *fetch) addKey(condition *expr.Expr, left *relation) (settled bool) {
	a, b, nullSafe := equality(condition)
	if a == nil || nullSafe {
		return false
	}
	for _, sides := range [][2]*expr.Expr{{a, b}, {b, a}} {
		value := sides[1]
		at := slices.IndexFunc(op.stored, func(c *column) bool { return sameColumn(c.ref(), sides[0]) })
		if at < 0 || !left.covers(value) {
			continue
		}
		c := op.stored[at]
		isTaken := slices.ContainsFunc(op.key, func(part binding) bool { return part.id == c.id })
		bothNumbers := value.Type.Kind.IsNumber() && c.Type.Kind.IsNumber()
		isComparable := bothNumbers || value.Type.Kind == c.Type.Kind
		if isTaken || !isComparable {
			return false
		}
		op.key = append(op.key, binding{c, value})
		return true
	}
	return false
}

// fieldsOf returns what reads the stored columns from a fetched row.
func (op *fetch) fieldsOf(record *expr.Expr) flow {
	return substitution(mapped(op.stored, func(c *column) binding { return binding{c, member(record, c.Name)} }))
}

func (op *fetch) reads(idSet) []*expr.Expr {
	return append(mapped(op.key, func(part binding) *expr.Expr { return part.value }), refs(op.given)...)
}

func (op *fetch) emit(s step) flow {
	in, passed := s.flow(0), s.passedOrRead(0)
	out, err := connect.Fetch(op.scan.table, op.scan.environment)
	failAt(s.Pos, err)
	out.Columns, out.Given = in.columns(kept(passed)), in.columns(kept(op.given))
	for _, part := range op.key {
		out.Key = append(out.Key, plan.Column{Name: part.Name, Expr: in.lower(part.value)})
	}
	if len(op.rest) > 0 {
		schema := append(out.Given.Schema(), types.Field{Name: "row", Type: out.RowType()})
		pair := op.fieldsOf(expr.Column(schema, len(op.given)))
		maps.Copy(pair.values, rowOf(schema, op.given).values)
		out.Condition = pair.lower(allOf(op.rest))
	}
	fetched := flowOf(s.add("lookup", out, in), slices.Concat(passed, []*column{op.rows}))
	if in.node.Changes {
		return s.pin(fetched, passed, []*column{op.rows})
	}
	return fetched
}
