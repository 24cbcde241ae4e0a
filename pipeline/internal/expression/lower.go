package expression

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
	"github.com/weirstream/weir/table/untyped"
)

// A lowering keeps its first mistake, and goes on with a null in its place.
type lowering struct {
	Scope
	// variables names the variables in scope by their slot.
	variables []string
	err       error
}

var null = literal(row.Value{})

func literal(v row.Value) *expr.Expr { return expr.Literal(v, types.Type{}) }

func (l *lowering) fail(format string, args ...any) *expr.Expr {
	return l.checked(nil, fmt.Errorf(format, args...))
}

func (l *lowering) checked(e *expr.Expr, err error) *expr.Expr {
	if err == nil {
		return e
	}
	if l.err == nil {
		l.err = err
	}
	return null
}

func (l *lowering) constant(v row.Value, err error) *expr.Expr { return l.checked(literal(v), err) }

func (l *lowering) lower(node ast.Node) *expr.Expr {
	if l.Group != nil {
		if e := l.grouped(node); e != nil {
			return e
		}
	}
	switch n := node.(type) {
	case *ast.NilNode:
		return null
	case *ast.BoolNode:
		return literal(row.OfBool(n.Value))
	case *ast.IntegerNode:
		return literal(row.OfInt(int64(n.Value)))
	case *ast.FloatNode:
		return l.constant(row.OfFloat(n.Value))
	case *ast.StringNode:
		return l.text(n.Value)
	case *ast.IdentifierNode:
		return l.identifier(n.Value)
	case *ast.PointerNode:
		return l.pointer(n.Name)
	case *ast.UnaryNode:
		return l.unary(n)
	case *ast.BinaryNode:
		return l.binary(n)
	case *ast.ChainNode:
		return l.lower(n.Node) // Every member access passes null on, so ?. adds nothing.
	case *ast.MemberNode:
		return l.member(n)
	case *ast.SliceNode:
		from, to := cmp.Or[ast.Node](n.From, &ast.IntegerNode{}), cmp.Or[ast.Node](n.To, &ast.IntegerNode{Value: math.MaxInt})
		return untyped.Slice(l.lower(n.Node), l.lower(from), l.lower(to))
	case *ast.ConditionalNode:
		return l.conditional(n)
	case *ast.ArrayNode:
		return untyped.Array(l.lowerAll(n.Nodes)...)
	case *ast.MapNode:
		return l.object(n)
	case *ast.VariableDeclaratorNode:
		return l.let(n)
	case *ast.BuiltinNode:
		return l.call(n.Name, n.Arguments)
	case *ast.CallNode:
		return l.callOrMethod(n)
	}
	return l.fail("`%s` is not supported in a pipeline; write one expression, with `let` for its parts", row.Excerpt(node.String()))
}

func (l *lowering) lowerAll(nodes []ast.Node) []*expr.Expr {
	exprs := make([]*expr.Expr, len(nodes))
	for i, node := range nodes {
		exprs[i] = l.lower(node)
	}
	return exprs
}

func (l *lowering) text(written string) *expr.Expr {
	if l.Reveal != nil {
		written = l.Reveal(written)
	}
	return l.constant(untyped.OfText(written))
}

func (l *lowering) identifier(name string) *expr.Expr {
	if e := l.variable(name); e != nil {
		return e
	}
	if name == "null" { // As a field it would make `x != null` false for every record.
		return null
	}
	return l.field(name)
}

func (l *lowering) field(name string) *expr.Expr {
	if l.Group != nil {
		return l.checked(l.Group.field(name))
	}
	return l.Field(name)
}

func (l *lowering) member(n *ast.MemberNode) *expr.Expr {
	of, key := l.lower(n.Node), l.lower(n.Property)
	if key.Op == expr.OpLiteral && key.Value.Kind() == row.String && key.Value.Text() == spelledText(n.Property) {
		return expr.Field(of, key.Value.Text())
	}
	return untyped.Member(of, key)
}

// spelledText returns a text literal as it was written, and so without the value of any Secret.
func spelledText(node ast.Node) string {
	if text, ok := node.(*ast.StringNode); ok {
		return text.Value
	}
	return ""
}

// fieldPath returns the names in an expression such as a.b or field("a b").c, and nil for any other.
func fieldPath(node ast.Node) []string {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if n.Value != "null" {
			return []string{n.Value}
		}
	case *ast.ChainNode:
		return fieldPath(n.Node)
	case *ast.MemberNode:
		if name, ok := n.Property.(*ast.StringNode); ok {
			if path := fieldPath(n.Node); path != nil {
				return append(path, name.Value)
			}
		}
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok && callee.Value == "field" && len(n.Arguments) == 1 {
			if name, ok := n.Arguments[0].(*ast.StringNode); ok {
				return []string{name.Value}
			}
		}
	}
	return nil
}

// declare brings variables into scope until the returned function is called.
func (l *lowering) declare(names ...string) (slot int, forget func()) {
	slot = len(l.variables)
	l.variables = append(l.variables, names...)
	return slot, func() { l.variables = l.variables[:slot] }
}

// variable returns nil if there is none of that name.
func (l *lowering) variable(name string) *expr.Expr {
	for slot, declared := range slices.Backward(l.variables) {
		if declared == name {
			return expr.Variable(slot, types.Type{})
		}
	}
	return nil
}

func (l *lowering) pointer(name string) *expr.Expr {
	if e := l.variable("#" + name); e != nil {
		return e
	}
	return l.fail("#%s means nothing here; a predicate has # and #index, and that of reduce also #acc", name)
}

func (l *lowering) let(n *ast.VariableDeclaratorNode) *expr.Expr {
	value := l.lower(n.Value)
	slot, forget := l.declare(n.Name)
	defer forget()
	return expr.Let(slot, value, l.lower(n.Expr))
}

func (l *lowering) conditional(n *ast.ConditionalNode) *expr.Expr {
	if n.Cond == n.Exp1 {
		return l.fail("?: is not supported in a pipeline; write a ?? b for a default, or a ? b : c")
	}
	return expr.If(types.Type{}, l.lower(n.Cond), l.lower(n.Exp1), l.lower(n.Exp2))
}

func (l *lowering) object(n *ast.MapNode) *expr.Expr {
	var nodes []ast.Node
	for _, node := range n.Pairs {
		pair := node.(*ast.PairNode)
		nodes = append(nodes, pair.Key, pair.Value)
	}
	return untyped.Object(l.lowerAll(nodes)...)
}

func (l *lowering) unary(n *ast.UnaryNode) *expr.Expr {
	switch n.Operator {
	case "-":
		return untyped.Binary("*", literal(row.OfInt(-1)), l.lower(n.Node))
	case "+":
		return untyped.Binary("*", literal(row.OfInt(1)), l.lower(n.Node))
	}
	return expr.Not(l.lower(n.Node))
}

func (l *lowering) binary(n *ast.BinaryNode) *expr.Expr {
	left := l.lower(n.Left)
	if bounds, ok := n.Right.(*ast.BinaryNode); ok && n.Operator == "in" && bounds.Operator == ".." {
		return untyped.InRange(left, l.lower(bounds.Left), l.lower(bounds.Right))
	}
	right := l.lower(n.Right)
	testsNull := isNull(n.Left) || isNull(n.Right)
	switch op := n.Operator; {
	case op == "and" || op == "&&":
		return expr.And(left, right)
	case op == "or" || op == "||":
		return expr.Or(left, right)
	case op == "??":
		return expr.Coalesce(types.Type{}, left, right)
	case op == "==" && testsNull:
		return expr.IsNull(expr.Coalesce(types.Type{}, left, right))
	case op == "!=" && testsNull:
		return expr.Not(expr.IsNull(expr.Coalesce(types.Type{}, left, right)))
	}
	return untyped.Binary(n.Operator, left, right)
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
