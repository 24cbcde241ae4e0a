package planner

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// This file has the aggregate functions that go through all of a group's values.

// collected applies finish to the values of a group, nulls among them, in their order.
func (c *aggregateCall) collected(value *expr.Expr, t types.Type, finish expr.Operator) *expr.Expr {
	all := c.of(plan.Collect, boxed(value))
	e := helper(c.Name, t, func(v []row.Value) (row.Value, error) {
		var values []row.Value
		if !v[0].IsNull() {
			for box := range v[0].Elements() {
				values = append(values, box.Member(boxField))
			}
		}
		return finish(values)
	}, all)
	return spelled(c.Name, e, append([]*expr.Expr{all, truth(c.IgnoreNulls)}, c.args[1:]...)...)
}

func withoutNulls(values []row.Value) []row.Value { return slices.DeleteFunc(values, row.Value.IsNull) }

// tupleOrNull returns the values as one, which is null if any of them is.
func tupleOrNull(values []*expr.Expr) *expr.Expr {
	return helper("TUPLE", types.ArrayOf(types.Type{}), expr.Strict(func(v []row.Value) (row.Value, error) {
		return row.OfList(v), nil
	}), values...)
}

func (c *aggregateCall) constantArgument(index int, what string) row.Value {
	v, isConstant := constant(c.args[index])
	if !isConstant || v.IsNull() {
		c.Args[index].Fail("the %s of %s must be a constant", what, c.Name)
	}
	return v
}

func (c *aggregateCall) list() *expr.Expr {
	separator := ","
	if len(c.args) > 1 {
		separator = c.constantArgument(1, "separator").Text()
	}
	t := types.Of(types.String)
	return c.collected(c.as(t, c.args[0]), t, func(values []row.Value) (row.Value, error) {
		values = withoutNulls(values)
		if len(values) == 0 {
			return row.Value{}, nil
		}
		if err := expr.CheckSize(len(values) * len(separator)); err != nil {
			return row.Value{}, err
		}
		return row.OfString(strings.Join(mapped(values, row.Value.Text), separator)), nil
	})
}

func (c *aggregateCall) array() *expr.Expr {
	return c.collected(c.args[0], types.ArrayOf(c.args[0].Type), func(values []row.Value) (row.Value, error) {
		if c.IgnoreNulls {
			values = withoutNulls(values)
		}
		if len(values) == 0 {
			return row.Value{}, nil
		}
		return row.OfList(values), nil
	})
}

func (c *aggregateCall) multiset() *expr.Expr {
	return c.collected(c.args[0], types.MultisetOf(c.args[0].Type), func(values []row.Value) (row.Value, error) {
		var pairs []row.Value
		places := map[row.Key]int{}
		for _, v := range withoutNulls(values) {
			key := row.KeyOf(v)
			if places[key] == 0 {
				pairs = append(pairs, v, row.OfInt(0))
				places[key] = len(pairs) - 1
			}
			pairs[places[key]] = row.OfInt(pairs[places[key]].Int() + 1)
		}
		return row.OfMap(pairs), nil
	})
}

// jsonOf gives finish the text between the brackets of a JSON constructor, for each row that has any.
func (c *aggregateCall) jsonOf(constructor string, finish func(parts []string) (string, error)) *expr.Expr {
	return c.collected(c.apply(constructor, c.args...), text, func(values []row.Value) (row.Value, error) {
		parts := mapped(values, func(v row.Value) string { return v.Text()[1 : len(v.Text())-1] })
		whole, err := finish(slices.DeleteFunc(parts, func(part string) bool { return part == "" }))
		return row.OfString(whole), err
	})
}

func (c *aggregateCall) checkOneJSONEntry(arguments int) {
	if len(c.Args) > arguments && c.Args[arguments].Kind != syntax.Symbol {
		c.Args[arguments].Fail("%s takes one entry", c.Name)
	}
}

func (c *aggregateCall) jsonArray() *expr.Expr {
	c.checkOneJSONEntry(1)
	return c.jsonOf("JSON_ARRAY", func(parts []string) (string, error) {
		return "[" + strings.Join(parts, ",") + "]", nil
	})
}

func (c *aggregateCall) jsonObject() *expr.Expr {
	c.checkOneJSONEntry(2)
	return c.jsonOf("JSON_OBJECT", func(members []string) (string, error) {
		slices.Sort(members)
		for i := 1; i < len(members); i++ {
			if key := memberKey(members[i]); key == memberKey(members[i-1]) {
				return "", fmt.Errorf("the key %s comes twice", row.Excerpt(key))
			}
		}
		return "{" + strings.Join(members, ",") + "}", nil
	})
}

// memberKey returns the quoted key that the member of a JSON object starts with.
func memberKey(member string) string {
	end := 1
	for ; member[end] != '"'; end++ {
		if member[end] == '\\' {
			end++
		}
	}
	return member[:end+1]
}

// percentile is exact, and goes between the two nearest values.
func (c *aggregateCall) percentile() *expr.Expr {
	double, given := types.Of(types.Double), c.constantArgument(1, "fraction")
	t, fractions := double, []row.Value{given}
	if given.Kind() == row.Array {
		t, fractions = types.ArrayOf(double), slices.Collect(given.Elements())
	}
	for _, fraction := range fractions {
		if isFraction := fraction.IsNumber() && fraction.Float() >= 0 && fraction.Float() <= 1; !isFraction {
			c.Args[1].Fail("a fraction is a number from 0 to 1")
		}
	}
	frequency := number(1, bigint)
	if len(c.args) > 2 {
		frequency = c.args[2]
		if !frequency.Type.Kind.IsInteger() {
			c.Args[2].Fail("a frequency is a whole number")
		}
	}
	return c.collected(tupleOrNull([]*expr.Expr{c.as(double, c.number()), frequency}), t, func(pairs []row.Value) (
		row.Value, error,
	) {
		sorted := tallied(withoutNulls(pairs))
		if len(sorted) == 0 {
			return row.Value{}, nil
		}
		valueAt := func(index float64) float64 {
			at := sort.Search(len(sorted)-1, func(i int) bool { return sorted[i].count > index })
			return sorted[at].value
		}
		results := mapped(fractions, func(fraction row.Value) row.Value {
			whole, part := math.Modf(fraction.Float() * (sorted[len(sorted)-1].count - 1))
			below, above := valueAt(whole), valueAt(whole+1)
			return row.OfDouble((1-part)*below + part*above)
		})
		if t.Kind == types.Array {
			return row.OfList(results), nil
		}
		return results[0], nil
	})
}

type tally struct{ value, count float64 }

// tallied sorts pairs of a value and its frequency, and gives each the count of all up to it.
func tallied(pairs []row.Value) (sorted []tally) {
	for _, pair := range pairs {
		if parts := slices.Collect(pair.Elements()); parts[1].Int() > 0 {
			sorted = append(sorted, tally{parts[0].Float(), parts[1].Float()})
		}
	}
	slices.SortFunc(sorted, func(a, b tally) int { return cmp.Compare(a.value, b.value) })
	for i := 1; i < len(sorted); i++ {
		sorted[i].count += sorted[i-1].count
	}
	return sorted
}
