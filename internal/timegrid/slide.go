package timegrid

import "time"

// Slide is the geometry of sliding windows. It cuts time into panes wherever a window starts or ends.
type Slide struct {
	starts, ends *Grid
	size         int64
	// cells is how many cells of a zone's or the calendar's grid make a window, and otherwise 0.
	cells int
	// last is the window of a zone that was asked for last. Windows close in order, so it spares counting the cells.
	last Span
}

// NewSlide returns windows of a size that start on a grid of every. With a zone, size must be a multiple of every.
func NewSlide(size, every, offset time.Duration, zone *time.Location) *Slide {
	s := &Slide{
		starts: NewGrid(every, offset, zone), ends: NewGrid(every, offset%every+size%every, zone), size: int64(size),
	}
	if zone != nil {
		s.cells = int(size / every)
	}
	return s
}

// Pane returns the start of the pane that holds t.
func (s *Slide) Pane(t int64) int64 { return max(s.starts.Cell(t).Start, s.ends.Cell(t).Start) }

// EndsAround returns the end of the last window before t, and that of the first window that holds t.
func (s *Slide) EndsAround(t int64) Span { return s.ends.Cell(t) }

// Ends returns the grid on which windows end.
func (s *Slide) Ends() *Grid { return s.ends }

// EndingAt returns the window with that end.
func (s *Slide) EndingAt(end int64) Span {
	switch known := s.last != (Span{}); {
	case s.cells == 0:
		return Span{end - s.size, end}
	case known && s.last.End == end:
	case known && s.last.End == s.ends.Cell(end-1).Start:
		s.last = s.Next(s.last)
	default:
		s.last = Span{end, end}
		for range s.cells {
			s.last.Start = s.starts.Cell(s.last.Start - 1).Start
		}
	}
	return s.last
}

// Next returns the window after one.
func (s *Slide) Next(window Span) Span {
	return Span{s.starts.Cell(window.Start).End, s.ends.Cell(window.End).End}
}
