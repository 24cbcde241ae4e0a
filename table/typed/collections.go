package typed

import (
	"fmt"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var collections = map[string]function{
	"ARRAY": {{params: "v*", resolve: newArray}},
	"MAP":   {{params: "vv*", resolve: newMap}},
	"ROW":   {{params: "v*", resolve: newRow}},
	"ITEM":  {{params: "ai", resolve: element}, {params: "pv", resolve: entry}},
	"CARDINALITY": {
		{params: "a", result: integer, run: countingParts(1)}, {params: "p", result: integer, run: countingParts(2)},
	},
}

func countingParts(each int) expr.Operator {
	return func(v []row.Value) (row.Value, error) { return row.OfInt(int64(len(partsOf(v[0])) / each)), nil }
}

// assembled returns the call that makes a nested value of its arguments.
func (c call) assembled(t types.Type) *expr.Expr {
	return c.lenient(notNull(t), func(parts []row.Value) (row.Value, error) { return ofParts(t, parts), nil })
}

func newArray(c call) (*expr.Expr, error) {
	t, err := c.unify(every(c.args, 1)...)
	return c.assembled(types.ArrayOf(t)), err
}

func newMap(c call) (*expr.Expr, error) {
	if len(c.args)%2 == 1 {
		return nil, fmt.Errorf("MAP takes keys and values in turn, but is given %d arguments", len(c.args))
	}
	key, err := c.unify(every(c.args, 2)...)
	if err != nil {
		return nil, err
	}
	value, err := c.unify(every(c.args[1:], 2)...)
	return c.assembled(types.MapOf(key, value)), err
}

func newRow(c call) (*expr.Expr, error) {
	names := make([]string, len(c.args))
	for i := range names {
		names[i] = fmt.Sprint("EXPR$", i)
	}
	return expr.Record(names, c.args), nil
}

// element counts from 1, and is null outside the array.
func element(c call) (*expr.Expr, error) {
	var pick expr.PairOperator = func(array, index row.Value) (row.Value, error) {
		left := index.Int()
		for v := range array.Elements() {
			left--
			if left == 0 {
				return v, nil
			}
		}
		return row.Value{}, nil
	}
	return c.bound(c.args[0].Type.Element().Nullable(), pick.Bind), nil
}

func entry(c call) (*expr.Expr, error) {
	t := c.args[0].Type
	if _, fits := Common(t.Key(), c.args[1].Type); !fits {
		return nil, c.misfit()
	}
	var pick expr.PairOperator = func(entries, wanted row.Value) (row.Value, error) {
		for key, value := range entries.Entries() {
			if row.Compare(key, wanted) == 0 {
				return value, nil
			}
		}
		return row.Value{}, nil
	}
	return c.bound(t.Element().Nullable(), pick.Bind), nil
}
