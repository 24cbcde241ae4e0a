package iceberg

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/ledger"
)

// progress is what a table's property holds of one sink: its last commit, and the attempt that may make the next.
type progress struct {
	Mark    ledger.Mark `json:"mark"`
	JobUID  string      `json:"jobUID"`
	Attempt uint64      `json:"attempt"`
}

const propertyPrefix = "weir."

func propertyOf(p ledger.Part) string { return propertyPrefix + p.Step + "." + p.Mark.Line }

// progressOf returns that of the part's line or, if there is none, of another line that the job has written.
func (m *metadata) progressOf(attempt ledger.Attempt, p ledger.Part) (held progress, err error) {
	if text, set := m.Properties[propertyOf(p)]; set {
		if err := json.Unmarshal([]byte(text), &held); err != nil {
			return held, fmt.Errorf("the table's property %s has been changed, and only Weir may do that: %w", propertyOf(p), err)
		}
		return held, nil
	}
	for name, text := range m.Properties {
		var other progress
		isOfSink := strings.HasPrefix(name, propertyPrefix) && json.Unmarshal([]byte(text), &other) == nil &&
			name == propertyOf(ledger.Part{Step: p.Step, Mark: other.Mark})
		if isOfSink && attempt.Owns(other.JobUID) && other.Mark.Number > 0 {
			return other, nil
		}
	}
	return held, nil
}

// A debt is the output that a checkpoint covers, and that may not be in the table yet. It does no I/O.
type debt struct {
	ledger.Part
	// ready has the tokens of the part's Mark, and open the others.
	ready, open []token
}

func debtOf(p ledger.Part) (d debt, err error) {
	d.Part = p
	tokens, err := decodeTokens(p.Tokens)
	if err != nil {
		return d, err
	}
	for _, t := range tokens {
		if p.Mark.Covers(t.JobUID, t.Checkpoint) {
			d.ready = append(d.ready, t)
		} else {
			d.open = append(d.open, t) // The job has gone back, and what was open then has since become this.
		}
	}
	open, err := decodeTokens(p.Open)
	d.open = append(d.open, open...)
	if p.OpenMark.Number == 0 {
		d.open = nil
	}
	return d, err
}

// mark returns what the table holds once the debt is paid.
func (d debt) mark() ledger.Mark {
	if d.OpenMark.Number > 0 {
		return d.OpenMark
	}
	return d.Mark
}

// unpaid returns the tokens that a table lacks.
func (d debt) unpaid(held progress) []token {
	lacks := func(t token, of ledger.Mark) bool {
		isSameCommit := held.Mark.Number == of.Number
		isBehind := held.Mark.Line != of.Line || held.Mark.Number < of.Number
		missedToken := isSameCommit && held.Mark != of && !held.Mark.Covers(t.JobUID, t.Checkpoint)
		return isBehind || missedToken
	}
	return slices.Concat(
		slices.DeleteFunc(slices.Clone(d.ready), func(t token) bool { return !lacks(t, d.Mark) }),
		slices.DeleteFunc(slices.Clone(d.open), func(t token) bool { return !lacks(t, d.OpenMark) }))
}

// check refuses a table that would not hold just what the checkpoint covers once the debt is paid.
func (d debt) check(destination string, held progress) error {
	if held.Mark == d.mark() {
		return nil
	}
	// A commit whose answer was lost is made again under the next checkpoint, with that one's tokens too.
	isSameCommit := held.Mark.Line == d.Mark.Line && held.Mark.Number == d.Mark.Number
	isSameAttempt := len(d.ready) > 0 && d.ready[0].Attempt == held.Attempt
	holdsFirst := isSameAttempt && held.Mark.Covers(d.ready[0].JobUID, d.ready[0].Checkpoint)
	isPartlyPaid := isSameCommit && holdsFirst && d.Mark.Covers(held.Mark.JobUID, held.Mark.Checkpoint)
	if err := d.Check(destination, held.Mark); err != nil && !isPartlyPaid {
		return err
	}
	whole := ledger.Part{Mark: d.mark()}
	if len(d.open) == 0 && d.OpenMark.Number > 0 && held.Mark.Line == d.Mark.Line {
		return whole.Check(destination, held.Mark)
	}
	for _, t := range d.open {
		if !d.OpenMark.Covers(t.JobUID, t.Checkpoint) {
			return whole.Check(destination, d.Mark.Next(t.JobUID, t.Checkpoint))
		}
	}
	return nil
}

// displacement returns an error if another attempt has taken the table over.
func (p progress) displacement(destination string, attempt ledger.Attempt) error {
	switch {
	case p.JobUID == "":
	case !attempt.Owns(p.JobUID):
		return fmt.Errorf("job %s has started from this job's state, and has taken %s over; "+
			"stop one of them, or give it another table", p.JobUID, destination)
	case p.Attempt > attempt.Number:
		return fmt.Errorf("attempt %d has taken %s over from this one", p.Attempt, destination)
	}
	return nil
}
