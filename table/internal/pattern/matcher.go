package pattern

import (
	"fmt"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

var errTooMany = fmt.Errorf("one partition has more than the limit of %d partial matches; "+
	"give the pattern a WITHIN or a shorter one, or make its conditions stricter", maxAttempts)

// A term is a compiled [plan.Term].
type term struct {
	plan.Term
	condition *expr.Program
	// reads has the indexes of the measures in the condition.
	reads []int
	// mayEnd says that no later term needs a row.
	mayEnd bool
}

// A matcher moves attempts on by rows, in one task.
type matcher struct {
	op       *plan.Match
	terms    []term
	measures []measure
	// width is above every slot.
	width int
	// input has the current row, and tested the measures that a condition is asked about.
	input, tested expr.Frame
}

func newMatcher(op *plan.Match, l layout.Layout) *matcher {
	m := &matcher{op: op, terms: make([]term, len(op.Terms)), width: l.Width(measureList)}
	m.tested.Columns = make([]row.Value, len(op.Measures))
	for i, slot := range l.Slots(measureList) {
		m.measures = append(m.measures, newMeasure(op.Measures[i], slot))
	}
	mayEnd := true
	for i := len(op.Terms) - 1; i >= 0; i-- {
		t := &m.terms[i]
		t.Term, t.mayEnd, t.condition = op.Terms[i], mayEnd, compile(op.Terms[i].Condition)
		mayEnd = mayEnd && t.Min == 0
		for index := range op.Measures {
			isIt := func(e *expr.Expr) bool { return e.Op == expr.OpColumn && e.Index == index }
			if t.Condition != nil && t.Condition.Contains(isIt) {
				t.reads = append(t.reads, index)
			}
		}
	}
	return m
}

// step returns what a row makes of a key's attempts, and of the one that begins with it.
func (m *matcher) step(attempts []attempt, values []row.Value, now int64) (next []attempt, err error) {
	m.input.Columns, m.input.Time, m.tested.Time = values, now, now
	var number int64
	if len(attempts) > 0 {
		number = attempts[0].Last + 1
	}
	attempts = append(attempts, attempt{First: number, Last: number - 1, Began: now, Term: -1, Target: -1})
	// siblings is where those begin in next that have the same first row as the attempt in hand.
	siblings := 0
	for i, a := range attempts {
		if i > 0 && a.First != attempts[i-1].First {
			siblings = len(next)
		}
		switch {
		case a.Whole:
			next = append(next, a)
			continue
		case len(next) > siblings && next[siblings].Whole:
			continue
		}
		next, err = m.fork(next, a, now)
		if err != nil {
			return nil, err
		}
		if last := len(next) - 1; last > siblings && next[last].Whole {
			next = append(next[:siblings], next[last])
		}
		if len(next) > maxAttempts {
			return nil, errTooMany
		}
	}
	return next, nil
}

// fork appends an attempt for each term that can take the current row, and stops at one that is whole.
func (m *matcher) fork(dst []attempt, a attempt, now int64) ([]attempt, error) {
	for index := max(a.Term, 0); index < len(m.terms); index++ {
		t, taken := &m.terms[index], 0
		if index == a.Term {
			taken = a.Taken
		}
		hasRoom := t.Max < 0 || taken < t.Max
		var holds bool
		var err error
		if hasRoom || t.Greedy {
			holds, err = m.holds(t, a)
			if err != nil {
				return nil, err
			}
		}
		if holds && hasRoom {
			longer, err := m.extend(a, index, taken+1, now)
			dst = append(dst, longer)
			if err != nil || longer.Whole {
				return dst, err
			}
		}
		if taken < t.Min || holds && t.Greedy {
			break
		}
	}
	return dst, nil
}

// holds reports whether the current row meets a term's condition as the next of an attempt.
func (m *matcher) holds(t *term, a attempt) (bool, error) {
	if t.condition == nil {
		return true, nil
	}
	for _, index := range t.reads {
		r := &m.measures[index]
		held, err := r.after(a, t.Name, &m.input)
		if err == nil {
			m.tested.Columns[index], err = r.result(held)
		}
		if err != nil {
			return false, err
		}
	}
	return t.condition.Holds(&m.tested)
}

// extend gives the current row to a term. Attempts share tallies, so it changes none.
func (m *matcher) extend(a attempt, index, taken int, now int64) (_ attempt, err error) {
	t, tallies := &m.terms[index], make([]tally, m.width)
	for i := range m.measures {
		r := &m.measures[i]
		tallies[r.slot], err = r.after(a, t.Name, &m.input)
		if err != nil {
			return a, err
		}
	}
	a.Last, a.Ended = a.Last+1, now
	a.Term, a.Taken, a.Tallies = index, taken, tallies
	a.Whole = t.mayEnd && taken >= t.Min
	if index == m.op.SkipTo && (taken == 1 || m.op.Skip == plan.SkipToLast) {
		a.Target = a.Last
	}
	return a, nil
}

func (m *matcher) results(a attempt) (values []row.Value, err error) {
	values = make([]row.Value, len(m.measures), len(m.measures)+1)
	for i := range m.measures {
		r := &m.measures[i]
		values[i], err = r.result(r.in(a))
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}
