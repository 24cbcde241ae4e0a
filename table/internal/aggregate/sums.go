package aggregate

import (
	"math"
	"math/big"

	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// plainSum is sum and avg of values that are only added. Integers and decimals stay exact.
type plainSum struct {
	// typed lets floats add up to what is not finite, as a column of their type can hold that.
	typed bool
}

func (s plainSum) add(p *part, in input, _ int64) { s.fold(p, 1, in.value) }

func (s plainSum) merge(p, from *part, _ int64) {
	if from.Count > 0 {
		s.fold(p, from.Count, from.Value)
	}
}

func (s plainSum) fold(p *part, count int64, v row.Value) {
	p.Count += count
	if p.Count == count {
		p.Value = v.Detached()
		return
	}
	switch sum, err := row.Add(p.Value, v); {
	case err == nil:
		p.Value = sum
	case s.typed && v.Kind() == row.Float:
		p.Value = row.OfDouble(p.Value.Float() + v.Float())
	default:
		p.more().Problem = err.Error()
	}
}

func (plainSum) result(p *part, call *plan.AggregateCall) (row.Value, error) {
	return sumOrMean(p.Value, p.Count, call)
}

func sumOrMean(sum row.Value, count int64, call *plan.AggregateCall) (row.Value, error) {
	switch kind := call.Type.Kind; {
	case count <= 0:
		return row.Value{}, nil
	case call.Function == plan.Sum:
		return sum, nil
	case kind == types.Decimal && sum.Kind() != row.Float:
		return row.DivideDecimals(sum, row.OfInt(count), call.Type.Scale)
	case kind == types.Double:
		return row.OfDouble(sum.Float() / float64(count)), nil
	}
	return row.Divide(sum, row.OfInt(count))
}

// exactSums is sum and avg of values that may be removed. It never rounds, so what is removed leaves no trace.
type exactSums struct{ term dyadic }

func (s *exactSums) add(p *part, in input, sign int64) { s.fold(p, 1, in.value, sign) }

func (s *exactSums) merge(p, from *part, sign int64) {
	if from.Count > 0 {
		s.fold(p, from.Count, from.Value, sign)
	}
}

func (s *exactSums) fold(p *part, count int64, v row.Value, sign int64) {
	p.Count += sign * count
	sum := p.sum()
	switch {
	case v.Kind() == row.Int && sum.addSmall(v.Int(), sign):
	case v.Kind() == row.Decimal:
		if err := sum.addDecimal(v, sign); err != nil {
			p.More.Problem = err.Error()
		}
	case sum.note(v, sign):
		sum.Binary.add(s.term.set(v), sign)
	}
}

func (*exactSums) result(p *part, call *plan.AggregateCall) (row.Value, error) {
	if p.Count <= 0 {
		return row.Value{}, nil
	}
	sum, err := p.sum().total()
	if err == nil && sum.Kind() == row.Float && call.Type.Kind == types.Any {
		sum, err = row.OfFloat(sum.Float())
	}
	if err != nil {
		return row.Value{}, err
	}
	return sumOrMean(sum, p.Count, call)
}

// deviation is stddev. Its sums are exact, so values that lie close together and far from zero lose no digits.
type deviation struct{ term, square dyadic }

func (d *deviation) add(p *part, in input, sign int64) {
	p.Count += sign
	if sum := p.sum(); sum.note(in.value, sign) {
		d.square.product(d.term.set(in.value), &d.term)
		sum.Binary.add(&d.term, sign)
		sum.Squares.add(&d.square, sign)
	}
}

func (d *deviation) merge(p, from *part, sign int64) {
	other := from.read().Sum
	if other == nil {
		return
	}
	p.Count += sign * from.Count
	sum := p.sum()
	sum.Binary.add(&other.Binary, sign)
	sum.Squares.add(&other.Squares, sign)
	sum.NaNs += sign * (other.NaNs + other.Highs + other.Lows)
}

func (d *deviation) result(p *part, call *plan.AggregateCall) (row.Value, error) {
	if p.Count < 2 {
		return row.Value{}, nil
	}
	sum := p.sum()
	if sum.NaNs+sum.Highs+sum.Lows > 0 {
		return row.OfDouble(math.NaN()), nil
	}
	// The variance is (n Σx² − (Σx)²) / (n (n − 1)).
	var spread dyadic
	spread.product(d.term.set(row.OfInt(p.Count)), &sum.Squares)
	spread.add(d.square.product(&sum.Binary, &sum.Binary), -1)
	if spread.Mantissa.Sign() <= 0 {
		return row.OfDouble(0), nil
	}
	n := float64(p.Count)
	variance := new(big.Float).SetPrec(128).Quo(spread.float(), big.NewFloat(n*(n-1)))
	root, _ := variance.Sqrt(variance).Float64()
	if call.Type.Kind == types.Any {
		return row.OfFloat(root)
	}
	return row.OfDouble(root), nil
}
