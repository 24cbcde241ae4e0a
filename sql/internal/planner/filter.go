package planner

import (
	"slices"

	"github.com/weirstream/weir/table/expr"
)

// A selection passes the rows for which all of its conditions hold.
type selection struct{ conditions []*expr.Expr }

func selected(at origin, in *relation, conditions []*expr.Expr) *relation {
	if len(conditions) == 0 {
		return in
	}
	return newRelation(at, &selection{conditions}, in.columns, in.roles, in)
}

// filter applies each of the conditions as far down as it may go. The result has the columns of in.
func (p *planner) filter(at origin, in *relation, conditions ...*expr.Expr) *relation {
	volatile, stable := partition(conjuncts(conditions), (*expr.Expr).IsVolatile)
	own, correlated := partition(stable, in.covers)
	out := selected(at, p.pushDown(at, in, own), correlated)
	if len(volatile) == 0 {
		return out
	}
	holds := allOf(volatile)
	out = p.steady(at, out, &holds)
	return project(at, selected(at, out, []*expr.Expr{holds}), kept(in.columns))
}

func (p *planner) pushDown(at origin, in *relation, conditions []*expr.Expr) *relation {
	if len(conditions) == 0 {
		return in
	}
	p.spend(at.Pos, len(conditions)+len(in.columns))
	switch op := in.op.(type) {
	case *selection:
		return p.filter(at, in.input(), slices.Concat(op.conditions, conditions)...)
	case *projection:
		var pushed, rest []*expr.Expr
		for _, condition := range conditions {
			lowered, ok := op.below(condition)
			isCovered := ok && in.input().covers(lowered)
			if isCovered && (!op.sealed || limitsRank(in.input(), lowered)) {
				pushed = append(pushed, lowered)
			} else {
				rest = append(rest, condition)
			}
		}
		if len(pushed) > 0 {
			in = op.over(in.origin, p.pushDown(at, in.input(), pushed))
		}
		return selected(at, in, rest)
	case *expansion:
		pushed, rest := partition(conditions, in.input().covers)
		return selected(at, op.over(in.origin, p.pushDown(at, in.input(), pushed)), rest)
	case *join:
		return p.filterJoin(at, in, op, conditions)
	case *ranking:
		return op.limited(at, in, conditions)
	}
	return selected(at, in, conditions)
}

// conjuncts takes the conditions apart at each AND, and leaves out a plain TRUE.
func conjuncts(conditions []*expr.Expr) (all []*expr.Expr) {
	for _, condition := range conditions {
		all = append(all, condition.Conjuncts()...)
	}
	return slices.DeleteFunc(all, func(e *expr.Expr) bool { return e.Op == expr.OpLiteral && e.Value.IsTrue() })
}

// allOf returns nil if there are no conditions.
func allOf(conditions []*expr.Expr) (all *expr.Expr) {
	for _, condition := range conditions {
		if all == nil {
			all = condition
		} else {
			all = spelled("AND", expr.And(all, condition), all, condition)
		}
	}
	return all
}

func (op *selection) reads(idSet) []*expr.Expr { return op.conditions }

func (op *selection) emit(s step) flow {
	out := s.pending(0)
	conditions := mapped(op.conditions, out.lower)
	if out.where != nil {
		conditions = slices.Insert(conditions, 0, out.where)
	}
	out.where = allOf(conditions)
	return out
}
