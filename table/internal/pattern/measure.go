package pattern

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A tally is what an attempt keeps for a measure. It never changes. Its fields are part of the stored format.
type tally struct {
	_     struct{} `cbor:",toarray"`
	Count int64
	Value row.Value
	// List has what a Collect gives, or the values that a Last has yet to pass over.
	List []row.Value
}

// A measure is a compiled [plan.Measure].
type measure struct {
	plan.Measure
	slot     int
	argument *expr.Program
}

func newMeasure(r plan.Measure, slot int) measure {
	return measure{r, slot, compile(r.Call.Argument)}
}

func compile(e *expr.Expr) *expr.Program {
	if e == nil {
		return nil
	}
	return expr.MustCompile(e)
}

// in returns an attempt's tally, which is empty if the attempt is new or older than the measure.
func (r *measure) in(a attempt) tally {
	if r.slot >= len(a.Tallies) {
		return tally{}
	}
	return a.Tallies[r.slot]
}

// after returns the tally that an attempt has once the named term has taken the frame's row.
func (r *measure) after(a attempt, term string, frame *expr.Frame) (tally, error) {
	held := r.in(a)
	if r.Term != "" && r.Term != term {
		return held, nil
	}
	if r.argument == nil {
		return tally{Count: held.Count + 1}, nil
	}
	v, err := r.argument.Eval(frame)
	if err != nil || v.IsNull() && !r.Navigates {
		return held, err
	}
	return r.add(held, v.Detached())
}

func (r *measure) add(t tally, v row.Value) (_ tally, err error) {
	switch r.Call.Function {
	case plan.First:
		if t.Count == int64(r.Offset) {
			t.Value = v
		}
	case plan.Last:
		if r.Offset == 0 {
			t.Value = v
			break
		}
		t.List = append(slices.Clip(t.List), v)
		if len(t.List) > r.Offset {
			t.Value, t.List = t.List[0], t.List[1:]
		}
	case plan.Collect:
		if len(t.List) == r.Call.Limit {
			return t, fmt.Errorf("%v has more than the limit of %d values", r.Measure, r.Call.Limit)
		}
		t.List = append(slices.Clip(t.List), v)
	case plan.Min, plan.Max:
		if t.Count == 0 || row.Compare(v, t.Value) > 0 == (r.Call.Function == plan.Max) {
			t.Value = v
		}
	case plan.Sum, plan.Avg:
		t.Value, err = sum(t.Value, v)
	}
	t.Count++
	return t, err
}

func sum(held, v row.Value) (row.Value, error) {
	switch {
	case held.IsNull():
		return v, nil
	case v.Kind() == row.Float:
		return row.OfDouble(held.Float() + v.Float()), nil
	}
	return row.Add(held, v)
}

func (r *measure) result(t tally) (row.Value, error) {
	v, to := t.Value, r.Call.Type
	switch f := r.Call.Function; {
	case f == plan.Count:
		return row.OfInt(t.Count), nil
	case f == plan.Collect:
		return row.OfList(t.List), nil
	case t.Count == 0 || !f.TakesNumbers():
		return v, nil
	case f == plan.Avg && to.Kind == types.Decimal:
		return row.DivideDecimals(v, row.OfInt(t.Count), to.Scale)
	case f == plan.Avg:
		v = row.OfDouble(v.Float() / float64(t.Count))
	}
	v, err := cast.To(v, to)
	if err != nil {
		return v, fmt.Errorf("%v has no result: %w", r.Measure, err)
	}
	return v, nil
}
