package planner

import (
	"maps"
	"math"
	"time"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

// boundInTime makes a window join or an interval join of op, if the conditions allow. It returns the roles that the
// columns then have, and the conditions that the interval goes by, each with whether that replaces it.
func (p *planner) boundInTime(at origin, op *join, sides *[2]*relation, conditions []*expr.Expr) (
	roles map[int]role, bounding map[*expr.Expr]bool,
) {
	if ends, ok := equalWindows(*sides, conditions); ok {
		op.interval, roles = &plan.Interval{}, map[int]role{}
		for i := range sides {
			sides[i] = p.atWindowEnd(at, sides[i], ends[i])
			if !op.kind.GivesAlone(1 - i) {
				maps.Copy(roles, sides[i].roles)
			}
		}
		return roles, nil
	}
	times, within, bounding := intervalOf(*sides, conditions)
	if within == nil {
		return nil, nil
	}
	op.interval, roles = within, map[int]role{}
	lags := [2]time.Duration{max(within.Latest, 0), max(-within.Earliest, 0)}
	for i := range sides {
		if sides[i].roleOf(times[i]).window != nil {
			// Such a row travels at the very end of its window, which is up to a millisecond after its column.
			within.Earliest, within.Latest = within.Earliest-time.Millisecond, within.Latest+time.Millisecond
			for condition := range bounding {
				bounding[condition] = false
			}
		}
		sides[i] = p.byEventTime(at, sides[i], times[i])
		for id, own := range sides[i].roles {
			if own.kind == eventTime && !own.loose {
				roles[id] = role{kind: eventTime, loose: true, lag: lags[i] + 2*time.Millisecond}
			}
		}
	}
	return roles, bounding
}

// equalWindows returns the end of each side's window if the conditions have both their starts and their ends agree.
func equalWindows(sides [2]*relation, conditions []*expr.Expr) (ends [2]*expr.Expr, ok bool) {
	var starts, windows [2]*window
	for _, condition := range conditions {
		left, right, _ := equality(condition)
		if left == nil {
			continue
		}
		if !sides[0].feeds(left) {
			left, right = right, left
		}
		switch a, b := sides[0].roleOf(left), sides[1].roleOf(right); {
		case a.kind == windowStart && b.kind == windowStart:
			starts = [2]*window{a.window, b.window}
		case a.kind == windowEnd && b.kind == windowEnd:
			windows, ends = [2]*window{a.window, b.window}, [2]*expr.Expr{left, right}
		}
	}
	return ends, starts[0] != nil && starts == windows && starts[0].zone.String() == starts[1].zone.String()
}

// intervalOf returns an event time of each side, and how far apart the conditions allow them to be.
// The interval is nil unless it has both ends.
func intervalOf(sides [2]*relation, conditions []*expr.Expr) (
	times [2]*expr.Expr, _ *plan.Interval, bounding map[*expr.Expr]bool,
) {
	within := plan.Interval{Earliest: math.MinInt64, Latest: math.MaxInt64}
	bounding = map[*expr.Expr]bool{}
	for _, condition := range conditions {
		operator, right, left := comparison(condition)
		if operator == "" {
			continue
		}
		if !sides[0].feeds(left) {
			operator, left, right = mirrored[operator], right, left
		}
		left, leftShift := shiftedTime(left)
		right, rightShift := shiftedTime(right)
		areTimes := sides[0].roleOf(left).kind == eventTime && sides[1].roleOf(right).kind == eventTime
		areOthers := times[0] != nil && (!same(times[0], left) || !same(times[1], right))
		if !areTimes || areOthers || left.Type.Kind != right.Type.Kind {
			continue
		}
		// The condition now says that the right time, less the left, stands in that relation to the distance.
		distance := leftShift - rightShift
		switch operator {
		case "<":
			distance--
		case ">":
			distance++
		}
		if operator[0] != '>' {
			within.Latest = min(within.Latest, distance)
		}
		if operator[0] != '<' {
			within.Earliest = max(within.Earliest, distance)
		}
		times, bounding[condition] = [2]*expr.Expr{left, right}, true
	}
	if within.Earliest == math.MinInt64 || within.Latest == math.MaxInt64 || within.Earliest > within.Latest {
		return times, nil, nil
	}
	return times, &within, bounding
}

// shiftedTime takes the constant intervals off an expression, and returns their sum.
func shiftedTime(e *expr.Expr) (_ *expr.Expr, shift time.Duration) {
	operator, base, by := operands(e, "+", "-")
	if operator == "+" && base.Type.Kind == types.Duration {
		base, by = by, base
	}
	if operator == "" || by.Type.Kind != types.Duration {
		return e, 0
	}
	v, isConstant := constant(by)
	base, shift = shiftedTime(base)
	if !isConstant || v.IsNull() || v.Duration().Abs() > longestSpan-shift.Abs() {
		return e, 0
	}
	if operator == "-" {
		return base, shift - v.Duration()
	}
	return base, shift + v.Duration()
}
