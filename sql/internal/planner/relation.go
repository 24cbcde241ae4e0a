package planner

import (
	"maps"
	"slices"
	"time"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// A column is one value of a relation's rows. Until the plan is emitted, expressions refer to it by its id in
// place of a position, so they hold wherever the column is to be had.
type column struct {
	id int
	types.Field
	// meaning spells how the value comes about, whatever it is called. Stored layouts hold it.
	meaning string
}

func (c *column) ref() *expr.Expr {
	return &expr.Expr{Op: expr.OpColumn, Index: c.id, Type: c.Type, Names: []string{c.Name}, Text: c.meaning}
}

func refs(columns []*column) []*expr.Expr { return mapped(columns, (*column).ref) }

// A binding gives a column its value.
type binding struct {
	*column
	value *expr.Expr
}

func kept(columns []*column) []binding {
	return mapped(columns, func(c *column) binding { return binding{c, c.ref()} })
}

func columnsOf(bindings []binding) []*column {
	return mapped(bindings, func(b binding) *column { return b.column })
}

func valuesOf(bindings []binding) []*expr.Expr {
	return mapped(bindings, func(b binding) *expr.Expr { return b.value })
}

type roleKind int

const (
	noRole roleKind = iota
	eventTime
	processingTime
	windowStart
	windowEnd
)

// A role says what a column has to do with time. A window's time is an event time with a window.
type role struct {
	kind   roleKind
	window *window
	// loose says that the time which travels with the rows is not this column's, or not its window's end.
	// The column may then be behind the watermark by up to lag.
	loose bool
	lag   time.Duration
}

// An origin says where a relation was written, and which view or sink its state is named after.
type origin struct {
	syntax.Pos
	owner string
}

// A relation is an operator over others. It never changes, so a view is shared by all that read it.
type relation struct {
	origin
	op      operator
	inputs  []*relation
	columns []*column
	roles   map[int]role
	has     map[int]*column
	// outer has the columns of surrounding queries that it reads.
	outer idSet
	// tables is the highest number that a joined table's columns carry in their meanings.
	tables int
}

// An operator is what a relation does.
type operator interface {
	// reads returns what must be evaluated to give the wanted columns. Those that come from an input as they are
	// need no mention.
	reads(wanted idSet) []*expr.Expr
	// emit adds the operator's nodes to the plan, and returns a flow that has at least the wanted columns.
	emit(s step) flow
}

func newRelation(at origin, op operator, columns []*column, roles map[int]role, inputs ...*relation) *relation {
	r := &relation{origin: at, op: op, inputs: inputs, columns: columns, roles: roles, tables: 1}
	r.has = make(map[int]*column, len(columns))
	all := make(idSet, len(columns))
	for _, c := range columns {
		r.has[c.id], all[c.id] = c, true
	}
	r.outer = idsIn(op.reads(all)...)
	for _, in := range inputs {
		maps.DeleteFunc(r.outer, func(id int, _ bool) bool { return in.has[id] != nil })
	}
	for _, in := range inputs {
		maps.Copy(r.outer, in.outer)
		r.tables = max(r.tables, in.tables)
	}
	return r
}

func (r *relation) input() *relation { return r.inputs[0] }

// covers reports whether e reads only columns of r.
func (r *relation) covers(e *expr.Expr) bool {
	return !e.Contains(func(part *expr.Expr) bool { return part.Op == expr.OpColumn && r.has[part.Index] == nil })
}

// feeds reports whether e reads any column of r.
func (r *relation) feeds(e *expr.Expr) bool {
	return e.Contains(func(part *expr.Expr) bool { return part.Op == expr.OpColumn && r.has[part.Index] != nil })
}

// roleOf returns the role of e if that is a column as it is.
func (r *relation) roleOf(e *expr.Expr) role {
	switch {
	case e.Op == expr.OpColumn:
		return r.roles[e.Index]
	case e.Text == proctimeText:
		return role{kind: processingTime}
	}
	return role{}
}

// idSet is a set of columns.
type idSet map[int]bool

func idsIn(exprs ...*expr.Expr) idSet {
	ids := idSet{}
	for _, e := range exprs {
		if e == nil {
			continue
		}
		e.Contains(func(part *expr.Expr) bool {
			if part.Op == expr.OpColumn {
				ids[part.Index] = true
			}
			return false
		})
	}
	return ids
}

func (ids idSet) anyIn(e *expr.Expr) bool {
	return e != nil && e.Contains(func(part *expr.Expr) bool { return part.Op == expr.OpColumn && ids[part.Index] })
}

func (ids idSet) columns(all []*column) []*column {
	among, _ := partition(all, func(c *column) bool { return ids[c.id] })
	return among
}

func (ids idSet) bindings(all []binding) []binding {
	among, _ := partition(all, func(b binding) bool { return ids[b.id] })
	return among
}

func mapped[From, To any](all []From, convert func(From) To) []To {
	converted := make([]To, len(all))
	for i, one := range all {
		converted[i] = convert(one)
	}
	return converted
}

func partition[T any](all []T, test func(T) bool) (pass, fail []T) {
	for _, one := range all {
		if test(one) {
			pass = append(pass, one)
		} else {
			fail = append(fail, one)
		}
	}
	return slices.Clip(pass), slices.Clip(fail)
}
