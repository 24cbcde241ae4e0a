//go:build reference

package sql

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A generator writes queries that mean the same in Flink and in DuckDB. Every table has the columns a, b and c,
// of one domain.
type generator struct {
	*rand.Rand
	domain
	aliases int
}

// A domain is a type of column, with a few of its values and the calls that keep to it.
type domain struct {
	typeName string
	// values are in order, and are JSON too once their quotes are double.
	values []string
	// calls take two values, and sums has the aggregates that only numbers have.
	calls, sums []string
}

var domains = []domain{
	{"INT", []string{"0", "1", "2", "3", "4"}, []string{"(%s + %s)", "(%s - %s)"}, []string{"SUM(", "SUM(DISTINCT "}},
	{"STRING", []string{"''", "'B'", "'a'", "'ab'", "'é'"}, []string{"(%s || %s)", "REPLACE(%s, 'a', %s)"}, nil},
	{
		"DECIMAL(6, 2)", []string{"-0.25", "0", "1.00", "1.5", "2"}, []string{"(%s + %s)", "(ABS(%s) - %s)"},
		[]string{"SUM(", "SUM(DISTINCT "},
	},
}

func (g *generator) literal() string { return g.oneOf(g.values...) }

// counted gives a count the domain's type.
func (g *generator) counted(count string) string {
	return fmt.Sprintf("CAST(%s AS %s)", count, strings.Replace(g.typeName, "6", "12", 1))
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
		return fmt.Sprintf(g.oneOf(g.calls...), x, g.column(tables...))
	case 1:
		return fmt.Sprintf("%s(%s, %s)", g.oneOf("COALESCE", "NULLIF"), x, g.literal())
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
			g.oneOf("IS NULL", "IS NOT NULL", fmt.Sprintf("IN (%s, %s)", g.literal(), g.literal()),
				fmt.Sprintf("NOT BETWEEN %s AND %s", g.values[1], g.values[2])))
	case 3:
		return fmt.Sprintf("(%s %s %s)", g.column(tables...), g.comparison(), g.literal())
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

func (g *generator) aggregate(table string) string { return g.aggregateOver(table, "") }

func (g *generator) aggregateOver(table, window string) string {
	functions := append([]string{"COUNT(", "COUNT(DISTINCT ", "MIN(", "MAX("}, g.sums...)
	call := g.oneOf(functions...) + g.value(table) + ")"
	switch g.IntN(6) {
	case 0:
		call = "COUNT(*)"
	case 1:
		call += fmt.Sprintf(" FILTER (WHERE %s)", g.condition(0, table))
	}
	if strings.HasPrefix(call, "COUNT") {
		return g.counted(call + window)
	}
	return call + window
}

func (g *generator) direction() string {
	return g.oneOf("ASC", "DESC") + " NULLS " + g.oneOf("FIRST", "LAST")
}

// windowed returns a call with OVER whose result does not depend on the order of rows that tie.
func (g *generator) windowed(t string) string {
	window := fmt.Sprintf(" OVER (PARTITION BY %s.a ORDER BY %[1]s.b %s", t, g.direction())
	if g.IntN(3) == 0 {
		return g.counted(g.oneOf("RANK()", "DENSE_RANK()") + window + ")")
	}
	return g.aggregateOver(t, window+g.oneOf(")", " RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)",
		" ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"))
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
	switch g.IntN(11) {
	case 0, 1, 2:
		return g.join(depth, t, from)
	case 3:
		keys := fmt.Sprintf(g.oneOf("%s.a, %[1]s.b", "%s.a, ROLLUP (%[1]s.b)", "GROUPING SETS ((%s.a), (%[1]s.b))"), t)
		having := g.oneOf("", "", fmt.Sprintf(" HAVING %s > %s", g.aggregate(t), g.values[1]))
		return fmt.Sprintf("%s %s GROUP BY %s%s", selecting(t+".a", t+".b", g.aggregate(t)), from, keys, having)
	case 4:
		return fmt.Sprintf("%s %s WHERE %s",
			selecting(g.aggregate(t), g.aggregate(t), g.aggregate(t)), from, g.condition(0, t))
	case 5:
		operator := g.oneOf("UNION", "INTERSECT", "EXCEPT") + g.oneOf("", " ALL")
		return fmt.Sprintf("(SELECT %sa, b, c %s) %s (%s)", g.oneOf("", "DISTINCT "), from, operator, g.query(depth-1))
	case 6:
		if g.IntN(2) == 0 {
			order := fmt.Sprintf("c %s, a %s, b %s", g.direction(), g.direction(), g.direction())
			return fmt.Sprintf("SELECT a, b, c %s ORDER BY %s LIMIT %d OFFSET %d", from, order, 1+g.IntN(6), g.IntN(3))
		}
		place := fmt.Sprintf("ROW_NUMBER() OVER (PARTITION BY %s.a ORDER BY %[1]s.b %s)", t, g.direction())
		return fmt.Sprintf("SELECT a, b, %s AS c FROM (%s %s) %s WHERE c <= %d",
			g.counted("c"), selecting(t+".a", t+".b", place), from, g.alias(), 1+g.IntN(3))
	case 8:
		return fmt.Sprintf("%s %s", selecting(t+".a", t+".b", g.windowed(t)), from)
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
	cell := func() string {
		return strings.ReplaceAll(g.oneOf(append([]string{"null", g.values[1]}, g.values...)...), "'", `"`)
	}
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
