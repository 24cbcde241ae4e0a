package expression

import (
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
)

// MaxCollect is the highest limit that collect takes.
const MaxCollect = 10_000

var aggregateNames = []string{"count", "sum", "min", "max", "avg", "first", "last", "countDistinct", "collect"}

// Group is what the result fields of an aggregate step are computed from: a row with a column
// for each key, then for each of Bounds, and then for each aggregate.
type Group struct {
	Keys []Formula
	// Bounds names the columns that describe the window, if there is one.
	Bounds []string
	// Aggregates gains each one that a lowered expression uses.
	Aggregates []Aggregate
}

// Aggregate is a call such as sum(added).
type Aggregate struct {
	// Text spells the call. Format 1 stored aggregates in the order of it.
	Text     string
	Function string
	Argument *expr.Expr
	// Limit is the second argument of collect.
	Limit int
}

func column(index int, name string) *expr.Expr {
	return &expr.Expr{Op: expr.OpColumn, Index: index, Names: []string{name}}
}

// grouped lowers a node that is a key or an aggregate, and returns nil for any other.
func (l *lowering) grouped(node ast.Node) *expr.Expr {
	if text := spell(node); !slices.Contains(l.variables, text) {
		if at := slices.IndexFunc(l.Group.Keys, func(key Formula) bool { return key.Text == text }); at >= 0 {
			return column(at, text)
		}
	}
	var name string
	var args []ast.Node
	switch n := node.(type) {
	case *ast.BuiltinNode:
		// With more arguments, these are the functions of the same name.
		if len(n.Arguments) == 1 {
			name, args = n.Name, n.Arguments
		}
	case *ast.CallNode:
		name, args = spell(n.Callee), n.Arguments
	}
	if !slices.Contains(aggregateNames, name) {
		return nil
	}
	aggregate, err := l.aggregate(name, args)
	if err != nil {
		return l.checked(nil, err)
	}
	return l.Group.use(aggregate)
}

func (g *Group) use(aggregate Aggregate) *expr.Expr {
	at := slices.IndexFunc(g.Aggregates, func(a Aggregate) bool { return a.Text == aggregate.Text })
	if at < 0 {
		at, g.Aggregates = len(g.Aggregates), append(g.Aggregates, aggregate)
	}
	return column(len(g.Keys)+len(g.Bounds)+at, aggregate.Text)
}

func (l *lowering) aggregate(name string, args []ast.Node) (a Aggregate, err error) {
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
	perRow := l.Scope
	perRow.Group = nil
	argument, err := lowerTree(args[0], perRow)
	if err != nil {
		return a, err
	}
	a.Argument, a.Text = argument.Expr, name+"("+argument.Text+suffix+")"
	if a.Text == "count(true)" {
		a.Text = "count()"
	}
	return a, nil
}

// field lowers a name that stands outside any aggregate.
func (g *Group) field(name string) (*expr.Expr, error) {
	if at := slices.Index(g.Bounds, name); at >= 0 {
		return column(len(g.Keys)+at, name), nil
	}
	if at := slices.IndexFunc(g.Keys, func(key Formula) bool { return key.Name == name }); at >= 0 {
		return column(at, name), nil
	}
	return nil, fmt.Errorf("%s is not a key, so it has no one value in a group; "+
		"put it in an aggregate such as first(%[1]s) or sum(%[1]s)", row.Excerpt(name))
}
