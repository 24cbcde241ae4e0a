package expression

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// MaxCollect is the highest limit that collect takes.
const MaxCollect = 10_000

// aggregates has the call that each name starts from.
var aggregates = map[string]plan.AggregateCall{
	"count": {Function: plan.Count}, "sum": {Function: plan.Sum}, "avg": {Function: plan.Avg},
	"min": {Function: plan.Min}, "max": {Function: plan.Max}, "stddev": {Function: plan.Stddev},
	"first": {Function: plan.First}, "last": {Function: plan.Last}, "collect": {Function: plan.Collect},
	"countDistinct": {Function: plan.Count, Distinct: true}, "percentile": {Function: plan.Percentile},
	"approxCountDistinct": {Function: plan.ApproxCountDistinct},
}

var aggregateNames = slices.Sorted(maps.Keys(aggregates))

// Group is what the result fields of an aggregate step are computed from: a row with a column
// for each key, then for each of Bounds, and then for each call.
type Group struct {
	Keys []Formula
	// Bounds has the columns that describe the window, if there is one.
	Bounds types.Schema
	// Calls gains each aggregate that a lowered expression uses.
	Calls []plan.AggregateCall
}

func column(index int, name string, t types.Type) *expr.Expr {
	return &expr.Expr{Op: expr.OpColumn, Index: index, Names: []string{name}, Type: t}
}

// grouped lowers a node that is a key or an aggregate, and returns nil for any other.
func (l *lowering) grouped(node ast.Node) *expr.Expr {
	if text := spell(node); !slices.Contains(l.variables, text) {
		if at := slices.IndexFunc(l.Group.Keys, func(key Formula) bool { return key.Text == text }); at >= 0 {
			return column(at, text, l.Group.Keys[at].Type)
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
	if _, isAggregate := aggregates[name]; !isAggregate {
		return nil
	}
	call, err := l.aggregate(name, args)
	if err != nil {
		return l.checked(nil, err)
	}
	return l.Group.use(call)
}

func (g *Group) use(call plan.AggregateCall) *expr.Expr {
	text := call.String()
	at := slices.IndexFunc(g.Calls, func(other plan.AggregateCall) bool { return other.String() == text })
	if at < 0 {
		at, g.Calls = len(g.Calls), append(g.Calls, call)
	}
	return column(len(g.Keys)+len(g.Bounds)+at, text, call.Type)
}

func (l *lowering) aggregate(name string, args []ast.Node) (call plan.AggregateCall, err error) {
	call = aggregates[name]
	switch {
	case call.Function == plan.Collect:
		limit, given := parameter(args)
		call.Limit = int(limit)
		isWhole := given && limit == float64(call.Limit)
		if !isWhole || limit < 1 || limit > MaxCollect {
			return call, fmt.Errorf("collect takes a value and a limit from 1 to %d, as in collect(page, 10)", MaxCollect)
		}
	case call.Function == plan.Percentile:
		fraction, given := parameter(args)
		call.Fraction = fraction
		if !given || fraction > 1 {
			return call, errors.New("percentile takes a value and a fraction from 0 to 1, as in percentile(millis, 0.99)")
		}
	case len(args) != 1:
		return call, errors.New(name + " takes one argument")
	}
	perRow := l.Scope
	perRow.Group = nil
	argument, err := lowerTree(args[0], perRow)
	if err != nil {
		return call, err
	}
	call.Type = call.Function.ResultType(argument.Type)
	if countsRows := name == "count" && argument.Text == "true"; !countsRows {
		call.Argument = argument.Expr
	}
	return call, nil
}

// parameter returns the second of two arguments, if that is a plain number without a sign.
func parameter(args []ast.Node) (number float64, given bool) {
	if len(args) != 2 {
		return 0, false
	}
	switch n := args[1].(type) {
	case *ast.IntegerNode:
		return float64(n.Value), true
	case *ast.FloatNode:
		return n.Value, true
	}
	return 0, false
}

// field lowers a name that stands outside any aggregate.
func (g *Group) field(name string) (*expr.Expr, error) {
	if at := g.Bounds.Index(name); at >= 0 {
		return column(len(g.Keys)+at, name, g.Bounds[at].Type), nil
	}
	if at := slices.IndexFunc(g.Keys, func(key Formula) bool { return key.Name == name }); at >= 0 {
		return column(at, name, g.Keys[at].Type), nil
	}
	return nil, fmt.Errorf("%s is not a key, so it has no one value in a group; "+
		"put it in an aggregate such as first(%[1]s) or sum(%[1]s)", row.Excerpt(name))
}
