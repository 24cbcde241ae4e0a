package planner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weirstream/weir/sql/internal/connect"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

// lookUp returns the relation that a name in FROM stands for, which all its readers share.
func (p *planner) lookUp(t *syntax.Table, outer *scope) *relation {
	options := p.optionHints(t.Hints)
	r := outer.findView(t.Name[0].Name)
	if r == nil || len(t.Name) > 1 {
		o := p.findTable(t.Name, outer.viewNames()...)
		if o.origin == connect.Unknown {
			t.Fail("the script declares no table or view %s, and Weir cannot read one of Iceberg", dotted(t.Name))
		}
		if o.table != nil {
			return p.tableOf(o, options)
		}
		r = p.viewOf(t.Pos, o)
	}
	if options != nil {
		options[0].Fail("OPTIONS is a hint for a table, and this is a view")
	}
	return r
}

// viewOf plans a view by the settings in force now, and not those at its creation, as Flink does.
func (p *planner) viewOf(at syntax.Pos, o *object) *relation {
	key := fmt.Sprint(p.settings.zone, p.settings.idleTimeout, p.settings.ttl, p.settings.batch, p.catalog.version)
	if o.planned[key] != nil {
		return o.planned[key]
	}
	if o.planning {
		at.Fail("the view %q reads itself", o.name)
	}
	current := p.catalog.database
	o.planning, p.catalog.database = true, o.database
	defer func() { o.planning, p.catalog.database = false, current }()
	defer p.own(o.name)()
	o.planned[key] = p.renamed(p.at(o.Name[0].Pos), p.query(o.view.Query, nil), o.view.Columns)
	return o.planned[key]
}

// A scan reads a table's physical and metadata columns.
type scan struct {
	table       *connect.Table
	environment connect.Environment
	key         []*column
	batch       bool
}

// connection returns what a connector needs to know of a table with those columns.
func (p *planner) connection(o *object, columns []syntax.Column, hinted []syntax.Option) *connect.Table {
	return &connect.Table{
		Ident: o.Name[len(o.Name)-1], Columns: columns, Options: overridden(o.table.Options, hinted), Zone: p.settings.zone,
		PrimaryKey: syntax.Names(o.table.PrimaryKey), PartitionedBy: syntax.Names(o.table.PartitionedBy),
		Transforms: o.table.Transforms, Database: o.database.name, Origin: o.origin,
	}
}

func (p *planner) tableOf(o *object, hinted []syntax.Option) *relation {
	hints := fmt.Sprintf("%q", mapped(hinted, func(hint syntax.Option) string { return hint.Key + "=" + hint.Value }))
	key := fmt.Sprint(p.settings.zone, p.settings.idleTimeout, p.settings.batch, hints)
	if o.planned[key] != nil {
		return o.planned[key]
	}
	at := origin{o.Name[0].Pos, o.name}
	if hinted != nil {
		at.owner += "-" + digest(hints)[:8]
	}
	declared, _ := partition(o.table.Columns, func(c syntax.Column) bool { return c.Computed == nil })
	stored := mapped(declared, func(c syntax.Column) *column { return p.newColumn(c.Name, c.Type, c.Name) })
	op := &scan{table: p.connection(o, declared, hinted), environment: p.environment, batch: p.settings.batch}
	for _, name := range o.table.PrimaryKey {
		op.key = append(op.key, stored[findColumn(declared, name)])
	}
	b := binder{planner: p, scope: &scope{fields: fieldsOf("", stored)}, clause: "a computed column"}
	next := 0
	bindings := mapped(o.table.Columns, func(c syntax.Column) binding {
		if c.Computed != nil {
			return p.define(c.Name, b.value(c.Computed))
		}
		next++
		return binding{stored[next-1], stored[next-1].ref()}
	})
	r := project(at, newRelation(at, op, stored, map[int]role{}), bindings)
	if w := o.table.Watermark; w != nil {
		timed := bindings[findColumn(o.table.Columns, w.Column)]
		op.table.Time = p.watermark(w, timed, r)
		r.roles[timed.id], r.input().roles[timed.id] = role{kind: eventTime}, role{kind: eventTime}
	}
	o.planned[key] = r
	return r
}

// watermark returns the event time of the table r, which is the column timed.
func (p *planner) watermark(w *syntax.Watermark, timed binding, r *relation) *connect.Time {
	if !isTimestamp(timed.Type) || timed.meaning == proctimeText {
		w.Column.Fail("a WATERMARK needs a TIMESTAMP or TIMESTAMP_LTZ column other than PROCTIME(), and %q is of type %v",
			timed.Name, timed.Type.Nullable())
	}
	if w.Expr.Is("SOURCE_WATERMARK") {
		w.Expr.Fail("SOURCE_WATERMARK is not supported; write the delay, as in ts - INTERVAL '5' SECOND")
	}
	b := binder{planner: p, scope: &scope{fields: fieldsOf("", r.columns)}, clause: "a WATERMARK"}
	base, shift := shiftedTime(b.value(asSum(w.Expr)))
	if !sameColumn(base, timed.ref()) || shift > 0 {
		w.Expr.Fail("a WATERMARK is supported only as its column less a constant interval, as in ts - INTERVAL '5' SECOND")
	}
	stored := r.input().columns
	schema := mapped(stored, func(c *column) types.Field { return c.Field })
	value := rowOf(schema, stored).lower(timed.value)
	return &connect.Time{Column: timed.Name, Expr: value, Delay: -shift, IdleTimeout: p.settings.idleTimeout}
}

func (op *scan) reads(idSet) []*expr.Expr { return nil }

func (op *scan) emit(s step) flow {
	source, values, err := connect.Source(op.table, op.environment)
	failAt(s.Pos, err)
	if op.batch {
		s.readWhole(source, op.table.Name)
	}
	out := flowOf(s.add("", source), nil)
	for i, c := range s.columns {
		out.values[c.id] = values[i]
	}
	if !slices.ContainsFunc(s.wanted.columns(s.columns), func(c *column) bool { return !out.values[c.id].IsPlain() }) {
		return out
	}
	wanted := s.wanted.columns(s.columns)
	return flowOf(s.add("metadata", &plan.Calc{Columns: out.columns(kept(wanted))}, out), wanted)
}

// failAt stops at an error, which keeps its own position if it has one.
func failAt(at syntax.Pos, err error) {
	if mistake, ok := errors.AsType[*syntax.Error](err); ok {
		panic(mistake)
	}
	at.Check(err)
}
