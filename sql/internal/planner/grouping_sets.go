package planner

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
)

// maxSets is the most grouping sets that a query may have.
const maxSets = 1024

// A set has the indexes of the keys that one of the groupings goes by.
type set []int

// product returns every way to take one of the sets of each item.
func (g *group) product(items []*syntax.Expr) []set {
	sets := []set{nil}
	for _, item := range items {
		sets = crossed(item.Pos, sets, g.setsOf(item))
	}
	return sets
}

func crossed(at syntax.Pos, left, right []set) (sets []set) {
	checkSetCount(at, len(left)*len(right))
	for _, a := range left {
		for _, b := range right {
			sets = append(sets, slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))))
		}
	}
	return sets
}

func checkSetCount(at syntax.Pos, count int) {
	if count > maxSets {
		at.Fail("the query has more than the limit of %d grouping sets", maxSets)
	}
}

func (g *group) setsOf(e *syntax.Expr) (sets []set) {
	switch {
	case e.Is("ROW"):
		return g.product(e.Args)
	case e.Is("GROUPING SETS"):
		for _, item := range e.Args {
			sets = append(sets, g.setsOf(item)...)
			checkSetCount(e.Pos, len(sets))
		}
	case e.Is("ROLLUP"):
		checkSetCount(e.Pos, len(e.Args))
		sets = []set{nil}
		for _, item := range e.Args {
			sets = append(sets, crossed(e.Pos, sets[len(sets)-1:], g.setsOf(item))...)
		}
	case e.Is("CUBE"):
		sets = []set{nil}
		for _, item := range e.Args {
			sets = crossed(e.Pos, sets, append(g.setsOf(item), nil))
		}
	case e.Kind == syntax.Call && windowKinds[e.Name]:
		return []set{g.addWindow(e)}
	default:
		return []set{{g.addKey(e, g.rows.value(e))}}
	}
	return sets
}

// groupingSets counts each row once in each set, with nulls for the keys that the set lacks.
type groupingSets struct {
	all []set
	// index is the number of a row's set, and key that of a group's.
	index *column
	key   binding
}

func (g *group) newSets(all []set) *groupingSets {
	g.rows.spend(g.at.Pos, len(all)*len(g.keys))
	s := &groupingSets{all: all, index: g.rows.newColumn("", integer, shortened(fmt.Sprint("grouping sets ", all)))}
	s.key = g.rows.define("", s.index.ref())
	for i, key := range g.keys {
		key.Type.NotNull = key.Type.NotNull && s.allHave(i)
	}
	return s
}

func (s *groupingSets) allHave(key int) bool {
	return !slices.ContainsFunc(s.all, func(one set) bool { return !slices.Contains(one, key) })
}

func (s *groupingSets) expand(g *group, in *relation) *relation {
	indexes := make([]*expr.Expr, len(s.all))
	for i := range indexes {
		indexes[i] = number(i, integer)
	}
	for i, key := range g.keys {
		if !s.allHave(i) {
			counts := mapped(s.all, func(one set) *expr.Expr { return truth(slices.Contains(one, i)) })
			g.keys[i].value = choose(pick(s.index.ref(), counts), key.value, null(key.Type)).Spelled(key.meaning)
		}
	}
	g.keys = append(g.keys, s.key)
	return (&expansion{array: arrayOf(indexes), element: s.index}).over(g.at, in)
}

// grouping returns a bit for each argument, which is set in the groups that do not go by it.
func (g *group) grouping(e *syntax.Expr) *expr.Expr {
	const mostBits = 62
	if len(e.Args) == 0 || len(e.Args) > mostBits {
		e.Fail("%s takes from 1 to %d keys of the GROUP BY", e.Name, mostBits)
	}
	keys := mapped(e.Args, func(arg *syntax.Expr) int {
		index := g.indexOf(g.rows.bind(arg))
		if index < 0 {
			arg.Fail("%s takes only keys of the GROUP BY", e.Name)
		}
		return index
	})
	if g.sets == nil {
		return number(0, bigint)
	}
	g.rows.spend(e.Pos, len(g.sets.all))
	return pick(g.sets.key.ref(), mapped(g.sets.all, func(one set) *expr.Expr {
		bits := 0
		for _, key := range keys {
			bits <<= 1
			if !slices.Contains(one, key) {
				bits++
			}
		}
		return number(bits, bigint)
	}))
}

func isGrouping(e *syntax.Expr) bool { return e.Is("GROUPING", "GROUPING_ID", "GROUP_ID") }

// repetition counts the earlier sets that are the same as a group's.
func (g *group) repetition() *expr.Expr {
	if g.sets == nil {
		return number(0, bigint)
	}
	g.rows.spend(g.at.Pos, len(g.sets.all))
	earlier := map[string]int{}
	return pick(g.sets.key.ref(), mapped(g.sets.all, func(one set) *expr.Expr {
		earlier[fmt.Sprint(one)]++
		return number(earlier[fmt.Sprint(one)]-1, bigint)
	}))
}
