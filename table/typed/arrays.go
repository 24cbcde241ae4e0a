package typed

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var arrays = map[string]function{
	"ELEMENT":         {{params: "a", resolve: picking(soleElement)}},
	"ARRAY_MAX":       {{params: "a", resolve: picking(extremeElement(slices.MaxFunc))}},
	"ARRAY_MIN":       {{params: "a", resolve: picking(extremeElement(slices.MinFunc))}},
	"ARRAY_CONTAINS":  {{params: "av", resolve: arrayContains}},
	"ARRAY_POSITION":  {{params: "av", resolve: arrayPosition}},
	"ARRAY_JOIN":      {{params: "as|s", resolve: arrayJoin}},
	"ARRAY_APPEND":    {{params: "av", resolve: withElement(appended)}},
	"ARRAY_PREPEND":   {{params: "av", resolve: withElement(prepended)}},
	"ARRAY_REMOVE":    {{params: "av", resolve: withElement(removed)}},
	"ARRAY_DISTINCT":  {{params: "a", resolve: combining(distinctElements)}},
	"ARRAY_UNION":     {{params: "aa", resolve: combining(distinctElements)}},
	"ARRAY_CONCAT":    {{params: "a*", resolve: combining(allElements)}},
	"ARRAY_EXCEPT":    {{params: "aa", resolve: combining(matchedElements(false))}},
	"ARRAY_INTERSECT": {{params: "aa", resolve: combining(matchedElements(true))}},
	"ARRAY_REVERSE":   {{params: "a", resolve: rearranging(reversedElements)}},
	"ARRAY_SLICE":     {{params: "ai|i", resolve: rearranging(slicedElements)}},
	"ARRAY_SORT":      {{params: "a|bb", resolve: rearranging(sortedElements)}},
}

func picking(pick func(elements []row.Value) (row.Value, error)) func(call) (*expr.Expr, error) {
	return func(c call) (*expr.Expr, error) {
		t := c.args[0].Type.Element().Nullable()
		return c.strict(t, func(v []row.Value) (row.Value, error) { return pick(partsOf(v[0])) }), nil
	}
}

func soleElement(elements []row.Value) (row.Value, error) {
	switch len(elements) {
	case 0:
		return row.Value{}, nil
	case 1:
		return elements[0], nil
	}
	return row.Value{}, fmt.Errorf("ELEMENT needs an array of one element, but this has %d", len(elements))
}

func extremeElement(pick func([]row.Value, func(a, b row.Value) int) row.Value) expr.Operator {
	return func(elements []row.Value) (row.Value, error) {
		elements = slices.DeleteFunc(elements, row.Value.IsNull)
		if len(elements) == 0 {
			return row.Value{}, nil
		}
		return pick(elements, row.Compare), nil
	}
}

// unifyElement gives an array and the value after it one type of element, and returns the array's type.
func (c call) unifyElement() (t types.Type, err error) {
	element, ok := Common(c.args[0].Type.Element(), c.args[1].Type)
	if !ok {
		return t, c.misfit()
	}
	t = types.ArrayOf(element)
	t.NotNull = c.args[0].Type.NotNull
	c.args[0], err = c.cast(c.args[0], t)
	if err != nil {
		return t, err
	}
	c.args[1], err = c.cast(c.args[1], element)
	return t, err
}

func equalTo(wanted row.Value) func(row.Value) bool {
	return func(v row.Value) bool { return row.Compare(v, wanted) == 0 }
}

func arrayContains(c call) (*expr.Expr, error) {
	t, err := c.unifyElement()
	result := types.Type{Kind: types.Boolean, NotNull: t.NotNull}
	return c.lenient(result, unlessFirstIsNull(func(v []row.Value) (row.Value, error) {
		return row.OfBool(slices.ContainsFunc(partsOf(v[0]), equalTo(v[1]))), nil
	})), err
}

func arrayPosition(c call) (*expr.Expr, error) {
	if _, err := c.unifyElement(); err != nil {
		return nil, err
	}
	return c.strict(integer, func(v []row.Value) (row.Value, error) {
		return row.OfInt(int64(slices.IndexFunc(partsOf(v[0]), equalTo(v[1])) + 1)), nil
	}), nil
}

func arrayJoin(c call) (*expr.Expr, error) {
	if !kinds(types.String, types.Null)(c.args[0].Type.Element().Kind) {
		return nil, fmt.Errorf("%w; cast the array to ARRAY<STRING>", c.misfit())
	}
	return c.strict(text, func(v []row.Value) (row.Value, error) {
		elements := partsOf(v[0])
		for i, element := range elements {
			if element.IsNull() && len(v) == 3 {
				elements[i] = v[2]
			}
		}
		return joined(elements, v[1].Text())
	}), nil
}

func withElement(change func([]row.Value, row.Value) []row.Value) func(call) (*expr.Expr, error) {
	return func(c call) (*expr.Expr, error) {
		t, err := c.unifyElement()
		return c.lenient(t, unlessFirstIsNull(func(v []row.Value) (row.Value, error) {
			return row.OfList(change(partsOf(v[0]), v[1])), nil
		})), err
	}
}

func appended(elements []row.Value, v row.Value) []row.Value  { return append(elements, v) }
func prepended(elements []row.Value, v row.Value) []row.Value { return slices.Insert(elements, 0, v) }
func removed(elements []row.Value, v row.Value) []row.Value {
	return slices.DeleteFunc(elements, equalTo(v))
}

// combining makes a function of arrays or maps, all of one type, that gives the parts of another.
func combining(combine func(all []row.Value) []row.Value) func(call) (*expr.Expr, error) {
	return func(c call) (*expr.Expr, error) {
		t, err := c.unify(every(c.args, 1)...)
		if err != nil {
			return nil, err
		}
		return c.strict(t, func(v []row.Value) (row.Value, error) { return ofParts(t, combine(v)), nil }), nil
	}
}

func allElements(all []row.Value) (elements []row.Value) {
	for _, one := range all {
		elements = append(elements, partsOf(one)...)
	}
	return elements
}

func distinctElements(all []row.Value) []row.Value {
	seen := map[row.Key]int{}
	return slices.DeleteFunc(allElements(all), func(v row.Value) bool {
		key := row.KeyOf(v)
		seen[key]++
		return seen[key] > 1
	})
}

// matchedElements keeps the distinct elements of one array that a second has too, or else those that it lacks.
func matchedElements(matched bool) func([]row.Value) []row.Value {
	return func(all []row.Value) []row.Value {
		inSecond := map[row.Key]bool{}
		for v := range all[1].Elements() {
			inSecond[row.KeyOf(v)] = true
		}
		isLeftOut := func(v row.Value) bool { return inSecond[row.KeyOf(v)] != matched }
		return slices.DeleteFunc(distinctElements(all[:1]), isLeftOut)
	}
}

func rearranging(change func(elements, options []row.Value) []row.Value) func(call) (*expr.Expr, error) {
	return func(c call) (*expr.Expr, error) {
		return c.strict(c.args[0].Type, func(v []row.Value) (row.Value, error) {
			return row.OfList(change(partsOf(v[0]), v[1:])), nil
		}), nil
	}
}

func reversedElements(elements, _ []row.Value) []row.Value {
	slices.Reverse(elements)
	return elements
}

// slicedElements includes both ends, which count from 1, or from the last element if they are negative.
func slicedElements(elements, ends []row.Value) []row.Value {
	place := func(end int) int {
		if end < 0 {
			return end + len(elements) + 1
		}
		return max(end, 1)
	}
	first, last := max(place(intOr(ends, 0, 1)), 1), min(place(intOr(ends, 1, -1)), len(elements))
	if first > last {
		return nil
	}
	return elements[first-1 : last]
}

// sortedElements is told whether to ascend, and whether nulls come first. Otherwise they are the least.
func sortedElements(elements, options []row.Value) []row.Value {
	count := len(elements)
	elements = slices.DeleteFunc(elements, row.Value.IsNull)
	slices.SortStableFunc(elements, row.Compare)
	if len(options) > 0 && !options[0].IsTrue() {
		slices.Reverse(elements)
	}
	nulls := make([]row.Value, count-len(elements))
	if len(options) == 0 || options[len(options)-1].IsTrue() {
		return append(nulls, elements...)
	}
	return append(elements, nulls...)
}
