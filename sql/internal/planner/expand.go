package planner

import (
	"slices"
	"time"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

// oneRow is a table of one row without columns.
type oneRow struct{}

func (p *planner) oneRow(at origin) *relation { return newRelation(at, oneRow{}, nil, nil) }

func (oneRow) reads(idSet) []*expr.Expr { return nil }

func (oneRow) emit(s step) flow {
	generator := &plan.Generator{Count: 1, Start: time.Unix(0, 0).UTC(), Interval: time.Second}
	source := plan.NewSource(generator, nil)
	source.Literal = true
	return flowOf(s.add("values", source), nil)
}

// An expansion has each row once for each element of an array.
type expansion struct {
	array     *expr.Expr
	element   *column
	keepEmpty bool
}

func (op *expansion) over(at origin, in *relation) *relation {
	return newRelation(at, op, slices.Concat(in.columns, []*column{op.element}), in.roles, in)
}

func (op *expansion) reads(idSet) []*expr.Expr { return []*expr.Expr{op.array} }

func (op *expansion) emit(s step) flow {
	in, passed := s.flow(0), s.passed(0)
	out := &plan.Unnest{Array: in.lower(op.array), KeepEmpty: op.keepEmpty, Columns: in.columns(kept(passed))}
	return flowOf(s.add("unnest", out, in), append(passed, op.element))
}

func (p *planner) expand(at origin, in *relation, array *expr.Expr, keepEmpty bool) (_ *relation, element *expr.Expr) {
	meaning, t := spelled("UNNEST", array, array).Text, array.Type.Element()
	t.NotNull = t.NotNull && !keepEmpty
	in = p.steady(at, in, &array)
	op := &expansion{array, p.newColumn("", t, meaning), keepEmpty}
	return op.over(at, in), op.element.ref()
}

// unnest adds the columns of an UNNEST to in.
func (p *planner) unnest(t *syntax.Table, in *relation, seen *scope, keepEmpty bool) *relation {
	if len(t.Function.Args) != 1 {
		t.Fail("UNNEST is supported with one array or map")
	}
	collection := binder{planner: p, scope: seen, clause: "UNNEST"}.value(t.Function.Args[0])
	if collection.Type.Multiset {
		collection = occurrences(collection)
	}
	isMap := collection.Type.Kind == types.Map
	if !isMap && collection.Type.Kind != types.Array {
		t.Function.Args[0].Fail("UNNEST needs an array or a map, but this is of type %v", collection.Type.Nullable())
	}
	if isMap || t.Ordinality {
		collection = entries(collection)
	}
	at := p.at(t.Pos)
	r, entry := p.expand(at, in, collection, keepEmpty)
	value := entry
	if isMap || t.Ordinality {
		value = member(entry, "value")
	}
	var added []binding
	switch {
	case isMap:
		added = []binding{p.define("KEY", member(entry, "key")), p.define("VALUE", value)}
	case value.Type.Kind == types.Row:
		added = mapped(value.Type.Fields, func(f types.Field) binding { return p.define(f.Name, member(value, f.Name)) })
	case t.Alias != "" && !t.Ordinality:
		added = []binding{p.define(t.Alias, value)}
	default:
		added = []binding{p.define(unnamed(0), value)}
	}
	if t.Ordinality {
		added = append(added, p.define("ORDINALITY", member(entry, "place")))
	}
	return project(at, r, append(kept(in.columns), added...))
}

func (p *planner) values(v *syntax.Values, outer *scope) *relation {
	at, b := p.at(v.Pos), binder{planner: p, scope: outer, clause: "VALUES"}
	var columns [][]*expr.Expr
	for _, written := range v.Rows {
		cells := []*syntax.Expr{written}
		if written.Is("ROW") {
			cells = written.Args
		}
		if columns == nil {
			columns = make([][]*expr.Expr, len(cells))
		}
		if len(cells) != len(columns) || len(cells) == 0 {
			written.Fail("this row has %d values, and the first has %d", len(cells), len(columns))
		}
		for i, cell := range cells {
			columns[i] = append(columns[i], b.value(cell))
		}
	}
	names := make([]string, len(columns))
	for i := range columns {
		names[i], columns[i] = unnamed(i), p.unified(v.Pos, "a column of VALUES", columns[i]...)
	}
	rows := make([]*expr.Expr, len(v.Rows))
	for i := range rows {
		cells := mapped(columns, func(column []*expr.Expr) *expr.Expr { return column[i] })
		rows[i] = spelled("ROW", expr.Record(names, cells), cells...)
	}
	r, one := p.expand(at, p.oneRow(at), arrayOf(rows), false)
	return project(at, r, mapped(names, func(name string) binding {
		value := member(one, name)
		return binding{p.newColumn(name, value.Type, name), value}
	}))
}
