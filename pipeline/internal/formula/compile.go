package formula

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/weirstream/weir/pipeline/internal/row"
)

// maxFolded is the largest constant that is worked out once and kept.
const maxFolded = 64 << 10

type compiler struct {
	Options
	fields []string
	// variables names the variables in scope by their slot, and slots is the most there ever were.
	variables []string
	slots     int
	scoped    bool
}

func (c *compiler) compile(node ast.Node) (term, error) {
	if c.Group != nil {
		if t, handled, err := c.grouped(node); handled {
			return t, err
		}
	}
	switch n := node.(type) {
	case *ast.NilNode:
		return constant(row.Value{}), nil
	case *ast.BoolNode:
		return constant(row.OfBool(n.Value)), nil
	case *ast.IntegerNode:
		return constant(row.OfInt(int64(n.Value))), nil
	case *ast.FloatNode:
		v, err := row.OfFloat(n.Value)
		return constant(v), err
	case *ast.StringNode:
		text := n.Value
		if c.Reveal != nil {
			text = c.Reveal(text)
		}
		v, err := ofBytes(text)
		return constant(v), err
	case *ast.IdentifierNode:
		return c.identifier(n.Value)
	case *ast.PointerNode:
		return c.pointer(n.Name)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ChainNode:
		return c.compile(n.Node) // Every member access passes null on, so ?. adds nothing.
	case *ast.MemberNode:
		return c.pairwise(member, n.Node, n.Property)
	case *ast.SliceNode:
		return c.slice(n)
	case *ast.ConditionalNode:
		return c.conditional(n)
	case *ast.ArrayNode:
		return c.operation(func(elements []row.Value) (row.Value, error) { return row.OfArray(elements), nil }, n.Nodes...)
	case *ast.MapNode:
		return c.object(n)
	case *ast.VariableDeclaratorNode:
		return c.let(n)
	case *ast.BuiltinNode:
		return c.call(n.Name, n.Arguments)
	case *ast.CallNode:
		return c.callOrMethod(n)
	}
	return term{}, fmt.Errorf("`%s` is not supported in a pipeline; write one expression, with `let` for its parts", row.Excerpt(node.String()))
}

func (c *compiler) compileAll(nodes ...ast.Node) ([]term, error) {
	terms := make([]term, len(nodes))
	for i, node := range nodes {
		var err error
		if terms[i], err = c.compile(node); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

func constant(v row.Value) term {
	return term{fixed: &v, eval: func(frame) (row.Value, error) { return v, nil }}
}

func fieldTerm(name string) term {
	return term{eval: func(f frame) (row.Value, error) { return f.record.Get(name), nil }}
}

func (c *compiler) identifier(name string) (term, error) {
	if t, ok := c.variable(name); ok {
		return t, nil
	}
	if name == "null" { // As a field it would make `x != null` false for every record.
		return constant(row.Value{}), nil
	}
	return c.field(name)
}

func (c *compiler) field(name string) (term, error) {
	if c.Group != nil {
		return c.Group.field(name)
	}
	c.fields = append(c.fields, name)
	return fieldTerm(name), nil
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

// declare brings a variable into scope until the returned function is called.
func (c *compiler) declare(names ...string) (slot int, forget func()) {
	slot = len(c.variables)
	c.variables = append(c.variables, names...)
	c.slots, c.scoped = max(c.slots, len(c.variables)), true
	return slot, func() { c.variables = c.variables[:slot] }
}

func (c *compiler) variable(name string) (term, bool) {
	for slot, declared := range slices.Backward(c.variables) {
		if declared == name {
			return term{eval: func(f frame) (row.Value, error) { return f.scope.variables[slot], nil }}, true
		}
	}
	return term{}, false
}

func (c *compiler) pointer(name string) (term, error) {
	if t, ok := c.variable("#" + name); ok {
		return t, nil
	}
	return term{}, fmt.Errorf("#%s means nothing here; a predicate has # and #index, and that of reduce also #acc", name)
}

func (c *compiler) let(n *ast.VariableDeclaratorNode) (term, error) {
	value, err := c.compile(n.Value)
	if err != nil {
		return term{}, err
	}
	slot, forget := c.declare(n.Name)
	defer forget()
	body, err := c.compile(n.Expr)
	return term{eval: func(f frame) (row.Value, error) {
		v, err := value.eval(f)
		if err != nil {
			return v, err
		}
		f.scope.variables[slot] = v
		return body.eval(f)
	}}, err
}

func (c *compiler) conditional(n *ast.ConditionalNode) (term, error) {
	if n.Cond == n.Exp1 {
		return term{}, errors.New("?: is not supported in a pipeline; write a ?? b for a default, or a ? b : c")
	}
	terms, err := c.compileAll(n.Cond, n.Exp1, n.Exp2)
	return term{eval: func(f frame) (row.Value, error) {
		condition, err := truth(terms[0], f)
		switch {
		case err != nil:
			return condition, err
		case condition.IsTrue():
			return terms[1].eval(f)
		}
		return terms[2].eval(f)
	}}, err
}

// truth evaluates a term that must be true, false or null.
func truth(t term, f frame) (row.Value, error) {
	v, err := t.eval(f)
	if err == nil && v.Kind() > row.Bool {
		err = notACondition(v)
	}
	return v, err
}

func notACondition(v row.Value) error {
	return fmt.Errorf("%s stands where true or false is needed", v.Describe())
}

func (c *compiler) object(n *ast.MapNode) (term, error) {
	var nodes []ast.Node
	for _, node := range n.Pairs {
		pair := node.(*ast.PairNode)
		nodes = append(nodes, pair.Key, pair.Value)
	}
	return c.operation(objectOf, nodes...)
}

// objectOf makes an object of names and values that alternate.
func objectOf(pairs []row.Value) (row.Value, error) {
	return row.OfFields(func(yield func(string, row.Value) bool) {
		for i := 0; i < len(pairs) && yield(pairs[i].Text(), pairs[i+1]); i += 2 {
		}
	}).Object(), nil
}

// An operator computes a value from the values of its operands.
type operator func(operands []row.Value) (row.Value, error)

// strict makes an operator give null when any operand is null.
func strict(op operator) operator {
	return func(operands []row.Value) (row.Value, error) {
		if slices.ContainsFunc(operands, row.Value.IsNull) {
			return row.Value{}, nil
		}
		return op(operands)
	}
}

// operation applies op to the nodes' values, and does so now if they are all constant.
func (c *compiler) operation(op operator, nodes ...ast.Node) (term, error) {
	scoped := c.scoped
	terms, err := c.compileAll(nodes...)
	if err != nil {
		return term{}, err
	}
	t, err := fold(term{eval: func(f frame) (row.Value, error) {
		operands := make([]row.Value, len(terms))
		for i, t := range terms {
			var err error
			if operands[i], err = t.eval(f); err == nil {
				err = f.spend(operands[i].HeapSize())
			}
			if err != nil {
				return row.Value{}, err
			}
		}
		v, err := op(operands)
		return v, cmp.Or(err, checkSize(v.HeapSize()), f.spend(v.HeapSize()))
	}}, terms...)
	c.scoped = scoped || t.fixed == nil
	return t, err
}

func checkSize(bytes int) error {
	if bytes > MaxValueBytes {
		return errTooLarge
	}
	return nil
}

// fold replaces a term whose operands are constant with its value, which also finds mistakes early.
func fold(t term, operands ...term) (term, error) {
	if slices.ContainsFunc(operands, func(operand term) bool { return operand.fixed == nil }) {
		return t, nil
	}
	v, err := t.eval(frame{scope: &scope{}})
	if err != nil || v.HeapSize() > maxFolded {
		return t, err
	}
	return constant(v), nil
}
