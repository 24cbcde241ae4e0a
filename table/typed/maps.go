package typed

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var mapFunctions = map[string]function{
	"MAP_KEYS":        {{params: "p", resolve: mapSide(0)}},
	"MAP_VALUES":      {{params: "p", resolve: mapSide(1)}},
	"MAP_ENTRIES":     {{params: "p", resolve: mapEntries}},
	"MAP_FROM_ARRAYS": {{params: "aa", resolve: mapFromArrays}},
	"MAP_UNION":       {{params: "p*", resolve: combining(allElements)}},
}

// listingEntries returns the call that makes an array with one element for each key and value of a map.
func (c call) listingEntries(element types.Type, of func(pair []row.Value) row.Value) *expr.Expr {
	return c.strict(notNull(types.ArrayOf(element)), func(v []row.Value) (row.Value, error) {
		var elements []row.Value
		for pair := range slices.Chunk(partsOf(v[0]), 2) {
			elements = append(elements, of(pair))
		}
		return row.OfList(elements), nil
	})
}

func mapSide(side int) func(call) (*expr.Expr, error) {
	return func(c call) (*expr.Expr, error) {
		return c.listingEntries(c.args[0].Type.Fields[side].Type, func(pair []row.Value) row.Value { return pair[side] }), nil
	}
}

func mapEntries(c call) (*expr.Expr, error) {
	of := c.args[0].Type
	t := types.RowOf(types.Schema{{Name: "key", Type: of.Key()}, {Name: "value", Type: of.Element()}})
	return c.listingEntries(t, func(pair []row.Value) row.Value { return ofParts(t, pair) }), nil
}

func mapFromArrays(c call) (*expr.Expr, error) {
	t := notNull(types.MapOf(c.args[0].Type.Element(), c.args[1].Type.Element()))
	return c.strict(t, func(v []row.Value) (row.Value, error) {
		keys, values := partsOf(v[0]), partsOf(v[1])
		if len(keys) != len(values) {
			return row.Value{}, fmt.Errorf("MAP_FROM_ARRAYS is given %d keys but %d values", len(keys), len(values))
		}
		var pairs []row.Value
		for i, key := range keys {
			pairs = append(pairs, key, values[i])
		}
		return ofParts(t, pairs), nil
	}), nil
}
