package aggregate

import (
	"errors"
	"fmt"

	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A function is an accumulator that gives the result of a call.
type function interface {
	accumulator
	result(p *part, call *plan.AggregateCall) (row.Value, error)
}

// A mode says what accumulators must be able to take out again.
type mode int

const (
	onlyAdds mode = iota
	// removesPanes is for the total of a sliding window, which panes enter and leave.
	removesPanes
	removesRows
)

// functions makes the functions of one task.
type functions struct {
	step  string
	store *store
	keyOf func(...row.Value) row.Key
	mode  mode
	// oneResult says that a group gives its result only once.
	oneResult bool
}

func (f functions) of(call *plan.AggregateCall) function {
	switch {
	case call.Function == plan.ApproxCountDistinct && f.mode == removesRows:
		// No sketch can forget a value, so the count is exact.
		return &distinct{functions: f, function: counter{}}
	case call.Distinct:
		return &distinct{functions: f, function: f.plain(call), keepsValues: call.Function != plan.Count}
	}
	return f.plain(call)
}

func (f functions) plain(call *plan.AggregateCall) function {
	switch call.Function {
	case plan.Sum, plan.Avg:
		if f.mode == onlyAdds {
			return plainSum{typed: call.Argument.Type.Kind != types.Any}
		}
		return &exactSums{}
	case plan.Stddev:
		return &deviation{}
	case plan.Min, plan.Max:
		if f.mode == onlyAdds {
			return extreme{greatest: call.Function == plan.Max}
		}
		return &rankedExtreme{store: f.store, greatest: call.Function == plan.Max}
	case plan.First:
		return &ranking{functions: f, order: earliest, limit: 1}
	case plan.Last:
		return &ranking{functions: f, order: latest, limit: 1}
	case plan.Collect:
		return &ranking{functions: f, order: earliest, limit: int64(call.Limit)}
	case plan.Percentile:
		return percentiles{}
	case plan.ApproxCountDistinct:
		if f.mode == removesPanes {
			return runCardinality{}
		}
		return cardinality{keyOf: f.keyOf}
	}
	return counter{}
}

const nullsHint = "if some text stands for no value, list it in the CSV source's nulls, or filter it out"

var errMixed = errors.New("its values are of different types, such as numbers and text; " + nullsHint)

// prepare returns what an accumulator needs of an argument that is not null, or refuses it.
func prepare(call *plan.AggregateCall, v row.Value) (row.Value, error) {
	switch {
	case call.Function == plan.Count && !call.Distinct:
		return row.OfBool(true), nil
	case !call.Function.TakesNumbers():
		return v, nil
	case !v.IsNumber():
		if _, spelled := row.ParseNumber(v.Text()); spelled {
			return v, fmt.Errorf("%v needs a number, not %s; convert it with int() or float()", call, v.Describe())
		}
		return v, fmt.Errorf("%v needs a number, not %s; %s", call, v.Describe(), nullsHint)
	case call.Argument.Type.Kind != types.Any && call.Function != plan.Percentile:
		return v, nil
	}
	// This drops the number's spelling, and refuses one that is not finite or has too many digits.
	v, err := row.Add(row.OfInt(0), v)
	if err != nil {
		return v, fmt.Errorf("in %v, %w", call, err)
	}
	return v, nil
}

type counter struct{}

func (counter) add(p *part, _ input, sign int64) { p.Count += sign }

func (counter) merge(p, from *part, sign int64) { p.Count += sign * from.Count }

func (counter) result(p *part, _ *plan.AggregateCall) (row.Value, error) {
	return row.OfInt(max(p.Count, 0)), nil
}
