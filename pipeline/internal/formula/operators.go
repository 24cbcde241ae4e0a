package formula

import (
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/weirstream/weir/pipeline/internal/row"
)

// A pairOperator gets two values that are not null.
type pairOperator func(a, b row.Value) (row.Value, error)

var pairOperators = map[string]pairOperator{
	"==": func(a, b row.Value) (row.Value, error) { return row.OfBool(equal(a, b)), nil },
	"!=": func(a, b row.Value) (row.Value, error) { return row.OfBool(!equal(a, b)), nil },
	"<":  ordering(func(order int) bool { return order < 0 }),
	"<=": ordering(func(order int) bool { return order <= 0 }),
	">":  ordering(func(order int) bool { return order > 0 }),
	">=": ordering(func(order int) bool { return order >= 0 }),
	"+":  plus,
	"-":  minus,
	"*":  times,
	"/":  numeric("/", row.Divide),
	"%":  numeric("%", row.Remainder),
	"**": numeric("**", power),
	"^":  numeric("^", power),
	"in": contained,

	"contains":   textual("contains", strings.Contains),
	"startsWith": textual("startsWith", strings.HasPrefix),
	"endsWith":   textual("endsWith", strings.HasSuffix),
	"matches":    matches,
}

func (c *compiler) unary(n *ast.UnaryNode) (term, error) {
	if n.Operator == "-" || n.Operator == "+" {
		sign := map[string]int{"-": -1, "+": 1}[n.Operator]
		return c.pairwise(times, &ast.IntegerNode{Value: sign}, n.Node)
	}
	operand, err := c.compile(n.Node)
	if err != nil {
		return term{}, err
	}
	return fold(term{eval: func(f frame) (row.Value, error) {
		v, err := truth(operand, f)
		if err != nil || v.IsNull() {
			return v, err
		}
		return row.OfBool(!v.IsTrue()), nil
	}}, operand)
}

func (c *compiler) binary(n *ast.BinaryNode) (term, error) {
	if n.Operator == ".." {
		return c.operation(strict(span), n.Left, n.Right)
	}
	if bounds, ok := n.Right.(*ast.BinaryNode); ok && n.Operator == "in" && bounds.Operator == ".." {
		return c.apply("a range", function{params: "vii", run: inRange}, []ast.Node{n.Left, bounds.Left, bounds.Right})
	}
	terms, err := c.compileAll(n.Left, n.Right)
	if err != nil {
		return term{}, err
	}
	left, right := terms[0], terms[1]
	op := pairOperators[n.Operator]
	switch n.Operator {
	case "and", "&&":
		return fold(logical(false, left, right), terms...)
	case "or", "||":
		return fold(logical(true, left, right), terms...)
	case "??":
		return fold(coalesce(left, right), terms...)
	case "==", "!=":
		if isNull(n.Left) || isNull(n.Right) {
			return fold(nullTest(n.Operator == "==", coalesce(left, right)), terms...)
		}
	case "in":
		if right.fixed != nil && right.fixed.Kind() == row.Array {
			op = containedIn(*right.fixed)
		}
	case "matches":
		if right.fixed != nil && right.fixed.Kind() == row.String {
			if op, err = matcher(right.fixed.Text()); err != nil {
				return term{}, err
			}
		}
	}
	return pair(op, left, right)
}

func (c *compiler) pairwise(op pairOperator, left, right ast.Node) (term, error) {
	terms, err := c.compileAll(left, right)
	if err != nil {
		return term{}, err
	}
	return pair(op, terms[0], terms[1])
}

// pair is a strict operation on two operands, which needs no allocation.
func pair(op pairOperator, left, right term) (term, error) {
	return fold(term{eval: func(f frame) (row.Value, error) {
		a, err := left.eval(f)
		if err != nil || a.IsNull() {
			return a, err
		}
		b, err := right.eval(f)
		if err != nil || b.IsNull() {
			return b, err
		}
		v, err := op(a, b)
		if err == nil {
			err = f.spend(a.HeapSize() + b.HeapSize())
		}
		return v, err
	}}, left, right)
}

// logical is SQL's `or` when decisive is true, and its `and` otherwise.
func logical(decisive bool, left, right term) term {
	return term{eval: func(f frame) (row.Value, error) {
		a, err := truth(left, f)
		if err != nil || a == row.OfBool(decisive) {
			return a, err
		}
		b, err := truth(right, f)
		if err != nil || b == row.OfBool(decisive) || b.IsNull() {
			return b, err
		}
		return a, nil
	}}
}

func coalesce(left, right term) term {
	return term{eval: func(f frame) (row.Value, error) {
		if v, err := left.eval(f); err != nil || !v.IsNull() {
			return v, err
		}
		return right.eval(f)
	}}
}

// isNull reports whether the node is the word nil or null, which turns == into SQL's IS NULL.
func isNull(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.NilNode:
		return true
	case *ast.IdentifierNode:
		return n.Value == "null"
	}
	return false
}

func nullTest(want bool, operand term) term {
	return term{eval: func(f frame) (row.Value, error) {
		v, err := operand.eval(f)
		return row.OfBool(v.IsNull() == want), err
	}}
}
