package aggregate

import (
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/timegrid"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/worker/jobgraph"
)

// A geometry says where windows other than sessions lie, as a [timegrid.Slide] does.
type geometry interface {
	EndsAround(t int64) timegrid.Span
	EndingAt(end int64) timegrid.Span
	Next(window timegrid.Span) timegrid.Span
}

func geometryOf(w *plan.Window) geometry {
	if w.Kind != plan.Cumulating {
		return specOf(w).Slide()
	}
	return growth{timegrid.NewGrid(w.Size.Time, w.Offset, w.Zone), timegrid.NewGrid(w.Every.Time, w.Offset, w.Zone)}
}

// growth is the geometry of cumulating windows, which start with a period and end with one of its steps.
type growth struct{ periods, steps *timegrid.Grid }

func (g growth) EndsAround(t int64) timegrid.Span {
	step, period := g.steps.Cell(t), g.periods.Cell(t)
	return timegrid.Span{Start: max(step.Start, period.Start), End: min(step.End, period.End)}
}

func (g growth) EndingAt(end int64) timegrid.Span {
	return timegrid.Span{Start: g.periods.Cell(end - 1).Start, End: end}
}

func (g growth) Next(window timegrid.Span) timegrid.Span {
	return g.EndingAt(g.EndsAround(window.End).End)
}

// cumulatingWindows adds a row to the pane of its step alone, which is named by its end.
// There the pane joins its key's total for the period.
type cumulatingWindows struct{ *closingWindows }

func newCumulatingWindows(s *step, setup *stream.Setup, in keyed) cumulatingWindows {
	state := jobgraph.TaskOf(setup).State
	w := cumulatingWindows{&closingWindows{
		summarizer: s.start(s.Stored.In(setup), s.functions(setup)), in: in, state: state,
		groups: newPaneGroups(state, paneState), geometry: geometryOf(s.window), reach: s.reach(),
		late:     stream.LateOutput[operator.Keyed](setup),
		rejecter: operator.NewRejecter[row.Row](setup, s.Wiring, false),
	}}
	stream.OnTimer(setup, w.endStep)
	return w
}

func (w cumulatingWindows) add(ctx *context, r operator.Keyed) error {
	at := operator.TimeOf(ctx)
	first, found := w.firstOpen(r, at)
	switch {
	case !found:
		w.late.Emit(r)
	case w.Add(first.End, r.Values, at):
		ctx.SetTimer(eventtime.ToTime(first.End - 1))
	}
	return nil
}

func (w cumulatingWindows) endStep(ctx *context, last time.Time) error {
	w.ctx = ctx
	span := w.geometry.EndingAt(last.UnixNano() + 1)
	if w.Has(span.End) {
		w.Merge(totalPane, span.End)
	}
	next := w.geometry.Next(span)
	if next.Start != span.Start {
		w.Close(span, totalPane)
		return w.err
	}
	w.taken, _ = w.groups.at(totalPane).Get()
	w.open(&w.taken, totalPane)
	w.emit(&w.summarizer, &w.taken, span)
	w.groups.at(totalPane).Set(w.taken)
	ctx.SetTimer(eventtime.ToTime(next.End - 1))
	return w.err
}
