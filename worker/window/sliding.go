package window

import "github.com/weirstream/weir/internal/timegrid"

// separate keeps each sliding window in a pane of its own, named by its end, for panes that cannot be combined.
type separate[T any] struct {
	driver[T]
	slide *timegrid.Slide
}

func (w *separate[T]) Add(v T, at int64) {
	for window := w.slide.EndingAt(w.slide.EndsAround(at).End); window.Start <= at; window = w.slide.Next(window) {
		opened := w.panes.Add(window.End, v, at)
		if opened {
			w.setTimer(window.End - 1)
		}
	}
}

func (w *separate[T]) OnTimer(at int64) { w.panes.Close(w.slide.EndingAt(at+1), at+1) }

// Closing is a sliding window that has come to its end. A key's windows close in order.
type Closing struct {
	timegrid.Span
	// NewFrom is where the panes begin that no earlier window held, and KeptFrom those that the next one holds too.
	// The panes before KeptFrom are dropped once this window is out.
	NewFrom, KeptFrom int64
	index             *index[int64]
}

// Panes returns the key's panes from one time up to, but without, another. They last until the next call.
func (c *Closing) Panes(from, to int64) []int64 { return c.index.between(from, to) }

// shared puts each record in one pane, named by its start, which several sliding windows share.
type shared[T any] struct {
	driver[T]
	slide *timegrid.Slide
	// index lists the key's panes, so that a window need not probe for empty ones.
	index *index[int64]
	// closing is a field because its address escapes.
	closing Closing
}

func (w *shared[T]) Add(v T, at int64) {
	pane := w.slide.Pane(at)
	opened := w.panes.Add(pane, v, at)
	isNew := opened && w.index.add(pane)
	if isNew {
		w.setTimer(w.slide.EndsAround(at).End - 1)
	}
}

// OnTimer closes a window. A pane sets the timer of its first window, and each window that of the next.
func (w *shared[T]) OnTimer(at int64) {
	window := w.slide.EndingAt(at + 1)
	next := w.slide.Next(window)
	w.closing = Closing{Span: window, NewFrom: w.slide.EndsAround(at).Start, KeptFrom: next.Start, index: w.index}
	w.panes.Combine(&w.closing)
	for open := w.index.earliest(); len(open) > 0 && open[0] < window.End; open = w.index.earliest() {
		if open[0] >= next.Start {
			w.setTimer(next.End - 1)
			return
		}
		w.panes.Drop(open[0])
		w.index.remove(open[0])
	}
}
