package planner

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

// tables is a relation with the names that its columns have in a query.
type tables struct {
	*relation
	fields []field
}

func (p *planner) from(at origin, t *syntax.Table, outer *scope, ttls stateTTLs) tables {
	switch {
	case t == nil:
		return tables{relation: p.oneRow(at)}
	case t.AsOf != nil:
		t.AsOf.Fail("FOR SYSTEM_TIME AS OF is supported only on the right side of a join")
	}
	return p.table(t, outer, ttls)
}

func (p *planner) table(t *syntax.Table, outer *scope, ttls stateTTLs) tables {
	at := p.at(t.Pos)
	switch {
	case t.Join != nil:
		joined := p.joinTables(at, t.Join, outer, ttls)
		if t.Alias == "" {
			return joined
		}
		b := binder{planner: p, scope: &scope{fields: joined.fields}}
		return aliased(t, "", project(at, joined.relation, b.star(&syntax.Expr{Pos: t.Pos})))
	case t.Query != nil:
		return aliased(t, "", p.query(t.Query, outer))
	case t.Match != nil:
		return aliased(t, "", p.match(at, t.Match, outer))
	case t.Function == nil:
		return aliased(t, t.Name[len(t.Name)-1].Name, p.instance(at, p.lookUp(t, outer)))
	case t.Function.Is("UNNEST"):
		return aliased(t, "", p.unnest(t, p.oneRow(at), outer, false))
	case !windowKinds[t.Function.Name]:
		t.Function.Fail("the table function %s is not supported; there are TUMBLE, HOP, CUMULATE, SESSION and UNNEST",
			t.Function.Name)
	}
	return aliased(t, "", p.windowTable(at, t.Function, outer))
}

// aliased names a table and its columns as the query does.
func aliased(t *syntax.Table, name string, r *relation) tables {
	if t.Alias != "" {
		name = t.Alias
	}
	fields := fieldsOf(name, r.columns)
	if t.Columns != nil {
		checkNames(t.Columns, len(fields))
		for i := range fields {
			fields[i].name = t.Columns[i].Name
		}
	}
	return tables{r, fields}
}

var joinTypes = map[string]plan.JoinType{
	"INNER": plan.Inner, "LEFT": plan.Left, "RIGHT": plan.Right, "FULL": plan.Full,
}

func (p *planner) joinTables(at origin, j *syntax.Join, outer *scope, ttls stateTTLs) tables {
	kind, left := joinTypes[j.Type], p.from(at, j.Left, outer, ttls)
	isUnnest := j.Right.Function != nil && j.Right.Function.Is("UNNEST")
	seen := outer
	if j.Right.Lateral || isUnnest {
		seen = &scope{parent: outer, fields: left.fields}
	}
	if kind.GivesAlone(1) && (seen != outer || j.Right.AsOf != nil) {
		at.Fail("a %s JOIN with UNNEST, LATERAL or FOR SYSTEM_TIME AS OF is not supported", j.Type)
	}
	onTrue := j.On != nil && j.On.Kind == syntax.Boolean && j.On.Text == "TRUE"
	hasNoCondition := j.On == nil && j.Using == nil && !j.Natural
	alwaysHolds := onTrue || hasNoCondition
	if isUnnest && kind == plan.Left && alwaysHolds {
		r := p.unnest(j.Right, left.relation, seen, true)
		elements := aliased(j.Right, "", project(at, r, kept(r.columns[len(left.columns):])))
		return tables{r, slices.Concat(left.fields, elements.fields)}
	}
	right := p.table(j.Right, seen, ttls)
	checkAliases(j.Right, left.fields, right.fields)
	if kind.GivesAlone(1) {
		left = p.asSide(at, left, 0, true)
	}
	right = p.asSide(at, right, left.tables+1, kind.GivesAlone(0))

	both := &scope{parent: outer, fields: slices.Concat(left.fields, right.fields)}
	conditions, merged := p.using(at, j, both, len(left.fields))
	// The subqueries of an inner join's ON are those of a WHERE.
	var later *syntax.Expr
	if kind == plan.Inner && j.Right.AsOf == nil && mentions(j.On, isSubquery) {
		later = j.On
	} else {
		b := binder{planner: p, scope: both, clause: "the ON of this join"}
		conditions = append(conditions, b.conditions(j.On)...)
	}
	op := join{kind: kind, conditions: conjuncts(conditions)}
	op.ttl[0], op.ttl[1] = p.ttlFor(ttls, left.fields), p.ttlFor(ttls, right.fields)
	var r *relation
	switch {
	case j.Right.AsOf != nil:
		b := binder{planner: p, scope: &scope{fields: left.fields}, clause: "FOR SYSTEM_TIME AS OF"}
		r = p.temporalJoin(at, op, left.relation, right.relation, b.value(j.Right.AsOf))
	case seen != outer:
		r = p.lateralJoin(at, op, left.relation, right.relation)
	default:
		r = p.join(at, op, left.relation, right.relation)
	}
	r = extend(at, p.where(r, later, both), merged...)
	return tables{r, slices.Concat(fieldsOf("", columnsOf(merged)), both.fields)}
}

func checkAliases(t *syntax.Table, left, right []field) {
	taken := map[string]bool{}
	for _, f := range left {
		taken[f.table] = true
	}
	for _, f := range right {
		if f.table != "" && taken[f.table] {
			t.Fail("two tables here are called %q; give one another name with AS", f.table)
		}
	}
}

// asSide readies a join's input. A number goes into the meanings of its columns, to tell them from the other side's.
func (p *planner) asSide(at origin, t tables, number int, optional bool) tables {
	p.spend(at.Pos, len(t.columns))
	replacements := map[*column]*column{}
	bindings := mapped(t.columns, func(c *column) binding {
		b := p.define(c.Name, c.ref())
		b.Type.NotNull = c.Type.NotNull && !optional
		if number > 0 {
			b.meaning = shortened(fmt.Sprint(c.meaning, "#", number))
		}
		replacements[c] = b.column
		return b
	})
	r := project(at, t.relation, bindings)
	r.tables = max(r.tables, number)
	return tables{r, mapped(t.fields, func(f field) field {
		f.column = replacements[f.column]
		return f
	})}
}

// using returns the conditions of a USING or a natural join, and the column that it makes of each pair.
// It marks the pairs among the fields of both sides, of which that many are the left one's.
func (p *planner) using(at origin, j *syntax.Join, both *scope, width int) (
	conditions []*expr.Expr, merged []binding,
) {
	sides, names := [2]*scope{{fields: both.fields[:width]}, {fields: both.fields[width:]}}, j.Using
	for _, f := range sides[0].fields {
		name := syntax.Ident{Pos: at.Pos, Name: f.name}
		if j.Natural && !f.merged && sides[1].named(name) != nil {
			names = append(names, name)
		}
	}
	checkDistinct(names)
	for _, name := range names {
		left, right := sides[0].resolve([]syntax.Ident{name}), sides[1].resolve([]syntax.Ident{name})
		conditions = append(conditions, p.call(name.Pos, "=", left, right))
		value := left
		if joinTypes[j.Type].GivesAlone(1) {
			value = p.call(name.Pos, "COALESCE", left, right)
		}
		merged = append(merged, p.define(name.Name, value))
		for i, f := range both.fields {
			both.fields[i].merged = f.merged || f.name == name.Name
		}
	}
	return conditions, merged
}
