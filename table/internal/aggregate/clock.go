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

// clockWindows goes by the task's own clock, so no row can come after its window has closed.
// Each window is a pane of its own, which is named by its end or, for a session, by its start.
type clockWindows struct {
	*closingWindows
	// slide is nil for sessions.
	slide   geometry
	gap     time.Duration
	session *stream.ValueState[clockSession]
}

// clockSession is a key's open session. Its fields are part of the stored format.
type clockSession struct {
	Start int64 `cbor:"start"`
	End   int64 `cbor:"end"`
}

func newClockWindows(s *step, setup *stream.Setup, in keyed) stream.Func[operator.Keyed, row.Row] {
	w := &clockWindows{gap: s.window.Size.Time, closingWindows: &closingWindows{
		summarizer: s.start(s.Stored.In(setup), s.functions(setup)), in: in,
		groups:   newPaneGroups(jobgraph.TaskOf(setup).State, paneState),
		rejecter: operator.NewRejecter[row.Row](setup, s.Wiring, false),
	}}
	if s.window.Kind == plan.Session {
		w.session = stream.Value[clockSession](setup, "session")
		stream.OnProcessingTimer(setup, w.checkSession)
		return w.addToSession
	}
	w.slide = geometryOf(s.window)
	stream.OnProcessingTimer(setup, w.closeWindow)
	return w.addToWindows
}

func (w *clockWindows) addToWindows(ctx *context, r operator.Keyed) error {
	now := ctx.Now().UnixNano()
	for span := w.slide.EndingAt(w.slide.EndsAround(now).End); span.Start <= now; span = w.slide.Next(span) {
		if w.Add(span.End, r.Values, now) {
			ctx.SetProcessingTimer(eventtime.ToTime(span.End))
		}
	}
	return nil
}

func (w *clockWindows) closeWindow(ctx *context, end time.Time) error {
	w.ctx = ctx
	w.Close(w.slide.EndingAt(end.UnixNano()), end.UnixNano())
	return w.err
}

func (w *clockWindows) addToSession(ctx *context, r operator.Keyed) error {
	now := ctx.Now().UnixNano()
	session, open := w.session.Get()
	if open && session.End <= now {
		w.closeSession(ctx, session)
		open = false
	}
	session.End = max(session.End, eventtime.Add(now, w.gap))
	if !open {
		session.Start = now
		ctx.SetProcessingTimer(eventtime.ToTime(session.End))
	}
	w.session.Set(session)
	w.Add(session.Start, r.Values, now)
	return w.err
}

// checkSession sets the timer again for a session that has grown since it was set.
func (w *clockWindows) checkSession(ctx *context, at time.Time) error {
	switch session, open := w.session.Get(); {
	case !open:
	case session.End > at.UnixNano():
		ctx.SetProcessingTimer(eventtime.ToTime(session.End))
	default:
		w.closeSession(ctx, session)
	}
	return w.err
}

func (w *clockWindows) closeSession(ctx *context, session clockSession) {
	w.ctx = ctx
	w.session.Clear()
	w.Close(timegrid.Span{Start: session.Start, End: session.End}, session.Start)
}
