package expression

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// spell gives an expression its standard spelling. Stored state is known by it, so it never changes,
// whatever becomes of the parser's own printing. It has brackets where format 1 had them, and nowhere else.
func spell(node ast.Node) string {
	switch n := node.(type) {
	case *ast.NilNode:
		return "nil"
	case *ast.IdentifierNode:
		return n.Value
	case *ast.IntegerNode:
		return strconv.Itoa(n.Value)
	case *ast.FloatNode:
		return strconv.FormatFloat(n.Value, 'g', -1, 64)
	case *ast.BoolNode:
		return strconv.FormatBool(n.Value)
	case *ast.StringNode:
		return strconv.Quote(n.Value)
	case *ast.PointerNode:
		return "#" + n.Name
	case *ast.ChainNode:
		return spell(n.Node)
	case *ast.PredicateNode:
		return spell(n.Node)
	case *ast.UnaryNode:
		return spellUnary(n)
	case *ast.BinaryNode:
		return spellBinary(n)
	case *ast.MemberNode:
		return spellMember(n)
	case *ast.SliceNode:
		return spell(n.Node) + when(n.Optional, "?.") + "[" + spell(n.From) + ":" + spell(n.To) + "]"
	case *ast.CallNode:
		return spell(n.Callee) + "(" + spellAll(n.Arguments) + ")"
	case *ast.BuiltinNode:
		return n.Name + "(" + spellAll(n.Arguments) + ")"
	case *ast.VariableDeclaratorNode:
		return fmt.Sprintf("let %s = %s; %s", n.Name, spell(n.Value), spell(n.Expr))
	case *ast.ConditionalNode:
		return spellConditional(n)
	case *ast.ArrayNode:
		return "[" + spellAll(n.Nodes) + "]"
	case *ast.MapNode:
		return "{" + spellAll(n.Pairs) + "}"
	case *ast.PairNode:
		return spellName(n.Key) + ": " + spell(n.Value)
	}
	return "" // A slice's missing bound, or what lowering refuses.
}

func spellAll(nodes []ast.Node) string {
	texts := make([]string, len(nodes))
	for i, node := range nodes {
		texts[i] = spell(node)
	}
	return strings.Join(texts, ", ")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func bracketed(node ast.Node, needed bool) string {
	return when(needed, "(") + spell(node) + when(needed, ")")
}

func isConditional(node ast.Node) bool {
	_, is := node.(*ast.ConditionalNode)
	return is
}

// The binding of operators. One that is not listed compares.
const (
	bindsOr, bindsAnd, bindsComparison = 10, 15, 20
	bindsNot, bindsSign, bindsPower    = 50, 90, 100
)

func binding(operator string) int {
	switch operator {
	case "or", "||":
		return bindsOr
	case "and", "&&":
		return bindsAnd
	case "..":
		return 25
	case "+", "-":
		return 30
	case "*", "/", "%":
		return 60
	case "**", "^":
		return bindsPower
	case "??":
		return 500
	}
	return bindsComparison
}

func unaryBinding(operator string) int {
	if operator == "-" || operator == "+" {
		return bindsSign
	}
	return bindsNot
}

func spellUnary(n *ast.UnaryNode) string {
	inner, isBinary := n.Node.(*ast.BinaryNode)
	bindsLess := isBinary && binding(inner.Operator) < unaryBinding(n.Operator)
	return n.Operator + when(n.Operator == "not", " ") + bracketed(n.Node, bindsLess || isConditional(n.Node))
}

func spellBinary(n *ast.BinaryNode) string {
	if n.Operator == ".." {
		return spell(n.Left) + ".." + spell(n.Right)
	}
	return spellOperand(n.Left, n.Operator, true) + " " + n.Operator + " " + spellOperand(n.Right, n.Operator, false)
}

func spellOperand(node ast.Node, operator string, isLeft bool) string {
	outer := binding(operator)
	switch n := node.(type) {
	case *ast.UnaryNode:
		return bracketed(n, isLeft && unaryBinding(n.Operator) < outer)
	case *ast.BinaryNode:
		inner := binding(n.Operator)
		againstGrain := inner == outer && isLeft == (outer == bindsPower)
		mixesLogic := inner <= bindsAnd && n.Operator != operator
		startsWithDefault := isLeft && n.Operator == "??"
		bindsLooser := inner < outer
		return bracketed(n, bindsLooser || againstGrain || mixesLogic || startsWithDefault)
	}
	return bracketed(node, isConditional(node))
}

var identifier = regexp.MustCompile(`^[_$\pL][_$\pL\p{Nd}]*$`)

func spellMember(n *ast.MemberNode) string {
	_, ofBinary := n.Node.(*ast.BinaryNode)
	_, ofPointer := n.Node.(*ast.PointerNode)
	of, name := bracketed(n.Node, ofBinary), spelledText(n.Property)
	switch {
	case !identifier.MatchString(name):
		return of + when(n.Optional, "?.") + "[" + spell(n.Property) + "]"
	case n.Optional:
		return of + "?." + name
	}
	return when(!ofPointer, of) + "." + name
}

func spellName(key ast.Node) string {
	if name := spelledText(key); identifier.MatchString(name) {
		return name
	}
	_, isText := key.(*ast.StringNode)
	return bracketed(key, !isText)
}

func spellConditional(n *ast.ConditionalNode) string {
	if n.Ternary {
		part := func(node ast.Node) string { return bracketed(node, isConditional(node)) }
		return part(n.Cond) + " ? " + part(n.Exp1) + " : " + part(n.Exp2)
	}
	otherwise := spell(n.Exp2)
	if next, chained := n.Exp2.(*ast.ConditionalNode); !chained || next.Ternary {
		otherwise = "{ " + otherwise + " }"
	}
	return fmt.Sprintf("if %s { %s } else %s", spell(n.Cond), spell(n.Exp1), otherwise)
}
