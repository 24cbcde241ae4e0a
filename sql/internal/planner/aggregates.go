package planner

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

// An aggregateFunction makes its result of the plan's plainer aggregates.
type aggregateFunction struct {
	// least and most count its arguments.
	least, most int
	result      func(*aggregateCall) *expr.Expr
}

var aggregateFunctions = map[string]aggregateFunction{
	"COUNT":                 {0, math.MaxInt, (*aggregateCall).count},
	"APPROX_COUNT_DISTINCT": {1, 1, plainly(plan.ApproxCountDistinct)},
	"MIN":                   {1, 1, plainly(plan.Min)},
	"MAX":                   {1, 1, plainly(plan.Max)},
	"FIRST_VALUE":           {1, 1, plainly(plan.First)},
	"LAST_VALUE":            {1, 1, plainly(plan.Last)},
	"SINGLE_VALUE":          {1, 1, (*aggregateCall).single},
	"SUM":                   {1, 1, (*aggregateCall).sum},
	"$SUM0":                 {1, 1, (*aggregateCall).sumOrZero},
	"AVG":                   {1, 1, (*aggregateCall).mean},
	"VAR_POP":               {1, 1, (*aggregateCall).spread},
	"VAR_SAMP":              {1, 1, (*aggregateCall).spread},
	"VARIANCE":              {1, 1, (*aggregateCall).spread},
	"STDDEV_POP":            {1, 1, (*aggregateCall).spread},
	"STDDEV_SAMP":           {1, 1, (*aggregateCall).spread},
	"STDDEV":                {1, 1, (*aggregateCall).spread},
	"LISTAGG":               {1, 2, (*aggregateCall).list},
	"ARRAY_AGG":             {1, 1, (*aggregateCall).array},
	"COLLECT":               {1, 1, (*aggregateCall).multiset},
	"JSON_ARRAYAGG":         {1, 2, (*aggregateCall).jsonArray},
	"JSON_OBJECTAGG":        {2, 3, (*aggregateCall).jsonObject},
	"PERCENTILE":            {2, 3, (*aggregateCall).percentile},
}

func aggregateNames() []string { return slices.Sorted(maps.Keys(aggregateFunctions)) }

func isAggregate(e *syntax.Expr) bool {
	_, known := aggregateFunctions[e.Name]
	return known && e.Kind == syntax.Call && e.Over == nil
}

// An aggregateCall is the call of an aggregate function while it is being bound.
type aggregateCall struct {
	*syntax.Expr
	p      *planner
	args   []*expr.Expr
	filter *expr.Expr
	add    func(plan.AggregateCall) *expr.Expr
}

// aggregate binds the arguments of a call, and has add give the result of each plain aggregate that it needs.
func (b binder) aggregate(e *syntax.Expr, add func(plan.AggregateCall) *expr.Expr) *expr.Expr {
	function, args := aggregateFunctions[e.Name], e.Args
	ofAllRows := len(args) == 1 && args[0].Kind == syntax.Star && args[0].Path == nil
	if e.Name == "COUNT" && ofAllRows && !e.Distinct {
		args = nil
	}
	if len(args) < function.least || len(args) > function.most {
		e.Fail("%s does not take %d arguments", e.Name, len(args))
	}
	if e.WithinGroup != nil {
		e.Fail("ORDER BY inside %s is not supported", e.Name)
	}
	c := &aggregateCall{Expr: e, p: b.planner, args: mapped(args, b.value), add: add}
	b.clause = "FILTER"
	c.filter = allOf(b.conditions(e.Filter))
	return function.result(c)
}

func (c *aggregateCall) of(function plan.AggregateFunction, argument *expr.Expr) *expr.Expr {
	return c.partOf("", function, argument)
}

func (c *aggregateCall) partOf(whole string, function plan.AggregateFunction, argument *expr.Expr) *expr.Expr {
	call := plan.AggregateCall{Function: function, Argument: argument, Filter: c.filter, PartOf: whole}
	isExtreme := function == plan.Min || function == plan.Max
	call.Distinct = c.Distinct && argument != nil && !isExtreme
	if function == plan.Collect {
		call.Limit = everyRow
	}
	return c.add(call)
}

func (c *aggregateCall) apply(name string, args ...*expr.Expr) *expr.Expr {
	return c.p.call(c.Pos, name, args...)
}

func (c *aggregateCall) as(t types.Type, e *expr.Expr) *expr.Expr { return c.p.coerce(c.Pos, e, t) }

func plainly(function plan.AggregateFunction) func(*aggregateCall) *expr.Expr {
	return func(c *aggregateCall) *expr.Expr { return c.of(function, c.args[0]) }
}

func (c *aggregateCall) count() *expr.Expr {
	switch len(c.args) {
	case 0:
		return c.of(plan.Count, nil)
	case 1:
		return c.of(plan.Count, c.args[0])
	}
	return c.of(plan.Count, tupleOrNull(c.args))
}

func (c *aggregateCall) single() *expr.Expr {
	return single(c.of(plan.Max, c.args[0]), c.of(plan.Count, nil))
}

func (c *aggregateCall) number() *expr.Expr {
	if t := c.args[0].Type; !t.Kind.IsNumber() {
		c.Args[0].Fail("%s needs a number, but this is of type %v; cast it", c.Name, t.Nullable())
	}
	return c.args[0]
}

// ownType gives a result the type of the argument, as Flink does for all numbers but decimals.
func (c *aggregateCall) ownType(result *expr.Expr) *expr.Expr {
	if t := c.args[0].Type; t.Kind != types.Decimal {
		return c.as(t, result)
	}
	return result
}

func (c *aggregateCall) sum() *expr.Expr { return c.ownType(c.of(plan.Sum, c.number())) }

func (c *aggregateCall) sumOrZero() *expr.Expr {
	sum := c.sum()
	return c.apply("COALESCE", sum, c.as(sum.Type, number(0, integer)))
}

func (c *aggregateCall) mean() *expr.Expr {
	x := c.number()
	if x.Type.Kind.IsInteger() {
		return c.ownType(c.apply("/", c.partOf("AVG", plan.Sum, x), c.partOf("AVG", plan.Count, x)))
	}
	return c.ownType(c.of(plan.Avg, x))
}

// spread is a variance or a standard deviation. Over integers each step of it rounds down, as in Flink.
func (c *aggregateCall) spread() *expr.Expr {
	x, double := c.number(), types.Of(types.Double)
	n, one := c.partOf("variance", plan.Count, x), number(1, bigint)
	degrees := n
	if !strings.HasSuffix(c.Name, "_POP") {
		degrees = c.apply("-", n, one)
	}
	var squares *expr.Expr
	if isExact := x.Type.Kind.IsInteger() || x.Type.Kind == types.Decimal; isExact && !c.Distinct {
		wide := x
		if x.Type.Kind.IsInteger() {
			wide = c.as(bigint, x)
		}
		sum := c.partOf("variance", plan.Sum, x)
		ofSquares := c.partOf("variance of its root", plan.Sum, c.apply("*", wide, wide))
		squares = c.apply("-", ofSquares, c.apply("/", c.apply("*", sum, sum), n))
	} else {
		deviation := c.apply("COALESCE", c.partOf("variance", plan.Stddev, x), c.as(double, number(0, integer)))
		squares = c.apply("*", c.apply("*", deviation, deviation), c.apply("-", n, one))
	}
	result := c.apply("/", squares, degrees)
	if strings.HasPrefix(c.Name, "STDDEV") {
		result = c.apply("SQRT", result)
	}
	t := x.Type
	if t.Kind == types.Decimal {
		t = plan.Avg.ResultType(t)
	}
	return choose(c.apply(">", degrees, number(0, bigint)), c.as(t, result), null(t))
}
