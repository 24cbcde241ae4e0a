package stream

import (
	"github.com/weirstream/weir/internal/rolling"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/worker/window"
)

// fewPanes is the number of panes up to which merging them all is as quick as keeping totals.
const fewPanes = 16

// rollingAccumulators is accumulators for sliding windows of many panes. It keeps the totals of runs of them
// from one window to the next. State of format 1 has none, and gets them when a key's next window closes.
type rollingAccumulators[In, Acc, Out any] struct {
	*accumulators[In, Acc, Out]
	runs   *statebackend.Value[[]rolling.Run]
	totals *statebackend.Value[Acc]
}

func newRollingAccumulators[In, Acc, Out any](s *Setup, panes *accumulators[In, Acc, Out]) window.Panes[In] {
	return &rollingAccumulators[In, Acc, Out]{
		accumulators: panes,
		runs:         window.NewValue[[]rolling.Run](s.task.state, "runs"),
		totals:       window.NewValue[Acc](s.task.state, "totals"),
	}
}

func (r *rollingAccumulators[In, Acc, Out]) Combine(w *window.Closing) {
	runs, _ := r.runs.Peek()
	from := w.Start
	if len(runs) > 0 {
		from = w.NewFrom
	}
	entering := w.Panes(from, w.End)
	changes := len(entering) > 0 || runs[0].First < w.KeptFrom
	if changes {
		runs, _ = r.runs.Get()
	}
	for _, pane := range entering {
		runs = rolling.Push(runs, pane, r)
	}
	for i, run := range runs {
		r.include(r.totalOf(run), i == 0)
	}
	r.emitClosing(w.Span)
	runs = rolling.Trim(runs, w.KeptFrom, w.Panes, r)
	if len(runs) == 0 {
		r.runs.Clear()
	} else if changes {
		r.runs.Set(runs)
	}
}

func (r *rollingAccumulators[In, Acc, Out]) totalAt(first int64) *statebackend.Value[Acc] {
	r.totals.SetNamespace(r.name.Of(first))
	return r.totals
}

func (r *rollingAccumulators[In, Acc, Out]) totalOf(run rolling.Run) *statebackend.Value[Acc] {
	if run.Single() {
		return r.at(run.First)
	}
	return r.totalAt(run.First)
}

// take returns a run's total, to keep.
func (r *rollingAccumulators[In, Acc, Out]) take(run rolling.Run) Acc {
	if run.Single() {
		pane, _ := r.at(run.First).Peek()
		return r.clone(pane)
	}
	total, _ := r.totalAt(run.First).Take()
	return total
}

// keep stores closing as the total of the run that starts at first.
func (r *rollingAccumulators[In, Acc, Out]) keep(first int64) {
	r.totalAt(first).Set(r.closing)
	r.closing = *new(Acc)
}

// Sum implements [rolling.Totals].
func (r *rollingAccumulators[In, Acc, Out]) Sum(panes []int64) {
	r.sum(panes)
	r.keep(panes[0])
}

// Join implements [rolling.Totals].
func (r *rollingAccumulators[In, Acc, Out]) Join(earlier, later rolling.Run) {
	r.closing = r.take(earlier)
	r.merge(&r.closing, r.take(later))
	r.keep(earlier.First)
}

// Forget implements [rolling.Totals].
func (r *rollingAccumulators[In, Acc, Out]) Forget(run rolling.Run) { r.totalAt(run.First).Clear() }
