package steps

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/weirstream/weir/pipeline/internal/formula"
	"github.com/weirstream/weir/pipeline/internal/row"
)

// setEntrySize estimates what a set's entry takes beyond its text.
const setEntrySize = 40

// totals is the state of one key and window: a part for each aggregate.
type totals struct {
	Parts []part `cbor:"parts"`
	// Bytes is what the parts' items and sets hold, counted as they grow.
	Bytes int `cbor:"bytes,omitempty"`
}

// part is the state of one aggregate, which uses only some of the fields.
type part struct {
	Count int64           `cbor:"count,omitempty"`
	Value row.Value       `cbor:"value"`
	Items []item          `cbor:"items,omitempty"`
	Seen  map[string]bool `cbor:"seen,omitempty"`
	// Problem says why the aggregate has no result. No one record is to blame for it.
	Problem string `cbor:"problem,omitempty"`
}

// HeapSize spares the state engine a walk over sets at every change.
func (t totals) HeapSize() int {
	size := t.Bytes + len(t.Parts)*int(unsafe.Sizeof(part{}))
	for i := range t.Parts {
		size += t.Parts[i].Value.HeapSize()
	}
	return size
}

// An accumulator is the rules of one aggregate function. Whatever the order in which values
// are added and parts are merged, the result is the same, but for the last digits of a float sum.
type accumulator struct {
	formula.Aggregate
	// combine folds a value into a part's Value, for sum, avg, min and max.
	combine func(held, v row.Value) (row.Value, error)
	// ranking is set for first, last and collect.
	ranking  ranking
	sums     bool
	distinct bool
}

type accumulators []accumulator

func newAccumulators(aggregates []formula.Aggregate) (all accumulators) {
	for _, aggregate := range aggregates {
		a := accumulator{Aggregate: aggregate}
		switch aggregate.Function {
		case "sum", "avg":
			a.combine, a.sums = row.Add, true
		case "min":
			a.combine = extreme(-1)
		case "max":
			a.combine = extreme(+1)
		case "first":
			a.ranking = ranking{earlier, 1}
		case "last":
			a.ranking = ranking{later, 1}
		case "collect":
			a.ranking = ranking{earlier, aggregate.Limit}
		case "countDistinct":
			a.distinct = true
		}
		all = append(all, a)
	}
	return all
}

var errMixed = errors.New("its values are of different types, such as numbers and text; " + nullsHint)

const nullsHint = "if some text stands for no value, list it in the CSV source's nulls, or filter it out"

func extreme(sign int) func(held, v row.Value) (row.Value, error) {
	return func(held, v row.Value) (row.Value, error) {
		if !row.SameKind(held, v) {
			return held, errMixed
		}
		order := sign * row.Compare(v, held)
		if order > 0 || order == 0 && v != held && strings.Compare(v.Text(), held.Text()) < 0 { // Of 1 and 1.0, always 1.
			return v, nil
		}
		return held, nil
	}
}

// prepare evaluates the argument for a record, and refuses a value that the aggregate cannot take.
func (a *accumulator) prepare(r row.Row, at int64) (row.Value, error) {
	v, err := a.Argument.Eval(r, at)
	switch {
	case err != nil || v.IsNull():
		return v, err
	case a.Function == "count":
		return row.OfBool(true), nil
	case !a.sums:
		return v, nil
	case !v.IsNumber():
		if _, spelled := row.ParseNumber(v.Text()); spelled {
			return v, fmt.Errorf("%s needs a number, not %s; convert it with int() or float()", a.Text, v.Describe())
		}
		return v, fmt.Errorf("%s needs a number, not %s; %s", a.Text, v.Describe(), nullsHint)
	}
	if v, err = row.Add(row.OfInt(0), v); err != nil {
		return v, fmt.Errorf("in %s, %w", a.Text, err)
	}
	return v, nil
}

func (all accumulators) add(t *totals, r keyedRow) {
	if t.Parts == nil {
		t.Parts = make([]part, len(all))
	}
	i := -1
	for _, v := range r.values.Fields {
		if i++; v.IsNull() {
			continue
		}
		switch a, p := &all[i], &t.Parts[i]; {
		case a.distinct:
			t.see(p, string(row.KeyOf(v)))
		case a.ranking.limit > 0:
			t.rank(a, p, item{v, r.at, r.record.Bare()})
		default:
			a.fold(p, 1, v)
		}
	}
}

func (all accumulators) merge(t *totals, other totals) {
	if t.Parts == nil {
		t.Parts = make([]part, len(all))
	}
	for i, from := range other.Parts {
		a, p := &all[i], &t.Parts[i]
		for text := range from.Seen {
			t.see(p, text)
		}
		for _, it := range from.Items {
			t.rank(a, p, it)
		}
		if from.Count > 0 {
			a.fold(p, from.Count, from.Value)
		}
		p.Problem = max(p.Problem, from.Problem)
	}
}

func (t *totals) see(p *part, text string) {
	if p.Seen == nil {
		p.Seen = map[string]bool{}
	}
	if !p.Seen[text] {
		p.Seen[text] = true
		t.Bytes += setEntrySize + len(text)
	}
}

func (t *totals) rank(a *accumulator, p *part, it item) {
	var grown int
	p.Items, grown = a.ranking.admit(p.Items, it)
	t.Bytes += grown
}

// fold takes in count values that together make v.
func (a *accumulator) fold(p *part, count int64, v row.Value) {
	first := p.Count == 0
	p.Count += count
	if a.combine == nil {
		return
	}
	if first {
		p.Value = v
	} else if combined, err := a.combine(p.Value, v); err != nil {
		p.Problem = err.Error()
	} else {
		p.Value = combined
	}
}

func (a *accumulator) result(p *part) (row.Value, error) {
	switch {
	case p.Problem != "":
		return row.Value{}, fmt.Errorf("%s has no result: %s", a.Text, p.Problem)
	case a.Function == "count" || a.distinct:
		return row.OfInt(p.Count + int64(len(p.Seen))), nil
	case a.Function == "avg" && p.Count > 0:
		return row.Divide(p.Value, row.OfInt(p.Count))
	case a.Function == "collect":
		values := make([]row.Value, len(p.Items))
		for i, it := range p.Items {
			values[i] = it.Value
		}
		return row.OfArray(values), nil
	case len(p.Items) > 0:
		return p.Items[0].Value, nil
	}
	return p.Value, nil
}
