package untyped

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
)

var arrayFunctions = map[string]function{
	"len":     {params: "v", run: length},
	"get":     {params: "vv", run: onPair(member)},
	"first":   {params: "a", run: func(v []row.Value) (row.Value, error) { return member(v[0], row.OfInt(0)) }},
	"last":    {params: "a", run: func(v []row.Value) (row.Value, error) { return member(v[0], row.OfInt(-1)) }},
	"take":    {params: "ai", run: func(v []row.Value) (row.Value, error) { return cut(v[0], 0, max(v[1].Int(), 0)) }},
	"reverse": {params: "a", run: rearranging(func(e []row.Value) []row.Value { slices.Reverse(e); return e })},
	"uniq":    {params: "a", run: rearranging(unique)},
	"flatten": {params: "a", run: rearranging(flatten)},
	"concat":  {params: "a*", run: rearranging(func(e []row.Value) []row.Value { return e })},
	"sort":    {params: "a|s", run: sortArray},
}

var objectFunctions = map[string]function{
	"keys":      {params: "o", run: eachMember(func(name, _ row.Value) row.Value { return name })},
	"values":    {params: "o", run: eachMember(func(_, value row.Value) row.Value { return value })},
	"toPairs":   {params: "o", run: eachMember(func(name, value row.Value) row.Value { return row.OfArray([]row.Value{name, value}) })},
	"fromPairs": {params: "a", run: fromPairs},
	"merge":     {params: "o*", run: mergeObjects},
}

func length(v []row.Value) (row.Value, error) {
	n := 0
	switch v[0].Kind() {
	case row.String:
		n = utf8.RuneCountInString(v[0].Text())
	case row.Array:
		for range v[0].Elements() {
			n++
		}
	case row.Bytes:
		n = len(v[0].Bytes())
	case row.Object, row.Map:
		for range v[0].Members() {
			n++
		}
	default:
		return row.Value{}, fmt.Errorf("%s has no length", v[0].Describe())
	}
	return row.OfInt(int64(n)), nil
}

// member is null wherever there is nothing to reach, as a missing field is.
func member(of, key row.Value) (row.Value, error) {
	if of.Kind() != row.Array || key.Kind() != row.Int {
		return of.Member(key.Text()), nil
	}
	index := key.Int()
	if index < 0 {
		n, _ := length([]row.Value{of})
		index += n.Int()
	}
	for element := range of.Elements() {
		if index == 0 {
			return element, nil
		}
		index--
	}
	return row.Value{}, nil
}

func slice(v []row.Value) (row.Value, error) { return cut(v[0], v[1].Int(), v[2].Int()) }

func cut(v row.Value, from, to int64) (row.Value, error) {
	switch v.Kind() {
	case row.String:
		return row.OfString(string(clamped([]rune(v.Text()), from, to))), nil
	case row.Array:
		return row.OfArray(clamped(slices.Collect(v.Elements()), from, to)), nil
	default:
		return row.Value{}, fmt.Errorf("%s cannot be sliced; string() makes text of it", v.Describe())
	}
}

// clamped returns s[from:to], where a negative bound counts from the end and none is out of range.
func clamped[T any](s []T, from, to int64) []T {
	bound := func(i int64) int64 {
		if i < 0 {
			i += int64(len(s))
		}
		return min(max(i, 0), int64(len(s)))
	}
	return s[min(bound(from), bound(to)):bound(to)]
}

// rearranging makes an array from the elements of all its arguments.
func rearranging(arrange func([]row.Value) []row.Value) expr.Operator {
	return func(arrays []row.Value) (row.Value, error) {
		var elements []row.Value
		size := 0
		for _, array := range arrays {
			size += array.HeapSize()
			if err := expr.CheckSize(size); err != nil {
				return row.Value{}, err
			}
			elements = slices.AppendSeq(elements, array.Elements())
		}
		return row.OfArray(arrange(elements)), nil
	}
}

func unique(elements []row.Value) []row.Value {
	seen := map[row.Key]bool{}
	return slices.DeleteFunc(elements, func(v row.Value) bool {
		key := row.KeyOf(v)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

func flatten(elements []row.Value) (flat []row.Value) {
	for _, v := range elements {
		if v.Kind() == row.Array {
			flat = append(flat, flatten(slices.Collect(v.Elements()))...)
		} else {
			flat = append(flat, v)
		}
	}
	return flat
}

// direction reads the optional "asc" or "desc" of a sort.
func direction(order []row.Value) (int, error) {
	switch {
	case len(order) == 0 || order[0] == row.OfString("asc"):
		return 1, nil
	case order[0] == row.OfString("desc"):
		return -1, nil
	}
	return 0, errors.New(`the order of a sort is "asc" or "desc"`)
}

func sortArray(v []row.Value) (row.Value, error) {
	sign, err := direction(v[1:])
	inOrder := func(a, b row.Value) int { return sign * row.Compare(a, b) }
	return row.OfArray(slices.SortedStableFunc(v[0].Elements(), inOrder)), err
}

func eachMember(pick func(name, value row.Value) row.Value) expr.Operator {
	return func(v []row.Value) (row.Value, error) {
		var picked []row.Value
		for name, value := range v[0].Members() {
			picked = append(picked, pick(row.OfString(name), value))
		}
		return row.OfArray(picked), nil
	}
}

// objectOf makes an object of names and values that alternate.
func objectOf(pairs []row.Value) (row.Value, error) {
	return row.OfFields(func(yield func(string, row.Value) bool) {
		for i := 0; i < len(pairs) && yield(pairs[i].Text(), pairs[i+1]); i += 2 {
		}
	}).AsJSON(), nil
}

func fromPairs(v []row.Value) (row.Value, error) {
	var pairs []row.Value
	for element := range v[0].Elements() {
		pair := slices.Collect(element.Elements())
		if len(pair) != 2 {
			return row.Value{}, fmt.Errorf("%s is not a pair of a name and a value", element.Describe())
		}
		pairs = append(pairs, pair...)
	}
	return objectOf(pairs)
}

func mergeObjects(objects []row.Value) (row.Value, error) {
	var pairs []row.Value
	for _, object := range objects {
		for name, value := range object.Members() {
			pairs = append(pairs, row.OfString(name), value)
		}
	}
	return objectOf(pairs)
}
