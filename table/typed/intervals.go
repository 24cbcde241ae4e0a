package typed

import (
	"errors"
	"math"
	"time"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var errYearRange = errors.New("the result lies outside the years 1 to 9999")

// shifting adds an interval to a date or time, or subtracts it.
func shifting(sign int64) func(call) (*expr.Expr, error) {
	return func(c call) (*expr.Expr, error) {
		t := c.args[0].Type
		var shift expr.PairOperator = func(v, by row.Value) (row.Value, error) { return shifted(v, t.Kind, by, sign) }
		return c.bound(t, shift.Bind), nil
	}
}

func shifted(v row.Value, kind types.Kind, interval row.Value, sign int64) (row.Value, error) {
	switch length := sign * interval.Int(); {
	case interval.Kind() != row.Duration:
		return ofClock(addMonths(v.Time(), int(length)), kind)
	case kind == types.Date:
		return ofClock(v.Time().Add(time.Duration(length).Truncate(day)), kind)
	default:
		return ofClock(v.Time().Add(time.Duration(length)), kind)
	}
}

// ofClock returns a time in UTC as a value of a kind of date or time.
func ofClock(at time.Time, kind types.Kind) (row.Value, error) {
	switch {
	case at.Year() < 1 || at.Year() > 9999:
		return row.Value{}, errYearRange
	case kind == types.Date:
		return row.OfDate(at), nil
	case kind == types.Time:
		return row.OfTimeOfDay(at), nil
	case kind == types.Timestamp:
		return row.OfTimestamp(at), nil
	}
	return row.OfInstant(at), nil
}

// addMonths stays within the month, so that a month after 31 January is the end of February.
func addMonths(t time.Time, months int) time.Time {
	first := t.AddDate(0, months, 1-t.Day())
	return first.AddDate(0, 0, min(t.Day(), first.AddDate(0, 1, -1).Day())-1)
}

var errLongInterval = errors.New("the interval is longer than the limit of 292 years in days, or 178 million in months")

func fitsInterval(kind types.Kind, length float64) bool {
	return math.Abs(length) < 1<<31 || kind == types.Duration && math.Abs(length) < 1<<63
}

func addingIntervals(sign int64) func(call) (*expr.Expr, error) {
	return func(c call) (*expr.Expr, error) {
		t, err := c.unify(every(c.args, 1)...)
		var add expr.PairOperator = func(a, b row.Value) (row.Value, error) {
			if !fitsInterval(t.Kind, float64(a.Int())+float64(sign*b.Int())) {
				return row.Value{}, errLongInterval
			}
			return ofInterval(t.Kind, a.Int()+sign*b.Int()), nil
		}
		return c.bound(t, add.Bind), err
	}
}

func scalingInterval(op operation) func(call) (*expr.Expr, error) {
	return func(c call) (*expr.Expr, error) {
		t := c.args[0].Type
		var scale expr.PairOperator = func(interval, by row.Value) (row.Value, error) {
			length := op.floats(float64(interval.Int()), by.Float())
			if !fitsInterval(t.Kind, length) {
				return row.Value{}, errLongInterval
			}
			return ofInterval(t.Kind, int64(length)), nil
		}
		return c.bound(t, scale.Bind), nil
	}
}
