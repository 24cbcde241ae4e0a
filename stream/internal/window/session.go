package window

import (
	"slices"
	"sort"

	"github.com/weirstream/weir/statebackend"
)

// Session is an open session. Its fields are part of the stored format.
type Session struct {
	Start, End int64
	// Pane is the time of the record that opened it, which no other open session holds.
	Pane int64
}

// Sessions merges records that are less than Gap apart, as they arrive.
//
// Extending a session leaves its timer alone. When that fires too early, it is set again for the session's end.
type Sessions[T any] struct {
	Gap      int64
	Panes    Panes[T]
	SetTimer SetTimer
	// Open lists the key's sessions in order.
	Open *statebackend.Value[[]Session]
}

// Add implements [Windower].
func (w *Sessions[T]) Add(v T, at int64) {
	merged := Session{Start: at, End: at + w.Gap, Pane: at}
	var opened bool
	var absorbed []Session
	w.Open.Update(func(list *[]Session, _ bool) {
		open := *list
		first := sort.Search(len(open), func(i int) bool { return open[i].End > at })
		last := first
		for last < len(open) && open[last].Start < merged.End {
			last++
		}
		if opened = first == last; !opened {
			merged = Session{Start: min(at, open[first].Start), End: max(merged.End, open[last-1].End), Pane: open[first].Pane}
			absorbed = append(absorbed, open[first+1:last]...)
		}
		if last-first == 1 {
			open[first] = merged
		} else {
			*list = slices.Replace(open, first, last, merged)
		}
	})
	if opened {
		w.SetTimer(merged.End - 1)
	}
	for _, other := range absorbed {
		w.Panes.Merge(merged.Pane, other.Pane)
	}
	w.Panes.Add(merged.Pane, v, at)
}

// OnTimer implements [Windower].
func (w *Sessions[T]) OnTimer(at int64) {
	open, _ := w.Open.Peek()
	if len(open) == 0 || open[0].Start > at {
		return
	}
	first := open[0]
	switch {
	case first.End-1 > at:
		w.SetTimer(first.End - 1)
		return
	case len(open) == 1:
		w.Open.Clear()
	default:
		w.Open.Update(func(list *[]Session, _ bool) { *list = (*list)[1:] })
	}
	w.Panes.Close(Span{first.Start, first.End}, first.Pane)
}

// Capped is sessions that last at most Max. An earlier record moves every later cut of its run, so
// records wait in a pane for their instant, and join a session in order of time as the watermark passes them.
type Capped[T any] struct {
	Gap, Max int64
	Panes    Panes[T]
	SetTimer SetTimer
	Current  *statebackend.Value[CappedSession]
}

// CappedSession is the session that the watermark is in. Its pane is Start. Its fields are part of the stored format.
type CappedSession struct {
	Start, End int64
	// Timer is when the session is next looked at, at its last instant or before.
	Timer int64
}

// Add implements [Windower].
func (w *Capped[T]) Add(v T, at int64) {
	if w.Panes.Add(at, v, at) {
		w.SetTimer(at)
	}
}

// OnTimer implements [Windower].
func (w *Capped[T]) OnTimer(at int64) {
	session, open := w.Current.Peek()
	if w.Panes.Has(at) {
		if !open {
			session, open = CappedSession{Start: at, End: at, Timer: at}, true
		} else if at != session.Start {
			w.Panes.Merge(session.Start, at)
		}
		session.End = max(session.End, min(at+w.Gap, session.Start+w.Max))
	}
	switch {
	case !open:
	case session.End-1 <= at:
		w.Current.Clear()
		w.Panes.Close(Span{session.Start, session.End}, session.Start)
	default:
		if session.Timer <= at {
			session.Timer = session.End - 1
			w.SetTimer(session.Timer)
		}
		w.Current.Set(session)
	}
}
