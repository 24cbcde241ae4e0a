// Package sql makes a plan of a script in Flink's SQL. It is not part of Weir's Go API.
//
// It does no I/O but through [Options]. [Compile] is safe for concurrent use, and a [Session] belongs to one goroutine.
package sql

import (
	"github.com/weirstream/weir/sql/internal/connect"
	"github.com/weirstream/weir/sql/internal/planner"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

type (
	// Options is what a script needs from outside.
	Options = connect.Environment
	// Session runs statements one at a time, as a shell does.
	Session = planner.Session
	// Answer is the table that a statement such as SHOW gives.
	Answer = planner.Answer
	// Job is the plan of some queries and INSERTs.
	Job = planner.Job
)

// NewSession returns a session without tables.
func NewSession(options Options) *Session { return planner.NewSession(options) }

// PrintedLine spells rows with those fields as a bare SELECT does, but does not say how they change.
func PrintedLine(fields types.Schema) plan.LineEncoding {
	return connect.PrintedLine(fields, false).OfRecords()
}

// Script is a whole script, once it has been planned.
type Script struct {
	// Job has all its queries and INSERTs. It is nil if there are none.
	Job     *Job
	Answers []*Answer
	// Settings has what SET has said about running the job, such as a checkpoint's interval.
	Settings []syntax.Option
	Warnings []string
}

// Compile plans a script. Its name stands before the line and column in messages. An error is a [*syntax.Error].
func Compile(name, text string, options Options) (*Script, error) {
	statements, err := syntax.Parse(name, text)
	if err != nil {
		return nil, err
	}
	session, script := NewSession(options), &Script{}
	for _, statement := range statements {
		answer, err := session.Execute(statement)
		if err != nil {
			return nil, err
		}
		if answer != nil {
			script.Answers = append(script.Answers, answer)
		}
	}
	script.Job, err = session.Job()
	if err != nil {
		return nil, err
	}
	script.Settings, script.Warnings = session.Settings(), session.Warnings()
	return script, nil
}
