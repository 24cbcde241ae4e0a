package aggregate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

const aggregateKind = "aggregate"

// Build adds a [plan.Aggregate].
func Build(w operator.Wiring, op *plan.Aggregate) operator.Outputs {
	a, list := newAggregates(op)
	s := &step{Wiring: w, summary: a, key: op.Key, window: op.Window}
	stored := s.describe(aggregateKind, list)
	if op.Window != nil {
		stored.Format1 = layout.Format1Windowed(stored.Window, stored.Keys)
		return s.buildWindowed()
	}
	stored.Settings, stored.Format1 = []string{"running on processing time"}, layout.Format1Running(w.Timed, stored.Keys)
	if w.Timed {
		stored.Settings[0] = "running on event time"
	}
	return buildRunning(s, op)
}

// aggregates is the summary that gives one row for each group.
type aggregates struct {
	*plan.Aggregate
	// stored has one call for each part, and partOf the part of each call.
	stored []*plan.AggregateCall
	partOf []int
}

func newAggregates(op *plan.Aggregate) (*aggregates, layout.List) {
	a := &aggregates{Aggregate: op}
	list := layout.List{Name: aggregateList, Role: layout.Aggregates}
	for i := range op.Calls {
		meaning := op.Calls[i].Meaning()
		if !slices.Contains(list.Meanings, meaning) {
			list.Meanings, a.stored = append(list.Meanings, meaning), append(a.stored, &op.Calls[i])
		}
		a.partOf = append(a.partOf, slices.Index(list.Meanings, meaning))
	}
	return a, list
}

func (a *aggregates) keepsSets() bool {
	return slices.ContainsFunc(a.Calls, func(call plan.AggregateCall) bool { return call.Distinct })
}

// An argument is the compiled expressions of a call, either of which may be nil.
type argument struct {
	call   *plan.AggregateCall
	value  *expr.Program
	filter *filter
}

// A filter is a condition that calls share, with its outcome for the row at hand.
type filter struct {
	*expr.Program
	holds bool
}

func compile(e *expr.Expr) *expr.Program {
	if e == nil {
		return nil
	}
	return expr.MustCompile(e)
}

// of gives null for a row that does not count.
func (a *argument) of(frame *expr.Frame) (row.Value, error) {
	if a.filter != nil && !a.filter.holds {
		return row.Value{}, nil
	}
	if a.value == nil {
		return row.OfBool(true), nil
	}
	v, err := a.value.Eval(frame)
	if err != nil || v.IsNull() {
		return v, err
	}
	return prepare(a.call, v)
}

func (a *aggregates) arguments(layout.Layout) func([]row.Value, *expr.Frame) ([]row.Value, error) {
	arguments, tie := make([]argument, len(a.stored)), compile(a.Tie)
	var filters []*filter
	spelled := map[string]*filter{}
	for i, call := range a.stored {
		arguments[i] = argument{call: call, value: compile(call.Argument)}
		if call.Filter == nil {
			continue
		}
		text := call.Filter.String()
		if spelled[text] == nil || call.Filter.IsVolatile() {
			spelled[text] = &filter{Program: compile(call.Filter)}
			filters = append(filters, spelled[text])
		}
		arguments[i].filter = spelled[text]
	}
	return func(dst []row.Value, frame *expr.Frame) (_ []row.Value, err error) {
		for _, f := range filters {
			f.holds, err = f.Holds(frame)
			if err != nil {
				return nil, err
			}
		}
		for i := range arguments {
			v, err := arguments[i].of(frame)
			if err != nil {
				return nil, err
			}
			dst = append(dst, v)
		}
		if tie == nil {
			return append(dst, row.Value{}), nil
		}
		v, err := tie.Eval(frame)
		return append(dst, v), err
	}
}

func (a *aggregates) start(l layout.Layout, f functions) summarizer {
	e := &evaluator{aggregates: a, columns: expr.MustCompileAll(a.Columns.Exprs())}
	t := totals{store: f.store, slots: l.Slots(aggregateList)}
	for _, call := range a.stored {
		function := f.of(call)
		e.functions, t.accumulators = append(e.functions, function), append(t.accumulators, function)
	}
	return summarizer{t, e.results}
}

// An evaluator gives the result of a group, in one task.
type evaluator struct {
	*aggregates
	functions []function
	columns   expr.Programs
	frame     expr.Frame
}

func (e *evaluator) results(g *group, at spot, emit func([]row.Value)) *failure {
	e.frame.Time, e.frame.Columns = at.time, e.frame.Columns[:0]
	e.frame.Columns = at.key.AppendValues(e.frame.Columns, len(e.Key))
	for i, v := range e.frame.Columns {
		// A key is JSON, which a value of any type comes back from.
		if t := &e.Key[i].Type; !cast.IsPlainly(v, t.Kind) {
			e.frame.Columns[i] = must(cast.To(v, t.Nullable()))
		}
	}
	e.frame.Columns = appendBounds(e.frame.Columns, e.Window, at)
	identifying := len(e.frame.Columns)
	values, err := e.evaluate(g)
	if err != nil {
		return &failure{e.identify(identifying), err}
	}
	clear(e.frame.Columns) // A list may be large.
	emit(values)
	clear(values)
	return nil
}

func (e *evaluator) evaluate(g *group) ([]row.Value, error) {
	for i, index := range e.partOf {
		call, p := &e.Calls[i], &g.Parts[index]
		if problem := p.read().Problem; problem != "" {
			return nil, noResult(call, errors.New(problem))
		}
		v, err := e.functions[index].result(p, call)
		hasItsType := call.Type.Kind == types.Any || cast.IsPlainly(v, call.Type.Kind)
		if err == nil && !hasItsType && call.Function.TakesNumbers() {
			v, err = cast.To(v, call.Type)
		}
		if err != nil {
			return nil, noResult(call, err)
		}
		e.frame.Columns = append(e.frame.Columns, v)
	}
	return e.columns.Row(&e.frame)
}

func noResult(call *plan.AggregateCall, cause error) error {
	return fmt.Errorf("%v has no result: %w", call, cause)
}

// identify returns a record of the result's columns that are among the first few of the group.
func (e *evaluator) identify(first int) row.Value {
	var b row.Builder
	for _, column := range e.Columns {
		if column.Expr.Op == expr.OpColumn && column.Expr.Index < first {
			b.Add(column.Name, e.frame.Columns[column.Expr.Index])
		}
	}
	return b.Record()
}
