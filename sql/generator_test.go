//go:build reference

package sql

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A generator writes queries that mean the same in Flink and in DuckDB. Every table has the integers a, b and c.
type generator struct {
	*rand.Rand
	aliases int
}

func (g *generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) alias() string {
	g.aliases++
	return fmt.Sprint("t", g.aliases)
}

func (g *generator) column(tables ...string) string {
	return g.oneOf(tables...) + "." + g.oneOf("a", "b", "c")
}

func (g *generator) value(tables ...string) string {
	switch x := g.column(tables...); g.IntN(10) {
	case 0:
		return fmt.Sprintf("(%s %s %s)", x, g.oneOf("+", "-"), g.column(tables...))
	case 1:
		return fmt.Sprintf("%s(%s, %d)", g.oneOf("COALESCE", "NULLIF"), x, g.IntN(4))
	case 2:
		return fmt.Sprintf("CASE WHEN %s THEN %s END", g.condition(0, tables...), x)
	default:
		return x
	}
}

func (g *generator) comparison() string { return g.oneOf("=", "=", "<>", "<", "<=", ">", ">=") }

func (g *generator) condition(depth int, tables ...string) string {
	if depth > 0 && g.IntN(2) == 0 {
		return g.test(depth-1, tables)
	}
	switch g.IntN(7) {
	case 0, 1:
		return fmt.Sprintf("(%s %s %s)", g.condition(depth, tables...), g.oneOf("AND", "OR"), g.condition(0, tables...))
	case 2:
		return fmt.Sprintf("(%s %s)", g.column(tables...),
			g.oneOf("IS NULL", "IS NOT NULL", "IN (1, 3)", "NOT BETWEEN 1 AND 2"))
	case 3:
		return fmt.Sprintf("(%s %s %d)", g.column(tables...), g.comparison(), g.IntN(4))
	}
	return fmt.Sprintf("(%s %s %s)", g.value(tables...), g.comparison(), g.column(tables...))
}

// subquery returns a FROM, with a WHERE that may read the outer tables, and the name of its table.
func (g *generator) subquery(depth int, outer []string) (clauses, name string) {
	name = g.alias()
	clauses = fmt.Sprintf("FROM %s %s WHERE %s", g.table(depth), name, g.condition(depth, name))
	if g.IntN(3) > 0 {
		clauses += fmt.Sprintf(" AND %s %s %s", g.column(name), g.comparison(), g.column(outer...))
	}
	return clauses, name
}

func (g *generator) scalar(depth int, outer []string) string {
	clauses, name := g.subquery(depth, outer)
	return fmt.Sprintf("(SELECT %s %s)", g.aggregate(name), clauses)
}

func (g *generator) test(depth int, outer []string) string {
	if g.IntN(4) == 0 {
		return fmt.Sprintf("(%s %s %s)", g.column(outer...), g.comparison(), g.scalar(depth, outer))
	}
	clauses, name := g.subquery(depth, outer)
	operator := g.oneOf("EXISTS", "NOT EXISTS", "IN", "NOT IN", "> ALL", "<= ANY")
	if !strings.HasSuffix(operator, "EXISTS") {
		operator = g.column(outer...) + " " + operator
	}
	return fmt.Sprintf("(%s (SELECT %s %s))", operator, g.column(name), clauses)
}

func (g *generator) aggregate(table string) string {
	call := fmt.Sprintf("%s%s)",
		g.oneOf("COUNT(", "SUM(", "MIN(", "MAX(", "COUNT(DISTINCT ", "SUM(DISTINCT "), g.value(table))
	switch g.IntN(6) {
	case 0:
		return "COUNT(*)"
	case 1:
		return fmt.Sprintf("%s FILTER (WHERE %s)", call, g.condition(0, table))
	}
	return call
}

func (g *generator) table(depth int) string {
	if depth <= 0 || g.IntN(3) == 0 {
		return g.oneOf("added", "changed", "other")
	}
	return "(" + g.query(depth-1) + ")"
}

func selecting(a, b, c string) string {
	return fmt.Sprintf("SELECT %s AS a, %s AS b, %s AS c", a, b, c)
}

func (g *generator) query(depth int) string {
	t := g.alias()
	from := fmt.Sprintf("FROM %s %s", g.table(depth), t)
	direction := func() string { return g.oneOf("ASC", "DESC") + " NULLS " + g.oneOf("FIRST", "LAST") }
	switch g.IntN(10) {
	case 0, 1, 2:
		return g.join(depth, t, from)
	case 3:
		keys := fmt.Sprintf(g.oneOf("%s.a, %[1]s.b", "%s.a, ROLLUP (%[1]s.b)", "GROUPING SETS ((%s.a), (%[1]s.b))"), t)
		having := g.oneOf("", "", fmt.Sprintf(" HAVING %s > 1", g.aggregate(t)))
		return fmt.Sprintf("%s %s GROUP BY %s%s", selecting(t+".a", t+".b", g.aggregate(t)), from, keys, having)
	case 4:
		return fmt.Sprintf("%s %s WHERE %s",
			selecting(g.aggregate(t), g.aggregate(t), g.aggregate(t)), from, g.condition(0, t))
	case 5:
		operator := g.oneOf("UNION", "INTERSECT", "EXCEPT") + g.oneOf("", " ALL")
		return fmt.Sprintf("(SELECT %sa, b, c %s) %s (%s)", g.oneOf("", "DISTINCT "), from, operator, g.query(depth-1))
	case 6:
		if g.IntN(2) == 0 {
			order := fmt.Sprintf("c %s, a %s, b %s", direction(), direction(), direction())
			return fmt.Sprintf("SELECT a, b, c %s ORDER BY %s LIMIT %d OFFSET %d", from, order, 1+g.IntN(6), g.IntN(3))
		}
		place := fmt.Sprintf("ROW_NUMBER() OVER (PARTITION BY %s.a ORDER BY %[1]s.b %s)", t, direction())
		return fmt.Sprintf("SELECT * FROM (%s %s) %s WHERE c <= %d",
			selecting(t+".a", t+".b", place), from, g.alias(), 1+g.IntN(3))
	case 7:
		return fmt.Sprintf("%s %s", selecting(g.value(t), g.value(t), g.scalar(depth-1, []string{t})), from)
	}
	return fmt.Sprintf("%s %s WHERE %s",
		selecting(g.value(t), g.value(t), g.value(t)), from, g.condition(max(depth, 1), t))
}

func (g *generator) join(depth int, left, from string) string {
	right := g.alias()
	on := fmt.Sprintf("(%s %s %s)", g.column(left), g.oneOf("=", "=", "=", "IS NOT DISTINCT FROM", "<"), g.column(right))
	if g.IntN(2) == 0 {
		on += " AND " + g.condition(0, left, right)
	}
	return fmt.Sprintf("%s %s %s JOIN %s %s ON %s WHERE %s",
		selecting(g.value(left), g.value(right), g.value(left, right)), from, g.oneOf("INNER", "LEFT", "RIGHT", "FULL"),
		g.table(depth), right, on, g.oneOf("TRUE", g.condition(depth, left, right)))
}

func (g *generator) cells() string {
	cell := func() string { return g.oneOf("null", "0", "1", "1", "2", "3", "4") }
	return fmt.Sprintf(`"a":%s,"b":%s,"c":%s`, cell(), cell(), cell())
}

// history returns the change events of a table with the key id, and the rows that it has in the end.
func (g *generator) history() (events, rows []string) {
	var current [12]string
	for range 40 {
		id := g.IntN(len(current))
		after := fmt.Sprintf(`{"id":%d,%s}`, id, g.cells())
		switch before := current[id]; {
		case before == "":
			events = append(events, fmt.Sprintf(`{"op":"c","after":%s}`, after))
		case g.IntN(3) == 0:
			events, after = append(events, fmt.Sprintf(`{"op":"d","before":%s}`, before)), ""
		default:
			events = append(events, fmt.Sprintf(`{"op":"u","before":%s,"after":%s}`, before, after))
		}
		current[id] = after
	}
	return events, strings.Fields(strings.Join(current[:], " "))
}
