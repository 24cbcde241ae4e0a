package planner

import (
	"slices"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

// A lagging gives each row values of earlier ones.
type lagging struct {
	sequence
	values []boundEarlier
}

type boundEarlier struct {
	*column
	earlier plan.Earlier
}

// lag binds a call of LAG or LEAD, whose operator it adds to a stage unless that has one for the sequence.
func (b binder) lag(e *syntax.Expr, w *syntax.Window, before *stage, q sequence) *expr.Expr {
	hasWrongCount := len(e.Args) == 0 || len(e.Args) > 3
	hasAggregateClause := e.Distinct || e.Filter != nil || e.WithinGroup != nil
	switch {
	case e.IgnoreNulls:
		e.Fail("%s with IGNORE NULLS is not supported", e.Name)
	case hasWrongCount || hasAggregateClause || w.Frame != nil:
		e.Fail("write %s(value [, rows [, default]]) OVER ([PARTITION BY ...] ORDER BY ...), without a frame", e.Name)
	}
	place := slices.IndexFunc(before.laggings, func(other *lagging) bool { return other.equals(&q) })
	if place < 0 {
		at, op := b.at(e.Pos), &lagging{sequence: q}
		place, before.laggings = len(before.laggings), append(before.laggings, op)
		before.then(func(in *relation) *relation { return b.lagged(at, in, op) })
	}
	op, earlier := before.laggings[place], plan.Earlier{Value: b.value(e.Args[0]), Offset: 1}
	if len(e.Args) > 1 {
		earlier.Offset = b.rowCount(e.Args[1])
	}
	if e.Name == "LEAD" {
		earlier.Offset = -earlier.Offset
	}
	if len(e.Args) < 3 {
		return op.add(b.planner, earlier)
	}
	// The default stands in for a row that is missing, and not for a value that is null.
	fallback := b.value(e.Args[2])
	earlier.Value = boxed(earlier.Value)
	box := op.add(b.planner, earlier)
	choices := b.unified(e.Pos, e.Name, fallback, member(box, boxField))
	return choose(b.call(e.Pos, "IS NULL", box), choices[0], choices[1])
}

// add returns an earlier value, which it adds if it is new.
func (op *lagging) add(p *planner, earlier plan.Earlier) *expr.Expr {
	for _, other := range op.values {
		switch {
		case other.earlier.String() != earlier.String():
		case same(other.earlier.Value, earlier.Value):
			return other.ref()
		default:
			earlier.Value = primed(earlier.Value)
		}
	}
	c := p.newColumn("", earlier.Value.Type.Nullable(), shortened(earlier.String()+" "+op.spell("rows")))
	op.values = append(op.values, boundEarlier{c, earlier})
	return c.ref()
}

// primed spells e differently. State goes by spelling, so two expressions that differ must not share one.
func primed(e *expr.Expr) *expr.Expr { return e.Spelled(e.String() + "'") }

func (p *planner) lagged(at origin, in *relation, op *lagging) *relation {
	looksAhead := slices.ContainsFunc(op.values, func(v boundEarlier) bool { return v.earlier.Offset < 0 })
	if looksAhead || !op.goesForward(in) {
		return p.partitioned(at, in, op.sequence, mapped(op.values, boundEarlier.inPartition)...)
	}
	in = p.inSequence(at, in, &op.sequence)
	added := mapped(op.values, func(v boundEarlier) *column { return v.column })
	return newRelation(at, op, slices.Concat(in.columns, added), in.roles, in)
}

func (op *lagging) reads(wanted idSet) []*expr.Expr {
	all := op.sequence.reads(wanted)
	for _, v := range op.values {
		if wanted[v.id] {
			all = append(all, v.earlier.Value)
		}
	}
	return all
}

func (op *lagging) emit(s step) flow {
	in, columns := s.flow(0), s.passed(0)
	out := &plan.Lag{Sequence: op.lowered(s, in, columns)}
	for _, v := range op.values {
		if s.wanted[v.id] {
			out.Values = append(out.Values, plan.Earlier{Value: in.lower(v.earlier.Value), Offset: v.earlier.Offset})
			columns = append(columns, v.column)
		}
	}
	if out.Values == nil {
		return in
	}
	return flowOf(s.add("lag", out, in), columns)
}
