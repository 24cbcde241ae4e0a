package plan

import (
	"fmt"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// AggregateFunction names a way to sum up values. Stored layouts hold the names.
type AggregateFunction string

// The aggregate functions. All of them skip nulls.
const (
	Count AggregateFunction = "count"
	Sum   AggregateFunction = "sum"
	Avg   AggregateFunction = "avg"
	Min   AggregateFunction = "min"
	Max   AggregateFunction = "max"
	// First, Last and Collect go by event time, and then by [Aggregate.Tie].
	First   AggregateFunction = "first"
	Last    AggregateFunction = "last"
	Collect AggregateFunction = "collect"
	// Stddev is that of a sample.
	Stddev              AggregateFunction = "stddev"
	Percentile          AggregateFunction = "percentile"
	ApproxCountDistinct AggregateFunction = "approxCountDistinct"
)

// TakesNumbers reports whether the function refuses all other values.
func (f AggregateFunction) TakesNumbers() bool {
	switch f {
	case Sum, Avg, Stddev, Percentile:
		return true
	}
	return false
}

// GoesByOrder reports whether the function's result depends on the order of its rows.
func (f AggregateFunction) GoesByOrder() bool { return f == First || f == Last || f == Collect }

// ResultType returns the type that the function gives by default, for an argument of that type.
func (f AggregateFunction) ResultType(argument types.Type) types.Type {
	switch kind := argument.Kind; {
	case f == Count || f == ApproxCountDistinct:
		return types.Type{Kind: types.BigInt, NotNull: true}
	case kind == types.Any:
		return types.Type{}
	case f == Collect:
		return types.ArrayOf(argument)
	case !f.TakesNumbers():
		return argument.Nullable()
	case f == Sum && kind.IsInteger():
		return types.Of(types.BigInt)
	case f == Sum && kind == types.Decimal:
		return types.DecimalOf(types.MaxPrecision, argument.Scale)
	case f == Avg && kind == types.Decimal:
		return types.DecimalOf(types.MaxPrecision, max(argument.Scale, 6))
	}
	return types.Of(types.Double)
}

// AggregateCall is one aggregate, such as sum(total).
type AggregateCall struct {
	Function AggregateFunction
	// Argument is nil for a count of rows.
	Argument *expr.Expr
	// Distinct takes each value once.
	Distinct bool
	// Filter, if set, says which rows count.
	Filter *expr.Expr
	// PartOf names the aggregate that is worked out from this call and others. It shares them with no other kind,
	// so that all have seen the same rows even if it was added to a running job.
	PartOf string
	// Limit is the most values that Collect gives, and Fraction the place of a Percentile, from 0 to 1.
	Limit    int
	Fraction float64
	Type     types.Type
}

// String spells the call.
func (c *AggregateCall) String() string {
	if c.Function == Percentile {
		return c.spell(fmt.Sprint(", ", c.Fraction))
	}
	return c.Meaning()
}

// Meaning spells what the call stores, which all percentiles of one argument share. It never changes.
func (c *AggregateCall) Meaning() string {
	if c.Function == Collect {
		return c.spell(fmt.Sprint(", ", c.Limit))
	}
	return c.spell("")
}

func (c *AggregateCall) spell(parameters string) string {
	text := string(c.Function)
	if c.Distinct {
		text += "Distinct"
	}
	text += "("
	if c.Argument != nil {
		text += c.Argument.String()
	}
	text += parameters + ")"
	if c.Filter != nil {
		text += " where " + c.Filter.String()
	}
	if c.PartOf != "" {
		text += " for " + c.PartOf
	}
	return text
}
