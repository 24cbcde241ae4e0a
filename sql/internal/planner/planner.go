// Package planner resolves the names and types of SQL statements, and makes a plan of them.
//
// A query first becomes a graph of relations, whose columns have ids. Filters move down and subqueries become joins
// as that is built. Only then are the plan's nodes emitted, each with the columns that something reads.
// A mistake stops the work by [syntax.Pos.Fail], and leaves the catalog as it was.
//
// A Session belongs to one goroutine.
package planner

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/sql/internal/connect"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

// maxWork bounds the planning of one job, in parts of expressions and columns.
const maxWork = 2_000_000

type planner struct {
	environment connect.Environment
	catalog     catalog
	settings    settings
	warnings    []string

	// owner is the view or the sink that is being planned.
	owner  string
	lastID int
	work   int
}

func (p *planner) at(pos syntax.Pos) origin { return origin{pos, p.owner} }

// own names what is planned after an owner, until the function that it returns is called.
func (p *planner) own(owner string) func() {
	before := p.owner
	p.owner = owner
	return func() { p.owner = before }
}

func (p *planner) spend(at syntax.Pos, work int) {
	p.work += work
	if p.work > maxWork {
		at.Fail("written out, the script's expressions have more than the limit of %d parts; make it simpler", maxWork)
	}
}

func (p *planner) warn(at syntax.Pos, format string, args ...any) {
	if warning := at.String() + ": " + fmt.Sprintf(format, args...); !slices.Contains(p.warnings, warning) {
		p.warnings = append(p.warnings, warning)
	}
}

func (p *planner) newColumn(name string, t types.Type, meaning string) *column {
	p.lastID++
	p.work++
	return &column{id: p.lastID, Field: types.Field{Name: name, Type: t}, meaning: meaning}
}

// define returns a new column with that value.
func (p *planner) define(name string, value *expr.Expr) binding {
	return binding{p.newColumn(name, value.Type, value.String()), value}
}

// Session has the tables, views and settings that statements have made so far.
type Session struct {
	planner
	// outputs has the queries and INSERTs that wait for [Session.Job].
	outputs []*relation
	sinks   map[string]int
}

// NewSession returns an empty session. It sets the environment's Warn.
func NewSession(environment connect.Environment) *Session {
	s := &Session{planner: planner{environment: environment, catalog: newCatalog(), settings: defaultSettings()}}
	s.environment.Warn = s.warn
	return s
}

// Answer is the table that a statement such as SHOW gives.
type Answer struct {
	Columns []string
	Rows    [][]string
}

// Job is the plan of some queries and INSERTs.
type Job struct {
	Plan *plan.Plan
	// Results has the columns of each bare query, in order.
	Results []Result
}

// Result is what a bare query prints.
type Result struct {
	Sink    *plan.Node
	Columns types.Schema
}

// Execute runs a statement. A query or an INSERT only becomes a part of the next [Session.Job].
// The answer is nil for a statement that has none.
func (s *Session) Execute(statement syntax.Statement) (answer *Answer, err error) {
	outputs := s.outputs
	defer func() {
		if err != nil {
			s.outputs = outputs
		}
		if len(s.outputs) == 0 {
			s.work, s.sinks = 0, nil
		}
	}()
	defer syntax.Catch(&err)
	switch command := statement.Command.(type) {
	case *syntax.CreateTable:
		s.createTable(command, statement.Text)
	case *syntax.CreateView:
		s.createView(command, statement.Text)
	case *syntax.CreateCatalog:
		s.createCatalog(command)
	case *syntax.CreateDatabase:
		s.catalog.createDatabase(command)
	case *syntax.Alter:
		s.alter(command, statement.Text)
	case *syntax.Jar:
		s.warn(statement.Pos, "Weir loads no JAR, and has its connectors and formats built in")
	case *syntax.Drop:
		s.catalog.drop(command)
	case *syntax.Use:
		s.catalog.use(command)
	case *syntax.Set:
		return s.set(command), nil
	case *syntax.Reset:
		s.reset(command.Key)
	case *syntax.Show:
		return s.show(statement.Pos, command), nil
	case *syntax.Describe:
		return s.describe(command.Name), nil
	case *syntax.Explain:
		return s.explain(command), nil
	default:
		s.addOutputs(command)
	}
	return nil, nil
}

// Job plans the queries and INSERTs since the last call as one job. It returns nil if there are none.
func (s *Session) Job() (job *Job, err error) {
	outputs := s.outputs
	s.outputs, s.work, s.sinks = nil, 0, nil
	if len(outputs) == 0 {
		return nil, nil
	}
	defer syntax.Catch(&err)
	planned := &Job{Plan: emitAll(outputs)}
	for _, r := range outputs {
		if op := r.op.(*output); op.table == nil {
			planned.Results = append(planned.Results, Result{op.node, op.schema})
		}
	}
	return planned, nil
}

// Warnings returns those since the last call.
func (s *Session) Warnings() []string {
	warnings := s.warnings
	s.warnings = nil
	return warnings
}

// Settings returns those in force that have no bearing on a plan, such as a checkpoint's interval.
func (s *Session) Settings() []syntax.Option {
	_, others := partition(s.settings.all, func(o syntax.Option) bool { return planSettings[o.Key] != nil })
	return others
}
