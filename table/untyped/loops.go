package untyped

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A loop is a function that evaluates a predicate for each element of an array.
type loop struct {
	// tests says that the predicate gives true, false or null, and stopAt which of these ends the loop, if any.
	tests  bool
	stopAt func(row.Value) bool
	finish func(p pass) (row.Value, error)
	// reduces says that the first element stands for a missing third argument.
	reduces bool
}

// A pass is what a loop has seen. It has a result for each element that it came to.
type pass struct {
	elements, results []row.Value
	// extra holds the function's third argument, if it was given.
	extra []row.Value
}

// matches returns the indexes of the elements for which the predicate was true.
func (p pass) matches() (indexes []int) {
	for i, result := range p.results {
		if result.IsTrue() {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (p pass) at(indexes []int) (picked []row.Value) {
	for _, i := range indexes {
		picked = append(picked, p.elements[i])
	}
	return picked
}

func notTrue(v row.Value) bool { return !v.IsTrue() }

func counting(stopAt func(row.Value) bool, result func(matches, elements int) row.Value) loop {
	return loop{tests: true, stopAt: stopAt, finish: func(p pass) (row.Value, error) {
		return result(len(p.matches()), len(p.elements)), nil
	}}
}

// finding gives the last match that the loop came to, or its index.
func finding(stopAt func(row.Value) bool, index bool) loop {
	return loop{tests: true, stopAt: stopAt, finish: func(p pass) (row.Value, error) {
		matches := p.matches()
		switch {
		case len(matches) == 0:
			return row.Value{}, nil
		case index:
			return row.OfInt(int64(matches[len(matches)-1])), nil
		}
		return p.elements[matches[len(matches)-1]], nil
	}}
}

var loops = map[string]loop{
	"all":           counting(notTrue, func(matches, elements int) row.Value { return row.OfBool(matches == elements) }),
	"any":           counting(row.Value.IsTrue, func(matches, _ int) row.Value { return row.OfBool(matches > 0) }),
	"none":          counting(row.Value.IsTrue, func(matches, _ int) row.Value { return row.OfBool(matches == 0) }),
	"one":           counting(nil, func(matches, _ int) row.Value { return row.OfBool(matches == 1) }),
	"count":         counting(nil, func(matches, _ int) row.Value { return row.OfInt(int64(matches)) }),
	"find":          finding(row.Value.IsTrue, false),
	"findIndex":     finding(row.Value.IsTrue, true),
	"findLast":      finding(nil, false),
	"findLastIndex": finding(nil, true),

	"filter":  {tests: true, finish: func(p pass) (row.Value, error) { return row.OfArray(p.at(p.matches())), nil }},
	"map":     {finish: func(p pass) (row.Value, error) { return row.OfArray(p.results), nil }},
	"sum":     {finish: func(p pass) (row.Value, error) { return total(slices.DeleteFunc(p.results, row.Value.IsNull)) }},
	"sortBy":  {finish: sortBy},
	"groupBy": {finish: groupBy},
	"reduce":  {finish: lastResult, reduces: true},
}

func sortBy(p pass) (row.Value, error) {
	sign, err := direction(p.extra)
	indexes := make([]int, len(p.elements))
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return sign * row.Compare(p.results[a], p.results[b]) })
	return row.OfArray(p.at(indexes)), err
}

func groupBy(p pass) (row.Value, error) {
	var names []string
	groups := map[string][]int{}
	for i, result := range p.results {
		name := result.Text()
		if groups[name] == nil {
			names = append(names, name)
		}
		groups[name] = append(groups[name], i)
	}
	var pairs []row.Value
	for _, name := range names {
		pairs = append(pairs, row.OfString(name), row.OfArray(p.at(groups[name])))
	}
	return objectOf(pairs)
}

func lastResult(p pass) (row.Value, error) {
	all := slices.Concat([]row.Value{{}}, p.extra, p.results)
	return all[len(all)-1], nil
}

// IsLoop reports whether a function evaluates a predicate for each element of an array.
func IsLoop(name string) bool {
	_, found := loops[name]
	return found
}

// LoopVariables is how many slots a loop binds: the element, its index, and the result before.
const LoopVariables = 3

// Loop returns a call of such a function, whose predicate finds its variables from that slot on.
// The arguments are the array, the predicate, and the function's third if it was given.
func Loop(name string, slot int, args ...*expr.Expr) *expr.Expr {
	e := expr.Call(&expr.Function{Name: name, Bind: loops[name].bind}, types.Type{}, args...)
	e.Index = slot
	return e
}

func (l loop) bind(call *expr.Expr, args []expr.Term) (expr.Term, error) {
	return expr.Term{Eval: func(f *expr.Frame) (row.Value, error) {
		array, err := args[0].Eval(f)
		if err != nil || array.IsNull() {
			return array, err
		}
		if array.Kind() != row.Array {
			return array, fmt.Errorf("%s needs an array, not %s", call.Function.Name, array.Describe())
		}
		p := pass{elements: slices.Collect(array.Elements())}
		if len(args) > 2 {
			p.extra = make([]row.Value, 1)
			p.extra[0], err = args[2].Eval(f)
		}
		err = cmp.Or(err, f.Spend(array.HeapSize()))
		if err != nil {
			return array, err
		}
		return l.run(f, p, args[1], call.Index)
	}}, nil
}

func (l loop) run(f *expr.Frame, p pass, predicate expr.Term, slot int) (row.Value, error) {
	var previous row.Value
	if len(p.extra) > 0 {
		previous = p.extra[0]
	} else if l.reduces && len(p.elements) > 0 {
		previous = p.elements[0]
		p.results = append(p.results, previous)
	}
	eval := predicate.Eval
	if l.tests {
		eval = func(f *expr.Frame) (row.Value, error) { return expr.Truth(predicate, f) }
	}
	for i := len(p.results); i < len(p.elements); i++ {
		f.Bind(slot, p.elements[i])
		f.Bind(slot+1, row.OfInt(int64(i)))
		f.Bind(slot+2, previous)
		result, err := eval(f)
		err = cmp.Or(err, f.Spend(expr.StepCost+result.HeapSize()))
		if err != nil {
			return result, err
		}
		p.results, previous = append(p.results, result), result
		if l.stopAt != nil && l.stopAt(result) {
			break
		}
	}
	v, err := l.finish(p)
	return v, cmp.Or(err, expr.CheckSize(v.HeapSize()))
}
