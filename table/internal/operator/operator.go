// Package operator has what the table engine's operators share: their place in the graph, and the work on a row
// before it is shuffled.
//
// All that can go wrong with one row is found before the shuffle, so a bad row changes no state.
// What is built here follows the rules of package stream.
package operator

import (
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/worker/jobgraph"
)

// Rows is a stream of changes to a table.
type Rows = stream.Stream[row.Row]

// Wiring is a node with its place in the graph.
type Wiring struct {
	*plan.Node
	// In has the stream of each input.
	In []Rows
	// LateRead and BadRead say whether anything reads those outputs.
	LateRead, BadRead bool
	// Feed is set where an input changes. It belongs in the layout of a step that keeps such rows.
	Feed *layout.Feed
	// Stored is for an operator with state to set, before it adds its helper steps.
	Stored *layout.Step
}

// Outputs is what a node emits.
type Outputs struct {
	Main Rows
	// Late is set when [Wiring.LateRead] was.
	Late Rows
	Bad  []stream.Stream[stream.BadRecord]
}

// A Rejecting stream is one of any type that a step made.
type Rejecting interface {
	Bad() stream.Stream[stream.BadRecord]
}

// BadOf returns the bad records of the steps that made the streams.
func BadOf(of ...Rejecting) (streams []stream.Stream[stream.BadRecord]) {
	for _, s := range of {
		streams = append(streams, s.Bad())
	}
	return streams
}

// A RowFunc handles a row, whose values and time are in the frame. An error makes it a bad record,
// so it must come before anything is emitted.
type RowFunc[Out any] func(ctx *stream.Context[Out], frame *expr.Frame, r row.Row) error

// PerRow adds a step without state over one of the node's inputs. Each task calls setup for a function of its own.
func PerRow[Out any](w Wiring, input int, name string, setup func(*stream.Setup) RowFunc[Out]) stream.Stream[Out] {
	return stream.Process(w.In[input], name, func(s *stream.Setup) stream.Func[row.Row, Out] {
		handle, frame, eventTime := setup(s), &expr.Frame{}, jobgraph.TaskOf(s).Time
		rejecter := NewRejecter[Out](s, w, w.Inputs[input].Properties().Changes)
		show := Showing(w.Inputs[input])
		return func(ctx *stream.Context[Out], r row.Row) error {
			frame.Columns, frame.Time = r.Values, *eventTime
			err := handle(ctx, frame, r)
			if err != nil {
				err = rejecter.Reject(ctx, r, show(frame), err)
			}
			frame.Release()
			return err
		}
	})
}

// Showing returns what makes a record of an input's row, for its late or bad rows or for an error message.
func Showing(in plan.Input) func(*expr.Frame) row.Value {
	whole := in.Whole
	if whole == nil {
		whole = RecordOf(plan.AllOf(in.Properties().Schema))
	}
	program := expr.MustCompile(whole)
	return func(frame *expr.Frame) row.Value {
		record, _ := program.Eval(frame) // It is plain, so it cannot fail.
		return record
	}
}

// RecordOf returns the column that holds the whole record if there is one, and otherwise a record of all columns.
func RecordOf(columns plan.Columns) *expr.Expr {
	schema := columns.Schema()
	if at := schema.Index(expr.RecordName); at >= 0 {
		return columns[at].Expr
	}
	return expr.Record(schema.Names(), columns.Exprs())
}

// TimeOf returns the event time of the current row or timer, which may be [eventtime.None].
func TimeOf[Out any](ctx *stream.Context[Out]) int64 {
	if t := ctx.EventTime(); !t.IsZero() {
		return t.UnixNano()
	}
	return eventtime.None
}

// A Projection evaluates columns.
type Projection struct {
	programs expr.Programs
	isPrefix bool
}

// NewProjection compiles the columns.
func NewProjection(columns plan.Columns) Projection {
	return Projection{expr.MustCompileAll(columns.Exprs()), columns.ArePrefix()}
}

// Of returns the columns' values, in memory that the frame or its row lends.
func (p Projection) Of(frame *expr.Frame) ([]row.Value, error) {
	if width := len(p.programs); p.isPrefix {
		return frame.Columns[:width:width], nil
	}
	return p.programs.Row(frame)
}
