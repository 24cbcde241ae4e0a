package plan

import (
	"fmt"
	"strings"
	"time"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// Match finds runs of rows that follow a pattern, and gives one row for each: its Measures, and then how long after
// its last row it was settled. That is when the row comes out, in event time.
//
// Of the matches that start at one row, the first to end counts. It waits while one that began earlier may still end.
type Match struct {
	Sequence
	// Terms has at least one that needs a row.
	Terms []Term
	// Measures are all spelled differently.
	Measures []Measure
	Skip     Skip
	// SkipTo is the term of [SkipToFirst] and [SkipToLast].
	SkipTo int
	// Within is more than the time from a match's first row to its last. Zero is no limit.
	Within time.Duration
}

// Term is a variable of a pattern, with how many rows in a row it takes.
type Term struct {
	Name string
	// Max is negative if there is no limit.
	Min, Max int
	// Greedy keeps the next term from starting at a row that meets this one's Condition.
	Greedy bool
	// Condition is over the Measures that the match would have with the row. It is nil if any row will do.
	Condition *expr.Expr
}

// String is part of stored layouts, so it never changes.
func (t Term) String() string {
	if t.Min == 1 && t.Max == 1 {
		return t.Name
	}
	text := fmt.Sprintf("%s{%d,", t.Name, t.Min)
	if t.Max >= 0 {
		text += fmt.Sprint(t.Max)
	}
	if t.Greedy {
		return text + "}"
	}
	return text + "}?"
}

// A Measure is one value that sums up the rows of a term, or of the whole match.
type Measure struct {
	// Term is a name, and empty for all rows.
	Term string
	// Call is over the [Sequence.Columns]. It has no Filter, is not Distinct, and [MeasureCanBe] its function.
	Call AggregateCall
	// Navigates has a First or a Last count nulls too, and pass over Offset rows.
	Navigates bool
	Offset    int
}

// MaxCollectedInMatch is the highest Limit of a measure that collects. A match with more values fails.
const MaxCollectedInMatch = 10_000

// MeasureCanBe reports whether a measure can have that function.
func MeasureCanBe(f AggregateFunction) bool {
	return f != Stddev && f != Percentile && f != ApproxCountDistinct
}

// String is part of stored layouts, so it never changes.
func (r Measure) String() string {
	text := r.Call.Meaning()
	if r.Navigates {
		text += fmt.Sprint(" offset ", r.Offset)
	}
	if r.Term != "" {
		text += " of " + r.Term
	}
	return text
}

// Skip says where the next match may start.
type Skip string

// The ways to go on after a match.
const (
	SkipToNextRow   Skip = "TO NEXT ROW"
	SkipPastLastRow Skip = "PAST LAST ROW"
	SkipToFirst     Skip = "TO FIRST"
	SkipToLast      Skip = "TO LAST"
)

// Pattern spells the terms. Stored layouts hold it, so it never changes.
func (m *Match) Pattern() string {
	texts := make([]string, len(m.Terms))
	for i, term := range m.Terms {
		texts[i] = term.String()
	}
	return "(" + strings.Join(texts, " ") + ")"
}

// Skipping spells where the next match may start. Stored layouts hold it, so it never changes.
func (m *Match) Skipping() string {
	if m.Skip == SkipToFirst || m.Skip == SkipToLast {
		return fmt.Sprintf("SKIP %s %s", m.Skip, m.Terms[m.SkipTo].Name)
	}
	return fmt.Sprint("SKIP ", m.Skip)
}

// Results returns the schema of the output.
func (m *Match) Results() (schema types.Schema) {
	for _, r := range m.Measures {
		schema = append(schema, types.Field{Name: r.String(), Type: r.Call.Type})
	}
	return append(schema, types.Field{Name: "delay", Type: types.Type{Kind: types.Duration, NotNull: true}})
}

func (m *Match) derive([]Properties) Properties {
	return Properties{Schema: m.Results(), Timed: !m.ByArrival}
}

// Describe implements [Op].
func (m *Match) Describe() Description {
	details, kept := []string{m.Pattern(), m.Skipping()}, "the partial matches of each key"
	if m.Within > 0 {
		details, kept = append(details, fmt.Sprint("within ", m.Within)), fmt.Sprint(kept, ", for ", m.Within)
	}
	d := m.describe("match", kept, m.Within > 0, details...)
	if d.Unbounded != "" {
		d.Unbounded = "give the pattern a WITHIN"
	}
	return d
}
