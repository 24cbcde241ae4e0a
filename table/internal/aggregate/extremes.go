package aggregate

import (
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// extreme is min or max of values that are only added. Of equal ones it takes that whose text is first: 1, not 1.0.
type extreme struct{ greatest bool }

func (e extreme) add(p *part, in input, _ int64) { e.fold(p, 1, in.value) }

func (e extreme) merge(p, from *part, _ int64) {
	if from.Count > 0 {
		e.fold(p, from.Count, from.Value)
	}
}

func (e extreme) fold(p *part, count int64, v row.Value) {
	switch {
	case p.Count > 0 && !row.SameKind(v, p.Value):
		p.more().Problem = errMixed.Error()
	case p.Count == 0 || e.beats(v, p.Value):
		p.Value = v.Detached()
	}
	p.Count += count
}

func (e extreme) beats(v, held row.Value) bool {
	if order := row.Compare(v, held); order != 0 {
		return order > 0 == e.greatest
	}
	return v != held && v.Text() < held.Text()
}

func (extreme) result(p *part, _ *plan.AggregateCall) (row.Value, error) { return p.Value, nil }

// rankedExtreme is [extreme] for values that may be removed, all of which it therefore keeps. Its bins count their kinds.
type rankedExtreme struct {
	store    *store
	greatest bool
	key      []byte
}

func (e *rankedExtreme) add(p *part, in input, sign int64) {
	v := in.value
	e.key = v.AppendOrdered(e.key[:0], e.greatest)
	if v.Kind() != row.String && v.Kind() != row.Bytes {
		e.key = append(e.key, v.Text()...)
	}
	p.Count += sign
	e.store.change(p.ranked(false), entry{Key: string(e.key), Count: sign, Value: v})
	p.More.Bins.add(int32(min(v.Kind(), row.Int)), sign)
}

func (e *rankedExtreme) merge(p, from *part, sign int64) {
	if from.Count > 0 {
		e.add(p, input{value: from.Value}, sign)
	}
}

func (e *rankedExtreme) result(p *part, _ *plan.AggregateCall) (row.Value, error) {
	if kinds := &p.read().Bins; len(kinds.Counts)-kinds.Owed > 1 {
		return row.Value{}, errMixed
	}
	for first := range e.store.ordered(p.read().Ranked) {
		return first.Value, nil
	}
	return row.Value{}, nil
}
