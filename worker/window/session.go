package window

import (
	"github.com/weirstream/weir/internal/timegrid"
	"github.com/weirstream/weir/statebackend"
)

// Session is an open session. Its fields are part of the stored format.
type Session struct {
	Start, End int64
	// Pane is the time of one of its records. It stays as the session grows, and so is its place in the index.
	Pane int64
}

// sessions merges records that are less than gap apart, as they arrive.
//
// Only a key's earliest session needs a timer, and extending it leaves that alone. When a timer fires too early,
// it is set again for the session's end.
type sessions[T any] struct {
	driver[T]
	gap  int64
	open *index[Session]
}

func (w *sessions[T]) Add(v T, at int64) {
	session := Session{Start: at, End: at + w.gap, Pane: at}
	before, after, hasBefore, hasAfter := w.open.around(at)
	joinsBefore, joinsAfter := hasBefore && before.End > at, hasAfter && after.Start < session.End
	switch {
	case joinsBefore && joinsAfter:
		session = w.merge(before, after)
	case joinsBefore:
		session = w.extend(before, at)
	case joinsAfter:
		session = w.extend(after, at)
	default:
		w.open.add(session)
		if !hasBefore {
			w.setTimer(session.End - 1)
		}
	}
	w.panes.Add(session.Pane, v, at)
}

func (w *sessions[T]) extend(session Session, at int64) Session {
	extended := Session{Start: min(session.Start, at), End: max(session.End, at+w.gap), Pane: session.Pane}
	if extended != session {
		w.open.replace(extended)
	}
	return extended
}

func (w *sessions[T]) merge(earlier, later Session) Session {
	into, from := earlier.Pane, later.Pane
	// A session that grows toward the past would otherwise be moved whole at every merge.
	if (later.End-later.Start)/8 > earlier.End-earlier.Start {
		into, from = from, into
	}
	merged := Session{Start: earlier.Start, End: later.End, Pane: into}
	w.open.remove(from)
	w.open.replace(merged)
	w.panes.Merge(into, from)
	return merged
}

func (w *sessions[T]) OnTimer(at int64) {
	open := w.open.earliest()
	if len(open) == 0 || open[0].Start > at {
		return
	}
	first := open[0]
	if first.End-1 > at {
		w.setTimer(first.End - 1)
		return
	}
	w.open.remove(first.Pane)
	w.panes.Close(timegrid.Span{Start: first.Start, End: first.End}, first.Pane)
	if open := w.open.earliest(); len(open) > 0 {
		w.setTimer(open[0].End - 1)
	}
}

// capped is sessions that last at most longest. An earlier record moves every later cut of its run, so
// records wait in a pane for their instant, and join a session in order of time as the watermark passes them.
type capped[T any] struct {
	driver[T]
	gap, longest int64
	current      *statebackend.Value[CappedSession]
}

// CappedSession is the session that the watermark is in. Its pane is Start. Its fields are part of the stored format.
type CappedSession struct {
	Start, End int64
	// Timer is when the session is next looked at, at its last instant or before.
	Timer int64
}

func (w *capped[T]) Add(v T, at int64) {
	opened := w.panes.Add(at, v, at)
	if opened {
		w.setTimer(at)
	}
}

func (w *capped[T]) OnTimer(at int64) {
	session, open := w.current.Peek()
	if w.panes.Has(at) {
		if !open {
			session, open = CappedSession{Start: at, End: at, Timer: at}, true
		} else if at != session.Start {
			w.panes.Merge(session.Start, at)
		}
		session.End = max(session.End, min(at+w.gap, session.Start+w.longest))
	}
	switch {
	case !open:
	case session.End-1 <= at:
		w.current.Clear()
		w.panes.Close(timegrid.Span{Start: session.Start, End: session.End}, session.Start)
	default:
		if session.Timer <= at {
			session.Timer = session.End - 1
			w.setTimer(session.Timer)
		}
		w.current.Set(session)
	}
}
