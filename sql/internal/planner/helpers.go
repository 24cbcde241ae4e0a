package planner

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/sql/internal/connect"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// This file has the functions that the planner puts into plans, and that a script cannot call.

func helper(name string, t types.Type, op expr.Operator, args ...*expr.Expr) *expr.Expr {
	return spelled(name, expr.Call(&expr.Function{Name: name, Bind: op.Bind}, t, args...), args...)
}

// arrayOf takes elements of one type.
func arrayOf(elements []*expr.Expr) *expr.Expr {
	t := elements[0].Type.Nullable()
	list := func(v []row.Value) (row.Value, error) { return row.OfList(v), nil }
	return helper("ARRAY", types.ArrayOf(t), list, elements...)
}

// pick returns the one of the choices that the index, from 0, stands for.
func pick(index *expr.Expr, choices []*expr.Expr) *expr.Expr {
	return helper("PICK", choices[0].Type, func(v []row.Value) (row.Value, error) {
		return v[1+v[0].Int()], nil
	}, slices.Concat([]*expr.Expr{index}, choices)...)
}

// repeated returns an array with count elements, or none if that is not positive.
func repeated(count *expr.Expr) *expr.Expr {
	return helper("REPEATED", types.ArrayOf(types.Of(types.Boolean)), func(v []row.Value) (row.Value, error) {
		if err := expr.CheckSize(int(v[0].Int())); err != nil {
			return row.Value{}, err
		}
		return row.OfList(make([]row.Value, max(v[0].Int(), 0))), nil
	}, count)
}

var entryFields = []string{"key", "value", "place"}

// entries returns a map's keys and values, or an array's elements as values, each with its place from 1.
func entries(collection *expr.Expr) *expr.Expr {
	t := collection.Type
	entry := types.RowOf(types.Schema{
		{Name: "key", Type: t.Key()}, {Name: "value", Type: t.Element()}, {Name: "place", Type: integer},
	})
	return helper("ENTRIES", types.ArrayOf(entry), expr.Strict(func(v []row.Value) (row.Value, error) {
		var b row.Builder
		var all []row.Value
		add := func(key, value row.Value) {
			all = append(all, b.Of(entryFields, []row.Value{key, value, row.OfInt(int64(len(all) + 1))}))
		}
		if t.Kind == types.Map {
			for key, value := range v[0].Entries() {
				add(key, value)
			}
		} else {
			for element := range v[0].Elements() {
				add(row.Value{}, element)
			}
		}
		return row.OfList(all), nil
	}), collection)
}

// occurrences returns an array that has each element of a multiset as often as it occurs.
func occurrences(multiset *expr.Expr) *expr.Expr {
	return helper("OCCURRENCES", types.ArrayOf(multiset.Type.Key()), expr.Strict(func(v []row.Value) (row.Value, error) {
		var all []row.Value
		size := 0
		for element, count := range v[0].Entries() {
			times := int(max(count.Int(), 0))
			size += times * (1 + element.HeapSize())
			if err := expr.CheckSize(size); err != nil {
				return row.Value{}, err
			}
			all = append(all, slices.Repeat([]row.Value{element}, times)...)
		}
		return row.OfList(all), nil
	}), multiset)
}

var lastArrival atomic.Int64

// arrival returns the clock's time in nanoseconds, which within a process never gives one value twice.
func arrival() *expr.Expr {
	e := helper("ARRIVAL", bigint, func([]row.Value) (row.Value, error) {
		for {
			last := lastArrival.Load()
			next := max(time.Now().UnixNano(), last+1)
			swapped := lastArrival.CompareAndSwap(last, next)
			if swapped {
				return row.OfInt(next), nil
			}
		}
	})
	e.Function.Volatile = true
	return e
}

// precedence returns bytes that are the greater the earlier a row comes in the order. State holds them.
func precedence(order []plan.Order) *expr.Expr {
	e := helper("PRECEDENCE", types.Of(types.Bytes), func(values []row.Value) (row.Value, error) {
		var key []byte
		for i, v := range values {
			switch {
			case !v.IsNull():
				key = v.AppendOrdered(append(key, 1), !order[i].Descending)
			case order[i].NullsFirst:
				key = append(key, 2)
			default:
				key = append(key, 0)
			}
		}
		return row.OfBytes(string(key)), nil
	}, mapped(order, func(o plan.Order) *expr.Expr { return o.By })...)
	return e.Spelled((&plan.Rank{Order: order}).Criteria())
}

var errManyRows = errors.New("a subquery that stands for one value has more than one row")

// single returns the value, unless it is one of several.
func single(value, count *expr.Expr) *expr.Expr {
	return helper("SINGLE", value.Type.Nullable(), func(v []row.Value) (row.Value, error) {
		if v[1].Int() > 1 {
			return row.Value{}, errManyRows
		}
		return v[0], nil
	}, value, count)
}

// required returns the value, unless it is null.
func required(value *expr.Expr, column string) *expr.Expr {
	t := value.Type
	t.NotNull = true
	return helper(connect.Required, t, func(v []row.Value) (row.Value, error) {
		if v[0].IsNull() {
			return v[0], fmt.Errorf("the column %q is NOT NULL, but its value is null; filter such rows out", column)
		}
		return v[0], nil
	}, value)
}
