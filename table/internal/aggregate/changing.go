package aggregate

import (
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/worker/jobgraph"
)

// changingWindows is windows other than sessions whose rows or results change. Each has a group of its own,
// since a late row may be in time for some of its windows and not for others.
type changingWindows struct {
	summarizer
	*plan.Window
	in        keyed
	state     *statebackend.Backend
	slide     geometry
	groups    *paneGroups
	publisher *publisher
	late      *stream.Output[operator.Keyed]
	// waiting has the ends of each key's windows that have an early result due.
	waiting *stream.MapState[int64, bool]
	// current is a field because its address escapes.
	current group
}

// declareChangingStates lets tumbling windows take over from those that gave early results.
func declareChangingStates(setup *stream.Setup) {
	stream.MapOf[int64, bool](setup, doubtfulState)
	stream.MapOf[int64, bool](setup, waitingState)
}

func newChangingWindows(s *step, setup *stream.Setup, in keyed) *changingWindows {
	state := jobgraph.TaskOf(setup).State
	w := &changingWindows{
		Window: s.window, in: in, state: state, slide: geometryOf(s.window),
		groups: newPaneGroups(state, paneState), summarizer: s.start(s.Stored.In(setup), s.functions(setup)),
		late: stream.LateOutput[operator.Keyed](setup), waiting: stream.MapOf[int64, bool](setup, waitingState),
	}
	w.publisher = newPublisher(s, setup, in, &w.summarizer, w.revisit)
	stream.OnTimer(setup, w.end)
	stream.OnProcessingTimer(setup, w.showEarly)
	return w
}

// add drops a row only if all its windows are closed. For a late row its own split's watermark decides that,
// which is never behind the step's and does not depend on timing.
func (w *changingWindows) add(ctx *context, r operator.Keyed) error {
	at, passed, taken := operator.TimeOf(ctx), w.state.Watermark(), false
	if r.Late {
		passed = max(passed, r.Watermark)
	}
	for span := w.slide.EndingAt(w.slide.EndsAround(at).End); span.Start <= at; span = w.slide.Next(span) {
		if w.lastOpen(span.End) > passed {
			taken = true
			w.addTo(ctx, span.End, r, at)
		}
		if w.Kind == plan.Tumbling {
			break
		}
	}
	if !taken {
		w.late.Emit(r)
	}
	return nil
}

// lastOpen returns the watermark at which the window with that end is freed.
func (w *changingWindows) lastOpen(end int64) int64 { return end - 1 + int64(w.Lateness) }

func (w *changingWindows) isEarly(end int64) bool { return end-1 > w.state.Watermark() }

func (w *changingWindows) addTo(ctx *context, end int64, r operator.Keyed, at int64) {
	w.groups.at(end).Update(func(g *group, found bool) {
		w.open(g, end)
		w.totals.add(g, r.Values, at, r.Change.Sign())
		w.publisher.touch(g, r.Key, end)
		if !found && w.isEarly(end) {
			ctx.SetTimer(eventtime.ToTime(end - 1))
		}
		if !found && w.Lateness > 0 {
			ctx.SetTimer(eventtime.ToTime(w.lastOpen(end)))
		}
		if w.EmitEvery > 0 && !g.Shown.Waiting && w.isEarly(end) {
			g.Shown.Waiting = true
			w.waiting.Set(end, true)
			ctx.SetProcessingTimer(ctx.Now().Truncate(w.EmitEvery).Add(w.EmitEvery))
		}
	})
}

func (w *changingWindows) revisit(_ *context, key row.Key, end int64, visit func(*group, spot) (keep bool)) {
	g := &w.current
	var found bool
	*g, found = w.groups.at(end).Get()
	if !found {
		return
	}
	w.open(g, end)
	if g.Shown == nil {
		g.Shown = &shown{} // The job that stored the group gave no early results.
	}
	if visit(g, spot{key: key, window: w.slide.EndingAt(end), time: end - 1, early: w.isEarly(end)}) {
		w.groups.at(end).Set(*g)
		return
	}
	if g.Shown.Waiting {
		w.waiting.Delete(end)
	}
	w.freeGroup(g)
	w.groups.at(end).Clear()
}

func (w *changingWindows) showEarly(ctx *context, _ time.Time) error {
	key := w.in.Key(ctx)
	for end := range w.waiting.All() {
		w.revisit(ctx, key, end, func(g *group, at spot) bool {
			// A window that is not complete may well fail for now, so that does not count.
			w.publisher.show(ctx, g, at)
			g.Shown.Waiting = false
			return g.needed()
		})
	}
	w.waiting.Clear()
	return nil
}

// end gives the result of the window that ends at this instant, and frees the one that has waited for late rows.
func (w *changingWindows) end(ctx *context, timer time.Time) (err error) {
	key, end := w.in.Key(ctx), timer.UnixNano()+1
	if w.Lateness > 0 {
		w.revisit(ctx, key, end, func(g *group, at spot) bool {
			at.early = false
			w.publisher.publish(ctx, g, at)
			return g.needed()
		})
	}
	w.revisit(ctx, key, end-int64(w.Lateness), func(g *group, at spot) bool {
		at.early = false
		if w.Lateness == 0 || g.Shown.Doubtful {
			err = w.publisher.settle(ctx, g, at)
		}
		return false
	})
	return err
}
