package planner

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/sql/internal/connect"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/typed"
	"github.com/weirstream/weir/table/types"
)

// resultName is what the state of a bare query is named after.
const resultName = "result"

// An output writes the columns of its input to a table or, without one, prints them.
type output struct {
	table       *connect.Table
	environment connect.Environment
	zone        *time.Location
	schema      types.Schema
	values      []*expr.Expr
	// node is set once it has been emitted.
	node *plan.Node
}

func (s *Session) addOutputs(command syntax.Command) {
	if q, isQuery := command.(*syntax.Query); isQuery {
		s.outputs = append(s.outputs, s.print(q))
		return
	}
	for _, insert := range command.(*syntax.Inserts).All {
		s.outputs = append(s.outputs, s.insert(insert, s.findTable(insert.Table)))
	}
}

// ownSink numbers the outputs that go to one place, so that an edit to one leaves the names in the others alone.
func (s *Session) ownSink(name string) func() {
	if s.sinks == nil {
		s.sinks = map[string]int{}
	}
	s.sinks[name]++
	if s.sinks[name] > 1 {
		name = fmt.Sprint(name, "-", s.sinks[name])
	}
	return s.own(name)
}

func (s *Session) print(q *syntax.Query) *relation {
	defer s.ownSink(resultName)()
	r := s.orderedQuery(q, nil, true)
	op := &output{zone: s.settings.zone, values: refs(r.columns)}
	for i, name := range uniqueNames(r.columns) {
		op.schema = append(op.schema, types.Field{Name: name, Type: r.columns[i].Type})
	}
	return newRelation(s.at(q.Pos), op, nil, nil, r)
}

func (s *Session) insert(insert *syntax.Insert, o *object) *relation {
	switch {
	case o.table == nil:
		insert.Table[0].Fail("%q is a view, which cannot be written to", o.name)
	case insert.Overwrite:
		insert.Fail("INSERT OVERWRITE is not supported; use INSERT INTO")
	}
	defer s.ownSink(o.name)()
	at, r := s.at(insert.Pos), s.orderedQuery(insert.Query, nil, true)
	if o.origin != connect.Declared {
		s.fitUndeclared(o, insert, r)
	}
	written, _ := partition(o.table.Columns, func(c syntax.Column) bool { return c.Computed == nil && !c.Virtual })
	var bindings []binding
	var present []*expr.Expr
	var checked []int
	for i, value := range s.assigned(insert, written, r) {
		c := written[i]
		value = s.converted(insert.Query.Pos, value, c)
		switch {
		case !c.Type.NotNull || value.Type.NotNull:
		case s.settings.dropsNulls:
			present = append(present, s.call(insert.Pos, "NOT", s.call(insert.Pos, "IS NULL", value)))
		default:
			checked = append(checked, i)
		}
		bindings = append(bindings, s.define(c.Name, value))
	}
	r = project(at, selected(at, r, present), bindings)
	op := &output{table: s.connection(o, written, s.optionHints(insert.Hints)), environment: s.environment}
	op.schema, op.values = op.table.Schema(), refs(r.columns)
	// The sink checks for null itself. A step before it would hide which columns are unique.
	for _, i := range checked {
		op.values[i] = required(op.values[i], written[i].Name)
	}
	return newRelation(at, op, nil, nil, r)
}

// assigned returns the value that an INSERT gives each of the columns.
func (s *Session) assigned(insert *syntax.Insert, columns []syntax.Column, r *relation) []*expr.Expr {
	values := make([]*expr.Expr, len(columns))
	for _, item := range insert.Partition {
		b := binder{planner: &s.planner, clause: "PARTITION"}
		values[findColumn(columns, syntax.Ident{Pos: item.Expr.Pos, Name: item.Alias})] = b.value(item.Expr)
	}
	checkDistinct(insert.Columns)
	targets := mapped(insert.Columns, func(name syntax.Ident) int { return findColumn(columns, name) })
	for i := range columns {
		if insert.Columns == nil && values[i] == nil {
			targets = append(targets, i)
		}
	}
	if len(targets) != len(r.columns) {
		names := strings.Join(mapped(targets, func(i int) string { return columns[i].Name }), ", ")
		insert.Query.Fail("%s takes the columns (%s), but the query gives %d", dotted(insert.Table), names, len(r.columns))
	}
	for i, target := range targets {
		if values[target] != nil {
			insert.Fail("the column %q gets a value both from PARTITION and from the query", columns[target].Name)
		}
		values[target] = r.columns[i].ref()
	}
	for i, c := range columns {
		if values[i] == nil && c.Type.NotNull {
			insert.Fail("the column %q is NOT NULL, so the INSERT must give it a value", c.Name)
		}
		if values[i] == nil {
			values[i] = null(c.Type)
		}
	}
	return values
}

// converted gives a value the type of the column that it is written to.
func (p *planner) converted(at syntax.Pos, value *expr.Expr, c syntax.Column) *expr.Expr {
	if !isAssignable(value.Type, c.Type) {
		at.Fail("the column %q is of type %v, but the query gives it %v; cast it, or check the order of the columns",
			c.Name, c.Type.Nullable(), value.Type.Nullable())
	}
	if kind := c.Type.Kind; value.Type.Kind == kind && (kind == types.String || kind == types.Bytes) {
		return value // Flink does not enforce a length by default.
	}
	return p.coerce(at, value, c.Type)
}

func isAssignable(from, to types.Type) bool {
	if from.Kind == to.Kind {
		return slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool { return isAssignable(a.Type, b.Type) })
	}
	if from.Kind == types.Null {
		return true
	}
	_, related := typed.Common(from, to)
	return related && from.Kind != types.String && to.Kind != types.String
}

func (op *output) reads(idSet) []*expr.Expr { return op.values }

func (op *output) emit(s step) flow {
	in, values := s.flow(0), make(plan.Columns, len(op.values))
	for i, value := range op.values {
		values[i] = plan.Column{Name: op.schema[i].Name, Expr: in.lower(value)}
	}
	if op.table == nil {
		op.node = s.add("sink", connect.Print(values, op.zone), in)
		return flow{node: op.node}
	}
	sink, err := connect.Sink(op.table, values, in.node.Properties, op.environment)
	failAt(s.Pos, err)
	op.node = s.add("sink", sink, in)
	return flow{node: op.node}
}
