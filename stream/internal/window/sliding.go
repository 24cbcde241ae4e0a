package window

import (
	"slices"
	"time"

	"github.com/weirstream/weir/statebackend"
)

// Slide is the geometry of sliding windows.
type Slide struct {
	starts, ends *Grid
	size         int64
	// cells is how many cells of a zone's grid make a window, or 0 without a zone.
	cells int
}

// NewSlide returns windows of a size that start on a grid of every. With a zone, size must be a multiple of every.
func NewSlide(size, every, offset time.Duration, zone *time.Location) *Slide {
	s := &Slide{starts: NewGrid(every, offset, zone), ends: NewGrid(every, offset%every+size%every, zone), size: int64(size)}
	if zone != nil {
		s.cells = int(size / every)
	}
	return s
}

// endingAt returns the window with that end.
func (s *Slide) endingAt(end int64) Span {
	if s.cells == 0 {
		return Span{end - s.size, end}
	}
	start := end
	for range s.cells {
		start = s.starts.Cell(start - 1).Start
	}
	return Span{start, end}
}

func (s *Slide) next(window Span) Span {
	return Span{s.starts.Cell(window.Start).End, s.ends.Cell(window.End).End}
}

// Separate keeps each sliding window in a pane of its own, named by its end, for panes that cannot be combined.
type Separate[T any] struct {
	Slide    *Slide
	Panes    Panes[T]
	SetTimer SetTimer
}

// Add implements [Windower].
func (w *Separate[T]) Add(v T, at int64) {
	for window := w.Slide.endingAt(w.Slide.ends.Cell(at).End); window.Start <= at; window = w.Slide.next(window) {
		if w.Panes.Add(window.End, v, at) {
			w.SetTimer(window.End - 1)
		}
	}
}

// OnTimer implements [Windower].
func (w *Separate[T]) OnTimer(at int64) { w.Panes.Close(w.Slide.endingAt(at+1), at+1) }

// Shared cuts time wherever a sliding window starts or ends, so that each record lies
// in one pane, named by its start, which several windows share.
type Shared[T any] struct {
	Slide    *Slide
	Panes    Panes[T]
	SetTimer SetTimer
	// Index lists the key's panes in order, so that a window need not probe for empty ones.
	Index *statebackend.Value[[]int64]
}

// Add implements [Windower].
func (w *Shared[T]) Add(v T, at int64) {
	ends := w.Slide.ends.Cell(at)
	pane := max(w.Slide.starts.Cell(at).Start, ends.Start)
	if !w.Panes.Add(pane, v, at) {
		return
	}
	index, _ := w.Index.Peek()
	if i, known := slices.BinarySearch(index, pane); !known {
		w.Index.Update(func(index *[]int64, _ bool) { *index = slices.Insert(*index, i, pane) })
		w.SetTimer(ends.End - 1)
	}
}

// OnTimer implements [Windower]. A pane sets the timer of its first window, and each window that of the next.
func (w *Shared[T]) OnTimer(at int64) {
	window := w.Slide.endingAt(at + 1)
	next := w.Slide.next(window)
	index, _ := w.Index.Peek()
	inside, _ := slices.BinarySearch(index, window.End)
	spent, _ := slices.BinarySearch(index, next.Start)
	w.Panes.Combine(window, index[:inside])
	for _, pane := range index[:spent] {
		w.Panes.Drop(pane)
	}
	if spent < inside {
		w.SetTimer(next.End - 1)
	}
	switch {
	case spent == len(index):
		w.Index.Clear()
	case spent > 0:
		w.Index.Update(func(index *[]int64, _ bool) { *index = (*index)[spent:] })
	}
}
