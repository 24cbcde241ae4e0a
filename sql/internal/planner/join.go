package planner

import (
	"slices"
	"time"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/typed"
)

// A join matches rows by its conditions. The other fields follow from those.
type join struct {
	kind       plan.JoinType
	conditions []*expr.Expr
	ttl        [2]time.Duration

	keys     [2][]*expr.Expr
	residue  []*expr.Expr
	interval *plan.Interval
}

// newJoin returns a join that keeps its rows for as long as the session says.
func (p *planner) newJoin(kind plan.JoinType, conditions ...*expr.Expr) join {
	return join{kind: kind, conditions: conjuncts(conditions), ttl: [2]time.Duration{p.settings.ttl, p.settings.ttl}}
}

// join sorts the conditions into filters of the sides, keys, bounds in time and the rest.
func (p *planner) join(at origin, spec join, left, right *relation) *relation {
	p.spend(at.Pos, len(left.columns)+len(right.columns))
	op, sides := &join{kind: spec.kind, ttl: spec.ttl}, [2]*relation{left, right}
	volatile, conditions := partition(spec.conditions, (*expr.Expr).IsVolatile)
	if len(volatile) > 0 && op.kind != plan.Inner {
		at.Fail("a condition that changes from one evaluation to the next, such as %v, is supported only in an inner join",
			volatile[0])
	}
	for i, side := range sides {
		if !op.kind.GivesAlone(i) {
			var own []*expr.Expr
			own, conditions = partition(conditions, side.covers)
			sides[i] = p.filter(at, side, own...)
		}
	}
	roles, bounding := p.boundInTime(at, op, &sides, conditions)
	var after []*expr.Expr
	for _, condition := range conditions {
		key, isKey := p.keyPair(at, condition, sides)
		exactly, isBound := bounding[condition]
		switch {
		case isBound && exactly:
		case isKey:
			op.keys[0], op.keys[1] = append(op.keys[0], key[0]), append(op.keys[1], key[1])
		case op.kind == plan.Inner && !isBound:
			// Outside the join, the condition may be edited without loss of state.
			after = append(after, condition)
			continue
		default:
			op.residue = append(op.residue, condition)
		}
		op.conditions = append(op.conditions, condition)
	}
	columns := left.columns
	if op.kind.GivesPairs() {
		columns = slices.Concat(columns, right.columns)
	}
	return p.filter(at, selected(at, newRelation(at, op, columns, roles, sides[:]...), after), volatile...)
}

// keyPair returns a key for each side if the condition says that the two are equal.
func (p *planner) keyPair(at origin, condition *expr.Expr, sides [2]*relation) (key [2]*expr.Expr, ok bool) {
	left, right, nullSafe := equality(condition)
	if left == nil {
		return key, false
	}
	if !sides[0].feeds(left) {
		left, right = right, left
	}
	areCovered := sides[0].covers(left) && sides[1].covers(right)
	apart := areCovered && sides[0].feeds(left) && sides[1].feeds(right)
	if _, comparable := typed.Common(left.Type, right.Type); !apart || !comparable {
		return key, false
	}
	key = [2]*expr.Expr(p.unified(at.Pos, "the join's key", left, right))
	if nullSafe && (!left.Type.NotNull || !right.Type.NotNull) {
		key[0], key[1] = boxed(key[0]), boxed(key[1])
	}
	return key, true
}

// filterJoin applies conditions to the result of a join.
func (p *planner) filterJoin(at origin, r *relation, op *join, conditions []*expr.Expr) *relation {
	spec, sides := *op, slices.Clone(r.inputs)
	if op.kind == plan.Inner {
		spec.conditions = slices.Concat(op.conditions, conditions)
		return p.join(r.origin, spec, sides[0], sides[1])
	}
	for i, side := range sides {
		if isOptional := op.kind.GivesAlone(1 - i); !isOptional {
			var own []*expr.Expr
			own, conditions = partition(conditions, side.covers)
			sides[i] = p.pushDown(at, side, own)
		}
	}
	return selected(at, p.join(r.origin, spec, sides[0], sides[1]), conditions)
}

func (op *join) reads(idSet) []*expr.Expr { return slices.Concat(op.keys[0], op.keys[1], op.residue) }

func (op *join) emit(s step) flow {
	out := &plan.Join{Type: op.kind, Interval: op.interval}
	compared := idsIn(op.residue...)
	var inputs [2]flow
	var stored [2][]*column
	for i, side := range s.inputs {
		inputs[i] = s.flow(i)
		stored[i], _ = partition(side.columns, func(c *column) bool { return s.wanted[c.id] || compared[c.id] })
		out.Sides[i] = inputs[i].side(op.keys[i], stored[i])
		if op.interval == nil {
			out.Sides[i].TTL = op.ttl[i]
		}
	}
	columns := slices.Concat(stored[0], stored[1])
	pair := slices.Concat(out.Sides[0].Columns, out.Sides[1].Columns).Schema()
	out.Condition = rowOf(pair, columns).lower(allOf(op.residue))
	if !op.kind.GivesPairs() {
		columns = stored[0]
	}
	return flowOf(s.add("join", out, inputs[:]...), columns)
}

func (f flow) side(key []*expr.Expr, stored []*column) plan.Side {
	return plan.Side{Key: mapped(key, f.lower), Columns: f.columns(kept(stored))}
}
