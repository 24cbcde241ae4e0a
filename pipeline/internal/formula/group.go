package formula

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/weirstream/weir/pipeline/internal/row"
)

// MaxCollect is the highest limit that collect takes.
const MaxCollect = 10_000

var aggregateNames = []string{"count", "sum", "min", "max", "avg", "first", "last", "countDistinct", "collect"}

// Group is what the result fields of an aggregate step are computed from. They are evaluated
// against a row that has a field for each key, for each of Bounds and for each aggregate.
type Group struct {
	Keys []*Formula
	// Bounds names the fields that hold the window's start and end, if there is a window.
	Bounds []string
	// Aggregates gains each one that a compiled expression uses, in the order of their Text.
	Aggregates []Aggregate
}

// Aggregate is a call such as sum(added).
type Aggregate struct {
	// Text spells the call, and names the field that holds its result.
	Text     string
	Function string
	Argument *Formula
	// Limit is the second argument of collect.
	Limit int
}

// KeyField names the field that holds a key's value.
func KeyField(key *Formula) string { return "key " + key.Text }

// grouped compiles a node that is a key or an aggregate.
func (c *compiler) grouped(node ast.Node) (t term, handled bool, err error) {
	if text := node.String(); !slices.Contains(c.variables, text) {
		for _, key := range c.Group.Keys {
			if key.Text == text {
				return fieldTerm(KeyField(key)), true, nil
			}
		}
	}
	var name string
	var args []ast.Node
	switch n := node.(type) {
	case *ast.BuiltinNode:
		// With more arguments, these are the functions of the same name.
		if name, args = n.Name, n.Arguments; len(args) != 1 {
			return term{}, false, nil
		}
	case *ast.CallNode:
		name, args = n.Callee.String(), n.Arguments
	}
	if !slices.Contains(aggregateNames, name) {
		return term{}, false, nil
	}
	aggregate, err := c.aggregate(name, args)
	if err != nil {
		return term{}, true, err
	}
	at, found := slices.BinarySearchFunc(c.Group.Aggregates, aggregate.Text, func(a Aggregate, text string) int { return strings.Compare(a.Text, text) })
	if !found {
		c.Group.Aggregates = slices.Insert(c.Group.Aggregates, at, aggregate)
	}
	return fieldTerm(aggregate.Text), true, nil
}

func (c *compiler) aggregate(name string, args []ast.Node) (a Aggregate, err error) {
	a.Function = name
	suffix := ""
	if name == "collect" {
		var limit *ast.IntegerNode
		if len(args) == 2 {
			limit, _ = args[1].(*ast.IntegerNode)
		}
		if limit == nil || limit.Value < 1 || limit.Value > MaxCollect {
			return a, fmt.Errorf("collect takes a value and a limit from 1 to %d, as in collect(page, 10)", MaxCollect)
		}
		a.Limit, args, suffix = limit.Value, args[:1], fmt.Sprint(", ", limit.Value)
	}
	if len(args) != 1 {
		return a, errors.New(name + " takes one argument")
	}
	if a.Argument, err = compileTree(args[0], Options{Timed: c.Timed, Reveal: c.Reveal}); err != nil {
		return a, err
	}
	if a.Text = name + "(" + a.Argument.Text + suffix + ")"; a.Text == "count(true)" {
		a.Text = "count()"
	}
	return a, nil
}

// field compiles a name that stands outside any aggregate.
func (g *Group) field(name string) (term, error) {
	if slices.Contains(g.Bounds, name) {
		return fieldTerm(name), nil
	}
	for _, key := range g.Keys {
		if key.Name == name {
			return fieldTerm(KeyField(key)), nil
		}
	}
	name = row.Excerpt(name)
	return term{}, fmt.Errorf("%s is not a key, so it has no one value in a group; put it in an aggregate such as first(%[1]s) or sum(%[1]s)", name)
}
