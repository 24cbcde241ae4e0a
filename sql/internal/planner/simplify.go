package planner

import (
	"slices"

	"github.com/weirstream/weir/sql/syntax"
)

// simplified returns a call in plainer terms, or nil if it has none.
func simplified(e *syntax.Expr) *syntax.Expr {
	call := func(name string, args ...*syntax.Expr) *syntax.Expr { return syntax.NewCall(e.Pos, name, args...) }
	hasTwoRows := func() bool { return len(e.Args) == 2 && e.Args[0].Is("ROW") && e.Args[1].Is("ROW") }
	switch {
	case e.Is("BETWEEN") && len(e.Args) == 3:
		return call("AND", call(">=", e.Args[0], e.Args[1]), call("<=", e.Args[0], e.Args[2]))
	case e.Is("CASE OF") && len(e.Args) > 1:
		args := slices.Clone(e.Args[1:])
		for i := 0; i+1 < len(args); i += 2 {
			if args[i].Is("ONE OF") {
				args[i] = call("IN", append(e.Args[:1:1], args[i].Args...)...)
			} else {
				args[i] = syntax.NewCall(args[i].Pos, "=", e.Args[0], args[i])
			}
		}
		return call("CASE", args...)
	case e.Is("IN") && len(e.Args) > 1 && e.Args[0].Is("ROW"):
		return joined(e.Pos, "OR", mapped(e.Args[1:], func(item *syntax.Expr) *syntax.Expr {
			return call("=", e.Args[0], item)
		}))
	case e.Is("=", "<>", "<", "<=", ">", ">=") && hasTwoRows():
		return compareRows(e, e.Args[0].Args, e.Args[1].Args)
	}
	return nil
}

func compareRows(e *syntax.Expr, left, right []*syntax.Expr) *syntax.Expr {
	if len(left) != len(right) || len(left) == 0 {
		e.Fail("a row of %d values cannot be compared with one of %d", len(left), len(right))
	}
	first := func(operator string) *syntax.Expr { return syntax.NewCall(e.Pos, operator, left[0], right[0]) }
	if len(left) == 1 {
		return first(e.Name)
	}
	rest := compareRows(e, left[1:], right[1:])
	switch e.Name {
	case "=":
		return syntax.NewCall(e.Pos, "AND", first("="), rest)
	case "<>":
		return syntax.NewCall(e.Pos, "OR", first("<>"), rest)
	}
	return syntax.NewCall(e.Pos, "OR", first(e.Name[:1]), syntax.NewCall(e.Pos, "AND", first("="), rest))
}

// joined puts an operator between one or more operands, in a tree that is as shallow as can be.
func joined(at syntax.Pos, operator string, operands []*syntax.Expr) *syntax.Expr {
	half := len(operands) / 2
	if half == 0 {
		return operands[0]
	}
	return syntax.NewCall(at, operator, joined(at, operator, operands[:half]), joined(at, operator, operands[half:]))
}

// mentions reports whether any part of e, which may be nil, matches. It does not look into subqueries.
func mentions(e *syntax.Expr, matches func(*syntax.Expr) bool) bool {
	if e == nil {
		return false
	}
	parts := e.Args
	if e.Over != nil {
		parts = slices.Concat(parts, e.Over.PartitionBy, criteria(e.Over.OrderBy))
	}
	return matches(e) || slices.ContainsFunc(parts, func(part *syntax.Expr) bool { return mentions(part, matches) })
}

func criteria(order []syntax.Order) []*syntax.Expr {
	return mapped(order, func(o syntax.Order) *syntax.Expr { return o.By })
}

// conjunctsOf takes a condition apart at each AND.
func conjunctsOf(e *syntax.Expr) []*syntax.Expr {
	if !e.Is("AND") || len(e.Args) != 2 {
		return []*syntax.Expr{e}
	}
	return append(conjunctsOf(e.Args[0]), conjunctsOf(e.Args[1])...)
}
