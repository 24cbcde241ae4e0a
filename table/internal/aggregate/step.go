// Package aggregate builds the operators that sum rows up by key: aggregates with and without windows, and the
// top rows of a window.
//
// No stored value grows with the data: sets and rankings are bags, which move to an ordered map when they are large.
// Where rows are removed, all that is stored is counts and exact sums, so the order of changes does not matter.
// What is built here follows the rules of package stream.
package aggregate

import (
	"fmt"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/timegrid"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/worker/jobgraph"
)

type (
	context = stream.Context[row.Row]
	keyed   = stream.Keyed[row.Key, operator.Keyed]
)

// A step is what aggregates and top rows have in common.
type step struct {
	operator.Wiring
	summary
	key    []*expr.Expr
	window *plan.Window
}

// A summary is what a step makes of the rows of a group. Each task asks it for functions of its own.
type summary interface {
	// arguments appends what [totals.add] takes of the frame's row.
	arguments(l layout.Layout) func(dst []row.Value, frame *expr.Frame) ([]row.Value, error)
	start(l layout.Layout, f functions) summarizer
	// keepsSets reports whether merging two groups takes time by their number of rows.
	keepsSets() bool
}

// A summarizer is a summary in one task.
type summarizer struct {
	totals
	// results lends the rows of an open group to emit, or else fails. It may change the group.
	results func(g *group, at spot, emit func([]row.Value)) *failure
}

// A spot says which group is meant.
type spot struct {
	key row.Key
	// window is zero without one. A window that keeps a group of its own has its end as its pane.
	window timegrid.Span
	// time is the event time of the results.
	time int64
	// early says that the window has not ended.
	early bool
}

// A failure is a group without a result. record tells the user which.
type failure struct {
	record row.Value
	cause  error
}

func (s *step) changes() bool { return s.Inputs[0].Properties().Changes }

func (s *step) mode() mode {
	if s.changes() {
		return removesRows
	}
	return onlyAdds
}

// describe starts the step's layout.
func (s *step) describe(kind string, lists ...layout.List) *layout.Step {
	if s.Changes || s.changes() {
		results := layout.List{Name: resultList, Role: layout.Results}
		for _, field := range s.Schema {
			results.Meanings = append(results.Meanings, fmt.Sprint(field.Name, " ", field.Type.Nullable()))
		}
		lists = append(lists, results)
	}
	s.Stored = &layout.Step{Name: s.Name, Kind: kind, Keys: expr.Texts(s.key), Lists: lists, Feed: s.Feed}
	if s.window != nil {
		s.Stored.Window = s.windowMeaning()
		if s.window.Lateness > 0 {
			s.Stored.Window += fmt.Sprint(", late by up to ", s.window.Lateness)
		}
	}
	return s.Stored
}

// The names of the lists in a layout.
const (
	aggregateList = "aggregate"
	columnList    = "column"
	resultList    = "result"
)

// The names of the states that more than one file knows.
const (
	runningState  = "totals"
	paneState     = "accumulators"
	entriesState  = "entries"
	doubtfulState = "doubtful"
	waitingState  = "waiting"
)

// functions returns the maker of a task's functions. It declares their store.
func (s *step) functions(setup *stream.Setup) functions {
	store := newStore(jobgraph.TaskOf(setup).State)
	return functions{step: s.Step, store: store, keyOf: s.KeyOf(setup), mode: s.mode()}
}

// input adds the helper step that turns rows into keys and arguments.
func (s *step) input() stream.Stream[operator.Keyed] {
	return operator.PerRow(s.Wiring, 0, s.Name+".input", func(setup *stream.Setup) operator.RowFunc[operator.Keyed] {
		keyer, arguments := operator.NewKeyer(setup, s.Wiring, s.key), s.arguments(s.Stored.In(setup))
		whole, reach := operator.Showing(s.Inputs[0]), s.reach()
		var values []row.Value
		return func(ctx *stream.Context[operator.Keyed], frame *expr.Frame, r row.Row) error {
			if reach > 0 && (frame.Time < eventtime.None+reach || frame.Time > eventtime.End-reach) {
				return fmt.Errorf("its event time %s has a window that reaches outside the years 1678 to 2261",
					ctx.EventTime().Format(time.RFC3339))
			}
			key, _, err := keyer.Of(frame)
			if err != nil {
				return err
			}
			values, err = arguments(values[:0], frame)
			if err != nil {
				return err
			}
			if s.LateRead {
				values = append(values, whole(frame))
			}
			r.Values = values
			ctx.Emit(operator.Keyed{Key: key, Row: r})
			clear(values)
			return nil
		}
	})
}

// reach is how far from a row's time the arithmetic on its windows may go.
func (s *step) reach() int64 {
	if s.window == nil || s.window.ByClock {
		return 0
	}
	size := s.window.Size.AtMost()
	return eventtime.Add(int64(size+max(size, s.window.MaxDuration)+72*time.Hour), s.window.Lateness)
}

// buildWindowed adds the steps of a summary over windows.
func (s *step) buildWindowed() operator.Outputs {
	input := s.input()
	in := operator.ByKey(input)
	out := stream.Process(in, s.Name, func(setup *stream.Setup) stream.Func[operator.Keyed, row.Row] {
		if s.window.ByClock {
			return newClockWindows(s, setup, in)
		}
		if s.keepsWindowsApart() {
			return newChangingWindows(s, setup, in).add
		}
		if s.window.Kind == plan.Cumulating {
			return newCumulatingWindows(s, setup, in).add
		}
		return newClosingWindows(s, setup, in).add
	}, s.Stored.Option(), stream.WatermarkLag(s.window.Lateness))
	return operator.Outputs{Main: out, Late: operator.LateRows(s.Wiring, out), Bad: operator.BadOf(input, out)}
}

// keepsWindowsApart reports whether each window needs a group of its own, since its rows or its results change.
func (s *step) keepsWindowsApart() bool { return s.changes() || s.window.Updates() }

func (s *step) windowMeaning() string {
	switch {
	case s.window.Size == s.window.Every || s.window.ByClock:
		return s.window.String()
	case s.keepsWindowsApart():
		return s.window.String() + " with changing results"
	}
	return s.window.String() + " in shared panes"
}
