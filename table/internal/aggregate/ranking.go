package aggregate

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// An order says which rows a ranking puts first. Rows of one event time go by the JSON of their tie.
type order int

const (
	earliest order = iota
	latest
	// largest goes by the value, and then as earliest does. Its ties are the rows that a topN gives.
	largest
)

// maxTie is how many bytes of a tie count where rows are removed. Rows that agree in them go by a digest.
const maxTie = 256

// ranking keeps the first few rows in some order, or all of them where some may be removed.
type ranking struct {
	functions
	order order
	limit int64
	key   []byte
	// warned is set once the user knows that a list was cut short.
	warned bool
}

func (r *ranking) add(p *part, in input, sign int64) {
	e := entry{Count: sign, Value: in.value, Record: in.tie}
	r.key = r.key[:0]
	if r.order == largest {
		r.key, e.Value = in.value.AppendOrdered(r.key, true), row.Value{}
	}
	r.key = binary.BigEndian.AppendUint64(r.key, uint64(in.at)^1<<63)
	if r.mode == removesRows {
		// Every row is kept, so it pays to keep no more of it than its place.
		r.key = shortened(in.tie.AppendJSON(r.key), len(r.key)+maxTie)
		if r.order != largest {
			e.Record = row.Value{}
		}
	}
	if r.order == latest {
		invert(r.key)
	}
	e.Key = string(r.key)
	p.Count += sign
	r.take(p, e)
}

func (r *ranking) merge(p, from *part, sign int64) {
	p.Count += sign * from.Count
	for e := range r.store.all(from.read().Ranked) {
		r.take(p, e.times(sign))
	}
}

func (r *ranking) take(p *part, e entry) {
	if ranked := p.ranked(r.order == latest); r.mode == onlyAdds {
		r.store.admit(ranked, e, r.limit)
	} else {
		r.store.change(ranked, e)
	}
}

// leaders yields the first rows, each as often as it was added.
func (r *ranking) leaders(p *part) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		room := r.limit
		for e := range r.store.ordered(p.read().Ranked) {
			for range e.Count {
				room--
				if !yield(e) || room == 0 {
					return
				}
			}
		}
	}
}

func (r *ranking) result(p *part, call *plan.AggregateCall) (row.Value, error) {
	if call.Function != plan.Collect {
		for first := range r.leaders(p) {
			return first.Value, nil
		}
		return row.Value{}, nil
	}
	if p.Count > r.limit && !r.warned {
		r.warned = true
		warning.Once("ListCutShort", r.step+" "+call.String(),
			"In step %q, %v left values out: a group had %d, and only the first %d are kept. "+
				"Raise the limit, or compare the list's length with a count.", r.step, call, p.Count, r.limit)
	}
	return r.list(p, call.Type.Kind != types.Any), nil
}

func (r *ranking) list(p *part, typed bool) row.Value {
	values := func(yield func(row.Value) bool) {
		for e := range r.leaders(p) {
			if !yield(e.Value) {
				return
			}
		}
	}
	switch large := p.read().Ranked.spilled(); {
	case large && typed:
		return row.OfLargeList(values)
	case large:
		return row.OfLargeArray(values)
	case typed:
		return row.OfList(slices.Collect(values))
	}
	return row.OfArray(slices.Collect(values))
}
