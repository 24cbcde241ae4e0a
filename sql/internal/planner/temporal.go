package planner

import (
	"slices"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

// versions is a table whose rows are the versions of each key.
type versions struct {
	*relation
	// key has nil for a part that is no longer among the columns.
	key []*expr.Expr
	// valid must hold of a version. One that fails it still replaces the version before.
	valid []*expr.Expr
}

// versionsOf looks through projections and filters for a table with a primary key, or for the latest row of each key.
func versionsOf(r *relation) (v versions, ok bool) {
	switch op := r.op.(type) {
	case *scan:
		return versions{relation: r, key: refs(op.key)}, op.key != nil
	case *selection:
		v, ok = versionsOf(r.input())
		v.valid = slices.Concat(v.valid, op.conditions)
		return v, ok
	case *ranking:
		if !op.keepsLatest(r.input()) {
			return v, false
		}
		return versions{relation: extend(r.origin, r.input(), binding{op.place, number(1, bigint)}), key: op.key}, true
	case *projection:
		v, ok = versionsOf(r.input())
		if !ok {
			return v, false
		}
		// The columns below stay, for the conditions and for the time.
		_, added := partition(op.bindings, func(b binding) bool { return v.has[b.id] != nil })
		v.relation = project(r.origin, v.relation, append(kept(v.columns), added...))
		for _, b := range added {
			v.roles[b.id] = r.roles[b.id]
		}
		v.key = mapped(v.key, func(part *expr.Expr) *expr.Expr {
			at := slices.IndexFunc(op.bindings, func(b binding) bool { return part != nil && sameColumn(b.value, part) })
			if at < 0 {
				return nil
			}
			return op.bindings[at].ref()
		})
		return v, true
	}
	return v, false
}

func sameColumn(a, b *expr.Expr) bool {
	return a.Op == expr.OpColumn && b.Op == expr.OpColumn && a.Index == b.Index
}

// A lookup adds to each row the version of a table's row that held at its time, and whether there was one.
type lookup struct {
	keys  [2][]*expr.Expr
	found *column
	// asOf is false for processing time, which takes the latest version.
	asOf bool
	// time is that of the rows, if it is an event time.
	time []*expr.Expr
}

// temporalJoin plans a join with a table FOR SYSTEM_TIME AS OF some time.
func (p *planner) temporalJoin(at origin, spec join, left, right *relation, time *expr.Expr) *relation {
	if table, ok := remoteOf(right); ok && left.roleOf(time).kind == processingTime {
		return p.lookupJoin(at, spec, left, right, table)
	}
	table, ok := versionsOf(right)
	byClock := left.roleOf(time).kind == processingTime
	isCompared := func(part *expr.Expr) bool {
		return p.comparing(at, part, spec.conditions, [2]*relation{left, right}) >= 0
	}
	if compared, _ := partition(table.key, isCompared); byClock && (!ok || len(compared) < len(table.key)) {
		return p.lookUpAll(at, spec, left, right)
	}
	if !ok {
		right.Fail("FOR SYSTEM_TIME AS OF an event time needs a table with a PRIMARY KEY, " +
			"or a view that keeps the latest row of each key")
	}
	op := &lookup{found: p.newColumn("found", boolean, "found"), asOf: !byClock}
	if op.asOf {
		left, table.relation = p.byEventTime(at, left, time), p.byOwnTime(at, table.relation)
		op.time = []*expr.Expr{time}
	}
	// What the table's columns are made of may be among the left side's too, so only these few are read.
	stored := kept(right.columns)
	valid := p.define("valid", allOf(append([]*expr.Expr{truth(true)}, table.valid...)))
	if table.valid != nil {
		stored = append(stored, valid)
	}
	sides, rest := [2]*relation{left, project(at, table.relation, stored)}, slices.Clone(spec.conditions)
	for _, part := range table.key {
		found := p.comparing(at, part, rest, sides)
		if found < 0 {
			at.Fail("the ON of a temporal join must compare each column of the table's key with =")
		}
		key, _ := p.keyPair(at, rest[found], sides)
		op.keys[0], op.keys[1] = append(op.keys[0], key[0]), append(op.keys[1], key[1])
		rest = slices.Delete(rest, found, found+1)
	}
	if table.valid != nil {
		rest = append(rest, valid.ref())
	}
	columns := slices.Concat(left.columns, sides[1].columns, []*column{op.found})
	r := newRelation(at, op, columns, left.roles, sides[:]...)
	matches := allOf(append([]*expr.Expr{op.found.ref()}, rest...))
	if spec.kind == plan.Inner {
		return project(at, p.filter(at, r, matches), kept(slices.Concat(left.columns, right.columns)))
	}
	out := kept(slices.Concat(left.columns, right.columns))
	if len(rest) > 0 {
		r = p.steady(at, r, &matches)
		for i, c := range right.columns {
			out[len(left.columns)+i].value = choose(matches, c.ref(), null(c.Type))
		}
	}
	return project(at, r, out)
}

// comparing returns the index of the condition that makes a join's key of a column, which may be nil, or else -1.
func (p *planner) comparing(at origin, part *expr.Expr, conditions []*expr.Expr, sides [2]*relation) int {
	return slices.IndexFunc(conditions, func(condition *expr.Expr) bool {
		a, b, _ := equality(condition)
		_, isKey := p.keyPair(at, condition, sides)
		if !isKey || part == nil {
			return false
		}
		return sameColumn(a, part) || sameColumn(b, part)
	})
}

// lookUpAll plans a lookup that may find several rows. The table becomes one with a list of rows for each key.
func (p *planner) lookUpAll(at origin, spec join, left, right *relation) *relation {
	own, conditions := partition(spec.conditions, right.covers)
	names := numbered(len(right.columns))
	op, lists := &lookup{found: p.newColumn("found", boolean, "found")}, p.wholeGroup(at, p.filter(at, right, own...))
	lists.ttl = 0
	var rest []*expr.Expr
	for _, condition := range conditions {
		key, isKey := p.keyPair(at, condition, [2]*relation{left, right})
		if !isKey {
			rest = append(rest, condition)
			continue
		}
		index := lists.addKey(nil, key[1])
		op.keys[0], op.keys[1] = append(op.keys[0], key[0]), append(op.keys[1], lists.keys[index].ref())
	}
	switch {
	case lists.keys == nil:
		at.Fail("the ON of a lookup must compare a column of the table with =")
	case rest != nil && spec.kind != plan.Inner:
		at.Fail("a LEFT lookup by other than the table's PRIMARY KEY is supported only with = and filters of the table")
	}
	record := spelled("ROW", expr.Record(names, refs(right.columns)), refs(right.columns)...)
	list := lists.add(plan.AggregateCall{Function: plan.Collect, Argument: record, Limit: everyRow})
	table := lists.result()
	found := newRelation(at, op, slices.Concat(left.columns, table.columns, []*column{op.found}), left.roles, left, table)
	r, one := p.expand(at, found, retyped(list, list.Type.Nullable()), spec.kind != plan.Inner)
	out := kept(left.columns)
	for i, c := range right.columns {
		out = append(out, binding{c, member(one, names[i])})
	}
	return p.filter(at, project(at, r, out), rest...)
}

// byOwnTime has a table's rows travel at its event time.
func (p *planner) byOwnTime(at origin, r *relation) *relation {
	first := slices.IndexFunc(r.columns, func(c *column) bool { return r.roles[c.id].kind == eventTime })
	if first < 0 {
		at.Fail("to be joined as of an event time, the table needs a WATERMARK")
	}
	return p.byEventTime(at, r, r.columns[first].ref())
}

func (op *lookup) reads(idSet) []*expr.Expr { return slices.Concat(op.keys[0], op.keys[1], op.time) }

func (op *lookup) emit(s step) flow {
	rows, table := s.flow(0), s.flow(1)
	own, fetched := s.passedOrRead(0), append(s.passed(1), op.found)
	sides := [2]plan.Side{rows.side(op.keys[0], own), table.side(op.keys[1], s.passed(1))}
	var node plan.Op = &plan.LookupAsOf{Sides: sides}
	if !op.asOf {
		node = &plan.Lookup{Key: sides[0].Key, Columns: sides[0].Columns, Table: sides[1]}
		s.preload(rows, table)
	}
	out := flowOf(s.add("lookup", node, rows, table), slices.Concat(own, fetched))
	if rows.node.Changes {
		return s.pin(out, own, fetched)
	}
	return out
}

// preload has the table's sources read before the rows that look it up, unless those come from the same.
func (s step) preload(rows, table flow) {
	others := plan.Input{From: rows.node}.Upstream()
	for _, n := range (plan.Input{From: table.node}).Upstream() {
		if source, ok := n.Op.(*plan.Source); ok && !slices.Contains(others, n) {
			source.Preload = true
		}
	}
}
