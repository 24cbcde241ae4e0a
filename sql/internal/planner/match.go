package planner

import (
	"maps"
	"slices"
	"time"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

// maxTerms is the most variables that a pattern may have.
const maxTerms = 200

// A matching gives a row for each match of a pattern.
type matching struct {
	sequence
	// terms have conditions over the measures' columns.
	terms    []plan.Term
	measures []boundMeasure
	skip     plan.Skip
	skipTo   int
	within   time.Duration
	// delay is how long after its last row a match is settled.
	delay *column
}

type boundMeasure struct {
	*column
	measure plan.Measure
}

// match plans a MATCH_RECOGNIZE.
func (p *planner) match(at origin, m *syntax.Match, outer *scope) *relation {
	if m.AllRows {
		at.Fail("ALL ROWS PER MATCH is not supported; use ONE ROW PER MATCH")
	}
	in := p.from(at, m.Input, outer, nil)
	rows := binder{planner: p, scope: &scope{fields: in.fields}, clause: "MATCH_RECOGNIZE"}
	op := &matching{terms: termsOf(m.Pattern), skip: plan.Skip(m.Skip)}
	op.sequence = sequence{what: rows.clause, key: mapped(m.PartitionBy, rows.value), order: rows.order(m.OrderBy, nil)}
	op.delay = p.newColumn("", types.Type{Kind: types.Duration, NotNull: true}, "delay")
	input := p.inSequence(at, in.relation, &op.sequence)
	if op.skip == plan.SkipToFirst || op.skip == plan.SkipToLast {
		op.skipTo = op.term(m.SkipTo)
	}
	if m.Within != nil {
		op.within = rows.span(m.Within)
		if op.within <= 0 {
			m.Within.Fail("WITHIN must be longer than zero")
		}
	}
	b := &matchBinder{op: op, rows: rows, time: input.roleOf(op.order[0].By)}
	b.define(m.Define)
	results := b.results(m)

	columns := append(mapped(op.measures, func(r boundMeasure) *column { return r.column }), op.delay)
	r := newRelation(at, op, columns, nil, input)
	if b.rowtimes != nil {
		r = extend(at, r, b.rowtimes...)
		for _, rowtime := range b.rowtimes {
			// The rows of a window travel just after their time.
			r.roles[rowtime.id] = role{kind: eventTime, loose: b.time.window != nil, lag: time.Millisecond}
		}
	}
	return project(at, r, results)
}

// termsOf refuses what Flink does, and gives each quantifier the meaning that it has there.
func termsOf(pattern []syntax.Term) []plan.Term {
	if len(pattern) > maxTerms {
		pattern[maxTerms].Variable.Fail("the pattern has more than the limit of %d variables", maxTerms)
	}
	terms := make([]plan.Term, len(pattern))
	needsRows := func(t syntax.Term) bool { return t.Min > 0 }
	for i, t := range pattern {
		name, isOptional := t.Variable.Name, t.Min == 0 && t.Max == 1
		greedy := !t.Reluctant && !isOptional && t.Min != t.Max
		switch {
		case slices.ContainsFunc(terms[:i], func(earlier plan.Term) bool { return earlier.Name == name }):
			t.Variable.Fail("a variable that comes twice in a pattern is not supported; define another like %s", name)
		case t.Max == 0 || t.Max > 0 && t.Max < t.Min:
			t.Variable.Fail("the quantifier of %s allows no row", name)
		case isOptional && t.Reluctant:
			t.Variable.Fail("the reluctant quantifier ?? is not supported")
		case greedy && !slices.ContainsFunc(pattern[i+1:], needsRows):
			t.Variable.Fail("a greedy quantifier at the end of a pattern is not supported; "+
				"add a variable for the first row that is no %s, or make it reluctant", name)
		}
		terms[i] = plan.Term{Name: name, Min: t.Min, Max: t.Max, Greedy: greedy}
	}
	if !slices.ContainsFunc(pattern, needsRows) {
		pattern[0].Variable.Fail("a pattern that can match no rows at all is not supported")
	}
	return terms
}

func (op *matching) variables() []string {
	return mapped(op.terms, func(t plan.Term) string { return t.Name })
}

func (op *matching) term(name syntax.Ident) int {
	index := slices.Index(op.variables(), name.Name)
	if index < 0 {
		name.Fail("the pattern has no variable %q%s", name.Name, hint(name.Name, op.variables()))
	}
	return index
}

// needed returns the measures that are wanted, or that a condition reads.
func (op *matching) needed(wanted idSet) []boundMeasure {
	ids := idsIn(mapped(op.terms, func(t plan.Term) *expr.Expr { return t.Condition })...)
	maps.Copy(ids, wanted)
	measures, _ := partition(op.measures, func(r boundMeasure) bool { return ids[r.id] })
	return measures
}

func argumentsOf(measures []boundMeasure) []*expr.Expr {
	return mapped(measures, func(r boundMeasure) *expr.Expr { return r.measure.Call.Argument })
}

func (op *matching) reads(wanted idSet) []*expr.Expr {
	return append(op.sequence.reads(wanted), argumentsOf(op.needed(wanted))...)
}

func (op *matching) emit(s step) flow {
	in, measures := s.flow(0), op.needed(s.wanted)
	stored := idsIn(argumentsOf(measures)...).columns(s.input().columns)
	out := &plan.Match{
		Sequence: op.lowered(s, in, stored), Terms: slices.Clone(op.terms),
		Skip: op.skip, SkipTo: op.skipTo, Within: op.within,
	}
	var columns []*column
	rows := rowsOf(out.Columns.Schema(), stored)
	for _, r := range measures {
		r.measure.Call.Argument = rows.lower(r.measure.Call.Argument)
		out.Measures, columns = append(out.Measures, r.measure), append(columns, r.column)
	}
	tested := rowsOf(out.Results(), columns)
	for i, term := range out.Terms {
		out.Terms[i].Condition = tested.lower(term.Condition)
	}
	return flowOf(s.add("match", out, in), append(columns, op.delay))
}

// rowsOf returns a flow of rows that exist only inside an operator.
func rowsOf(schema types.Schema, columns []*column) flow {
	return flowOf(&plan.Node{Name: "a match", Properties: plan.Properties{Schema: schema}}, columns)
}
