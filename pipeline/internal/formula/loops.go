package formula

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/weirstream/weir/pipeline/internal/row"
)

// A loop is a function that evaluates a predicate for each element of an array.
type loop struct {
	// tests says that the predicate gives true, false or null, and stopAt which of these ends the loop, if any.
	tests  bool
	stopAt func(row.Value) bool
	finish func(p pass) (row.Value, error)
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
	"reduce":  {finish: lastResult},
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

func (c *compiler) loop(name string, l loop, args []ast.Node) (term, error) {
	if name == "count" && args[0].String() == "true" {
		return term{}, errors.New("count() can stand only in the fields of an aggregate step, and not inside another aggregate")
	}
	outer, err := c.compileAll(slices.Concat(args[:1], args[min(2, len(args)):])...)
	if err != nil {
		return term{}, err
	}
	variables := []string{"#", "#index", ""}
	if name == "reduce" {
		variables[2] = "#acc"
	}
	slot, forget := c.declare(variables...)
	defer forget()
	var body ast.Node = &ast.PointerNode{}
	if len(args) > 1 {
		body = args[1]
	}
	if predicate, ok := body.(*ast.PredicateNode); ok {
		body = predicate.Node
	}
	predicate, err := c.compile(body)
	return term{eval: func(f frame) (row.Value, error) {
		array, err := outer[0].eval(f)
		if err != nil || array.IsNull() {
			return array, err
		}
		if array.Kind() != row.Array {
			return array, fmt.Errorf("%s needs an array, not %s", name, array.Describe())
		}
		p := pass{elements: slices.Collect(array.Elements())}
		if len(outer) > 1 {
			p.extra = make([]row.Value, 1)
			p.extra[0], err = outer[1].eval(f)
		}
		if err = cmp.Or(err, f.spend(array.HeapSize())); err != nil {
			return array, err
		}
		return l.run(f, p, predicate, f.scope.variables[slot:], name == "reduce")
	}}, err
}

func (l loop) run(f frame, p pass, predicate term, variables []row.Value, reduces bool) (row.Value, error) {
	var previous row.Value
	if len(p.extra) > 0 {
		previous = p.extra[0]
	} else if reduces && len(p.elements) > 0 {
		previous = p.elements[0]
		p.results = append(p.results, previous)
	}
	for i := len(p.results); i < len(p.elements); i++ {
		variables[0], variables[1], variables[2] = p.elements[i], row.OfInt(int64(i)), previous
		result, err := predicate.eval(f)
		if err == nil && l.tests && result.Kind() > row.Bool {
			err = notACondition(result)
		}
		if err = cmp.Or(err, f.spend(stepCost+result.HeapSize())); err != nil {
			return result, err
		}
		p.results, previous = append(p.results, result), result
		if l.stopAt != nil && l.stopAt(result) {
			break
		}
	}
	v, err := l.finish(p)
	return v, cmp.Or(err, checkSize(v.HeapSize()))
}
