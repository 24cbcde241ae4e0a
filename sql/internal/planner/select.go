package planner

import (
	"slices"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// selectFrom plans a SELECT, with the columns that an ORDER BY after it needs.
func (p *planner) selectFrom(s *syntax.Select, orderBy []syntax.Order, outer *scope) ordered {
	at, ttls := p.at(s.Pos), p.stateTTLs(s.Hints)
	from := p.from(at, s.From, outer, ttls)
	ttls.checkUsed(from.fields)
	rows := &scope{parent: outer, fields: from.fields}
	r := p.where(from.relation, s.Where, rows)

	// The clauses are all bound first, since only then is it known which aggregates they call.
	results, ttl := rows, p.ttlFor(ttls, from.fields)
	if isGrouped(s, orderBy) {
		results = &scope{parent: outer, fields: from.fields, group: p.newGroup(at, s.GroupBy, rows, r, ttl)}
	}
	having := binder{planner: p, scope: results, clause: "HAVING", stage: &stage{}}
	b := binder{planner: p, scope: results, clause: "SELECT", stage: &stage{}, windows: namedWindows(s.Windows)}
	holds, items := having.conditions(s.Having), b.items(s.Items)
	qualifies := b.withAliases("QUALIFY", items, false).conditions(s.Qualify)
	order := b.withAliases("ORDER BY", items, true).order(orderBy, valuesOf(items))

	if results.group != nil {
		r = results.group.result()
	}
	r = p.filter(at, having.stage.over(r), holds...)
	r = p.filter(at, b.stage.over(r), qualifies...)
	visible := columnsOf(items)
	for i, criterion := range order {
		place := slices.IndexFunc(items, func(item binding) bool { return same(item.value, criterion.By) })
		if place < 0 && s.Distinct {
			orderBy[i].By.Fail("with DISTINCT, ORDER BY takes only what is selected")
		}
		if place < 0 {
			place, items = len(items), append(items, p.define("", criterion.By))
		}
		order[i].By = items[place].ref()
	}
	r = project(at, r, items)
	if s.Distinct {
		r = p.distinct(at, r, ttl)
	}
	return ordered{r, visible, order}
}

func isGrouped(s *syntax.Select, orderBy []syntax.Order) bool {
	all := append(criteria(orderBy), s.Qualify)
	for _, item := range s.Items {
		all = append(all, item.Expr)
	}
	aggregates := slices.ContainsFunc(all, func(e *syntax.Expr) bool { return mentions(e, isAggregate) })
	return aggregates || s.GroupBy != nil || s.Having != nil
}

// conditions binds a clause that may be missing.
func (b binder) conditions(e *syntax.Expr) []*expr.Expr {
	if e == nil {
		return nil
	}
	return []*expr.Expr{b.condition(e)}
}

// withAliases returns a binder that knows the names of the items, either before or after those of the columns.
func (b binder) withAliases(clause string, items []binding, first bool) binder {
	aliases := &scope{fields: fieldsOf("", columnsOf(items))}
	b.clause = clause
	b.intercept = func(e *syntax.Expr) *expr.Expr {
		isBareName := e.Kind == syntax.Reference && len(e.Path) <= 1
		if !isBareName || !first && b.scope.named(e.Path[0]) != nil {
			return nil
		}
		c := aliases.named(e.Path[0])
		if c == nil {
			return nil
		}
		value := items[slices.Index(columnsOf(items), c)].value
		b.spend(e.Pos, len(idsInOrder(nil, value)))
		return value
	}
	return b
}

func (b binder) items(items []syntax.Item) (all []binding) {
	for _, item := range items {
		e, name := item.Expr, item.Alias
		switch {
		case e.Kind == syntax.Star && name == "":
			all = append(all, b.star(e)...)
			continue
		case name != "":
		case e.Kind == syntax.Reference:
			name = e.Path[len(e.Path)-1].Name
		case len(e.Args) == 0 && e.Is("CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP"):
			name = e.Name
		default:
			name = unnamed(len(all))
		}
		value := b.value(e)
		b.spend(e.Pos, typeSize(value.Type, maxWork))
		all = append(all, b.define(name, value))
	}
	return all
}

// typeSize counts the parts of a type, and stops soon after the limit.
func typeSize(t types.Type, limit int) int {
	size := 1
	for _, f := range t.Fields {
		if size <= limit {
			size += typeSize(f.Type, limit-size)
		}
	}
	return size
}

// star returns all columns, those of one table, or the fields of a nested row.
func (b binder) star(e *syntax.Expr) (all []binding) {
	for _, f := range b.scope.fields {
		isMergedAway := e.Path == nil && f.merged
		isOfOtherTable := e.Path != nil && f.table != e.Path[len(e.Path)-1].Name
		if isMergedAway || isOfOtherTable {
			continue
		}
		value := f.column.ref()
		if b.scope.group != nil {
			value = b.scope.group.keyFor(e.Pos, f.column, nil)
		}
		all = append(all, b.define(f.name, value))
	}
	b.spend(e.Pos, len(all))
	for i, name := range uniqueNames(columnsOf(all)) {
		all[i].Name = name
	}
	switch {
	case all != nil:
		return all
	case e.Path == nil:
		e.Fail("SELECT * needs a FROM")
	}
	nested := b.scope.resolve(e.Path)
	if nested.Type.Kind != types.Row {
		e.Fail("%s is neither a table nor a nested row", dotted(e.Path))
	}
	return mapped(nested.Type.Fields, func(f types.Field) binding { return b.define(f.Name, member(nested, f.Name)) })
}
