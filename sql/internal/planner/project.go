package planner

import (
	"slices"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

// A projection gives rows other columns.
type projection struct {
	bindings []binding
	// sealed says that others may read the input too, so no filter goes below.
	sealed bool
	// total is the aggregate without keys that this gives a row for even if it has no input.
	total *relation
}

func (op *projection) over(at origin, in *relation) *relation {
	roles := map[int]role{}
	for _, b := range op.bindings {
		if role := in.roleOf(b.value); role.kind != noRole {
			roles[b.id] = role
		}
	}
	return newRelation(at, op, columnsOf(op.bindings), roles, in)
}

func project(at origin, in *relation, bindings []binding) *relation {
	return (&projection{bindings: bindings}).over(at, in)
}

// extend adds columns after those of in.
func extend(at origin, in *relation, bindings ...binding) *relation {
	if len(bindings) == 0 {
		return in
	}
	return project(at, in, append(kept(in.columns), bindings...))
}

// shared returns r for one of several readers, with the same columns.
func shared(r *relation) *relation {
	return (&projection{bindings: kept(r.columns), sealed: true}).over(r.origin, r)
}

// instance returns r for one of several readers, with columns of its own.
func (p *planner) instance(at origin, r *relation) *relation {
	bindings := mapped(r.columns, func(c *column) binding { return p.define(c.Name, c.ref()) })
	return (&projection{bindings: bindings, sealed: true}).over(at, r)
}

// steady moves each volatile expression into a column, so that a removal gets the value that its addition had.
func (p *planner) steady(at origin, in *relation, exprs ...**expr.Expr) *relation {
	var added []binding
	for _, e := range exprs {
		if *e != nil && (*e).IsVolatile() {
			b := p.define("", *e)
			added, *e = append(added, b), b.ref()
		}
	}
	return extend(at, in, added...)
}

// isCheap reports whether e costs nothing to repeat.
func isCheap(e *expr.Expr) bool {
	_, _, isPath := e.Path()
	return isPath || e.Op == expr.OpLiteral
}

// below returns e over the projection's input, if that computes nothing twice.
func (op *projection) below(e *expr.Expr) (_ *expr.Expr, ok bool) {
	ok = true
	return e.Rewrite(func(part *expr.Expr) *expr.Expr {
		if part.Op != expr.OpColumn {
			return nil
		}
		at := slices.IndexFunc(op.bindings, func(b binding) bool { return b.id == part.Index })
		if at < 0 || !isCheap(op.bindings[at].value) {
			ok = false
			return part
		}
		return retyped(op.bindings[at].value, part.Type)
	}), ok
}

func (op *projection) reads(wanted idSet) []*expr.Expr { return valuesOf(wanted.bindings(op.bindings)) }

func (op *projection) emit(s step) flow {
	in, bindings := s.pending(0), s.wanted.bindings(op.bindings)
	if !slices.ContainsFunc(bindings, func(b binding) bool { return !isCheap(b.value) }) {
		out := flow{node: in.node, where: in.where, values: map[int]*expr.Expr{}}
		for _, b := range bindings {
			out.values[b.id] = in.lower(b.value)
		}
		return out
	}
	volatile, stable := partition(bindings, func(b binding) bool { return b.value.IsVolatile() })
	if in.node.Changes {
		stable = append(stable, unkept(stable, idsIn(valuesOf(volatile)...).columns(s.input().columns))...)
	}
	bindings = append(stable, volatile...)
	calc := &plan.Calc{Condition: in.where, Columns: in.columns(bindings)}
	out := flowOf(s.add("select", calc, in), columnsOf(bindings))
	if len(volatile) == 0 || !out.node.Changes {
		return out
	}
	return s.pin(out, columnsOf(stable), columnsOf(volatile))
}

// unkept returns bindings that keep those of the columns which have none yet.
func unkept(bindings []binding, columns []*column) []binding {
	return kept(slices.DeleteFunc(columns, func(c *column) bool { return slices.Contains(columnsOf(bindings), c) }))
}

// pin has a removal take the fetched values of its addition.
func (s step) pin(in flow, stable, fetched []*column) flow {
	op := &plan.Pin{Columns: in.columns(kept(stable)), Fetched: in.columns(kept(fetched))}
	return flowOf(s.add("remember", op, in), slices.Concat(stable, fetched))
}
