package aggregate

import (
	"cmp"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/timegrid"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
	"github.com/weirstream/weir/worker/jobgraph"
	"github.com/weirstream/weir/worker/window"
)

func specOf(w *plan.Window) window.Spec {
	return window.Spec{
		Size: w.Size.Time, Every: w.Every.Time, Months: w.Size.Months, EveryMonths: w.Every.Months,
		Offset: w.Offset, Zone: w.Zone, Session: w.Kind == plan.Session, MaxDuration: w.MaxDuration,
	}
}

// appendBounds appends the columns of [plan.Window.Schema].
func appendBounds(dst []row.Value, w *plan.Window, at spot) []row.Value {
	if w == nil {
		return dst
	}
	dst = append(dst, boundOf(w, at.window.Start, at.window.Start), boundOf(w, at.window.End, at.window.End-1))
	if w.Updates() {
		dst = append(dst, row.OfBool(!at.early))
	}
	return dst
}

// boundOf shows a Timestamp on the clock that holds at the nearest instant inside the window.
func boundOf(w *plan.Window, instant, inside int64) row.Value {
	switch t := eventtime.ToTime(instant); w.Bounds.Kind {
	case types.Instant:
		return row.OfInstant(t)
	case types.Timestamp:
		_, ahead := eventtime.ToTime(inside).In(cmp.Or(w.Zone, time.UTC)).Zone()
		return row.OfTimestamp(t.Add(time.Duration(ahead) * time.Second))
	default:
		return row.OfString(t.Format(time.RFC3339Nano))
	}
}

// paneGroups holds a group for each pane of the current key.
type paneGroups struct {
	state *statebackend.Value[group]
	name  window.PaneName
}

func newPaneGroups(state *statebackend.Backend, name string) *paneGroups {
	return &paneGroups{state: window.NewAccumulators[group](state, name)}
}

func (p *paneGroups) at(pane int64) *statebackend.Value[group] {
	p.state.SetNamespace(p.name.Of(pane))
	return p.state
}

// peek returns a pane's group with the parts that t expects. It must not be changed.
func (p *paneGroups) peek(t *totals, pane int64) group {
	g, _ := p.at(pane).Peek()
	if !t.fits(&g) {
		changing := t.pane
		p.state.Update(func(stored *group, _ bool) {
			t.open(stored, pane)
			g = *stored
		})
		t.pane = changing
	}
	return g
}

// closingWindows gives each window's results once, at its end, over rows that are only added.
type closingWindows struct {
	summarizer
	in       keyed
	state    *statebackend.Backend
	groups   *paneGroups
	windower window.Windower[[]row.Value]
	// geometry is nil unless late rows may count, and reach is then [step.reach].
	geometry geometry
	reach    int64
	// slider is nil unless windows overlap.
	slider   *slider
	late     *stream.Output[operator.Keyed]
	rejecter *operator.Rejecter[row.Row]

	// ctx and err belong to the timer that is being handled.
	ctx *context
	err error
	// taken is a field because its address escapes.
	taken group
}

func newClosingWindows(s *step, setup *stream.Setup, in keyed) *closingWindows {
	state, l := jobgraph.TaskOf(setup).State, s.Stored.In(setup)
	w := &closingWindows{in: in, state: state, groups: newPaneGroups(state, paneState)}
	functions := s.functions(setup)
	functions.oneResult = true
	w.summarizer, w.windower = s.start(l, functions), window.New[[]row.Value](state, specOf(s.window), w)
	w.late, w.rejecter = stream.LateOutput[operator.Keyed](setup), operator.NewRejecter[row.Row](setup, s.Wiring, false)
	if s.window.TakesLate && s.window.Kind != plan.Session {
		w.geometry, w.reach = geometryOf(s.window), s.reach()
	}
	if s.window.Size != s.window.Every {
		functions.mode = removesPanes
		w.slider = newSlider(s, w, s.start(l, functions))
	} else if s.window.Kind != plan.Session {
		declareChangingStates(setup)
	}
	stream.OnTimer(setup, func(ctx *context, at time.Time) error {
		w.ctx = ctx
		w.windower.OnTimer(at.UnixNano())
		return w.err
	})
	return w
}

func (w *closingWindows) add(ctx *context, r operator.Keyed) error {
	at := operator.TimeOf(ctx)
	if !r.Late && at > w.state.Watermark() {
		w.windower.Add(r.Values, at)
		return nil
	}
	taken := w.geometry != nil && w.addLate(ctx, r, at)
	if !taken {
		w.late.Emit(r)
	}
	return nil
}

// Add implements [window.Panes], as the other exported methods do.
func (w *closingWindows) Add(pane int64, values []row.Value, at int64) (isNew bool) {
	w.groups.at(pane).Update(func(g *group, found bool) {
		isNew = !found
		w.open(g, pane)
		w.totals.add(g, values, at, 1)
	})
	return isNew
}

func (w *closingWindows) Has(pane int64) bool {
	_, found := w.groups.at(pane).Peek()
	return found
}

func (w *closingWindows) take(pane int64) (g *group, found bool) {
	w.taken, found = w.groups.at(pane).Take()
	w.open(&w.taken, pane)
	return &w.taken, found
}

func (w *closingWindows) Merge(into, from int64) {
	other, _ := w.take(from)
	w.groups.at(into).Update(func(g *group, _ bool) {
		w.open(g, into)
		w.absorb(g, other)
	})
}

func (w *closingWindows) Close(span timegrid.Span, pane int64) {
	if g, found := w.take(pane); found {
		w.emit(&w.summarizer, g, span)
		w.freeGroup(g)
	}
}

func (w *closingWindows) Combine(closing *window.Closing) { w.slider.combine(closing) }

func (w *closingWindows) Drop(pane int64) {
	g, _ := w.groups.at(pane).Take()
	w.freeGroup(&g)
}

func (w *closingWindows) emit(from *summarizer, g *group, span timegrid.Span) {
	at := spot{key: w.in.Key(w.ctx), window: span, time: span.End - 1}
	failed := from.results(g, at, func(values []row.Value) { w.ctx.Emit(row.Row{Values: values}) })
	if failed != nil {
		w.err = failed.reject(w.ctx, w.rejecter)
	}
}
