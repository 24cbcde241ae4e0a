package planner

import (
	"slices"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// maxOffset is the most rows that FIRST and LAST may pass over. Each partial match keeps as many values.
const maxOffset = 1000

// A matchBinder binds DEFINE and MEASURES, in which each mention of a column becomes a measure.
type matchBinder struct {
	op *matching
	// rows binds expressions over one row of the input, whose order starts with a column of the role time.
	rows binder
	time role
	// rowtimes has each call of MATCH_ROWTIME.
	rowtimes []binding
}

func (m *matchBinder) in(clause string) binder {
	b := m.rows
	b.clause, m.rows.clause, b.intercept = clause, clause, m.intercept
	return b
}

func (m *matchBinder) define(definitions []syntax.Definition) {
	for _, d := range definitions {
		term := &m.op.terms[m.op.term(d.Variable)]
		if term.Condition != nil {
			d.Variable.Fail("the variable %q is defined twice", d.Variable.Name)
		}
		term.Condition = m.in("DEFINE").condition(d.Condition)
	}
}

// results returns the keys of the partition, and then the measures.
func (m *matchBinder) results(match *syntax.Match) (all []binding) {
	b := m.in("MEASURES")
	var names []syntax.Ident
	for i, key := range match.PartitionBy {
		if key.Kind != syntax.Reference {
			key.Fail("MATCH_RECOGNIZE is partitioned only by columns; select this in a view first")
		}
		name := key.Path[len(key.Path)-1]
		names, all = append(names, name), append(all, b.define(name.Name, m.navigate("", plan.Last, m.op.key[i], 0)))
	}
	for _, measure := range match.Measures {
		names = append(names, syntax.Ident{Pos: measure.Expr.Pos, Name: measure.Alias})
		all = append(all, b.define(measure.Alias, b.value(measure.Expr)))
	}
	if all == nil {
		match.Pattern[0].Variable.Fail("a match needs MEASURES or a PARTITION BY, or it has no columns")
	}
	checkDistinct(names)
	return all
}

func (m *matchBinder) intercept(e *syntax.Expr) *expr.Expr {
	b, variable := m.ofOneVariable()
	switch {
	case e.Kind == syntax.Reference:
		value := b.value(e)
		return m.navigate(*variable, plan.Last, value, 0)
	case e.Is("FIRST", "LAST"):
		return m.firstOrLast(e)
	case isAggregate(e):
		if e.Distinct || e.Filter != nil {
			e.Fail("DISTINCT and FILTER in the aggregates of a pattern are not supported")
		}
		return b.aggregate(e, func(call plan.AggregateCall) *expr.Expr { return m.aggregate(e, *variable, call) })
	case e.Is("PREV", "NEXT"):
		e.Fail("%s is not supported; LAST(A.x, 1) is the x of the A before the last, "+
			"and LAST(x, 1) of the row before", e.Name)
	case e.Is("CLASSIFIER", "MATCH_NUMBER"):
		e.Fail("%s is not supported", e.Name)
	case e.Is("MATCH_ROWTIME"):
		return m.rowtime(e)
	case e.Is("MATCH_PROCTIME") && len(e.Args) == 0:
		return b.call(e.Pos, "CURRENT_TIMESTAMP").Spelled(proctimeText)
	}
	return nil
}

// ofOneVariable returns a binder over one row, and the variable that it has met. That is empty for the whole match.
func (m *matchBinder) ofOneVariable() (binder, *string) {
	b, variable, met := m.rows, new(string), false
	b.intercept = func(e *syntax.Expr) *expr.Expr {
		if e.Is("FIRST", "LAST", "PREV", "NEXT") || isAggregate(e) {
			e.Fail("%s inside FIRST, LAST or an aggregate is not supported", e.Name)
		}
		isAllOfOne := e.Kind == syntax.Star && len(e.Path) == 1
		if e.Kind != syntax.Reference && !isAllOfOne {
			return nil
		}
		name, path := "", e.Path
		if isAllOfOne || len(path) > 1 && m.isVariable(path[0]) {
			name, path = m.op.terms[m.op.term(path[0])].Name, path[1:]
		}
		if met && name != *variable {
			e.Fail("all columns in one FIRST, LAST or aggregate must be of the same variable")
		}
		*variable, met = name, true
		if isAllOfOne {
			return truth(true)
		}
		return b.scope.resolve(path)
	}
	return b, variable
}

// isVariable reports whether the first name of a path is meant as a variable, though it may be misspelt.
func (m *matchBinder) isVariable(name syntax.Ident) bool {
	isInput := func(f field) bool { return f.table == name.Name || f.name == name.Name }
	return slices.Contains(m.op.variables(), name.Name) || !slices.ContainsFunc(m.rows.scope.fields, isInput)
}

func (m *matchBinder) firstOrLast(e *syntax.Expr) *expr.Expr {
	hasWrongCount := len(e.Args) == 0 || len(e.Args) > 2
	hasAggregateClause := e.Distinct || e.Filter != nil || e.IgnoreNulls
	if hasWrongCount || hasAggregateClause || e.Over != nil {
		e.Fail("write %s(A.column) or %[1]s(A.column, rows to pass over)", e.Name)
	}
	b, variable := m.ofOneVariable()
	value, function := b.value(e.Args[0]), plan.Last
	if e.Name == "FIRST" {
		function = plan.First
	}
	var offset int64
	if len(e.Args) > 1 {
		offset = m.rows.rowCount(e.Args[1])
		if offset > maxOffset {
			e.Args[1].Fail("this is more than the limit of %d rows", maxOffset)
		}
	}
	return m.navigate(*variable, function, value, int(offset))
}

func (m *matchBinder) navigate(variable string, f plan.AggregateFunction, value *expr.Expr, offset int) *expr.Expr {
	call := plan.AggregateCall{Function: f, Argument: value, Type: value.Type.Nullable()}
	return m.add(plan.Measure{Term: variable, Call: call, Navigates: true, Offset: offset})
}

func (m *matchBinder) aggregate(e *syntax.Expr, variable string, call plan.AggregateCall) *expr.Expr {
	if !plan.MeasureCanBe(call.Function) {
		e.Fail("%s of such values is not supported in a pattern", e.Name)
	}
	call.Type, call.Limit = bigint, min(call.Limit, plan.MaxCollectedInMatch)
	if call.Argument != nil {
		call.Type = call.Function.ResultType(call.Argument.Type)
	}
	return m.add(plan.Measure{Term: variable, Call: call})
}

// add returns the value of a measure, which it adds if it is new.
func (m *matchBinder) add(r plan.Measure) *expr.Expr {
	for _, other := range m.op.measures {
		m.rows.work++
		switch {
		case other.measure.String() != r.String():
		case same(other.measure.Call.Argument, r.Call.Argument):
			return other.ref()
		default:
			r.Call.Argument = primed(r.Call.Argument)
		}
	}
	c := m.rows.newColumn("", r.Call.Type, shortened(r.String()))
	m.op.measures = append(m.op.measures, boundMeasure{c, r})
	return c.ref()
}

// rowtime returns the time at which a match is settled. Only with an argument does that keep a time zone.
func (m *matchBinder) rowtime(e *syntax.Expr) *expr.Expr {
	column, t := m.op.order[0].By, wallTime
	switch {
	case m.rows.clause != "MEASURES" || m.time.kind != eventTime:
		e.Fail("MATCH_ROWTIME stands only in the MEASURES of a match in event time")
	case len(e.Args) > 1 || len(e.Args) == 1 && !same(m.rows.value(e.Args[0]), column):
		e.Fail("MATCH_ROWTIME takes nothing, or the time that the rows are ordered by")
	case len(e.Args) == 1:
		t.Kind = column.Type.Kind
	}
	rowtime := m.rows.define("", helper("MATCH_ROWTIME AS "+t.String(), t, func(v []row.Value) (row.Value, error) {
		settled := v[0].Time().UTC().Add(v[1].Duration())
		if t.Kind == types.Instant {
			return row.OfInstant(settled), nil
		}
		return row.OfTimestamp(settled), nil
	}, m.navigate("", plan.Last, column, 0), m.op.delay.ref()))
	m.rowtimes = append(m.rowtimes, rowtime)
	return rowtime.ref()
}
