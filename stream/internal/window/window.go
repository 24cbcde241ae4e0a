// Package window decides which windows a record belongs to, and when they close.
//
// Records are kept in panes, which a window is made of. Which records end up in a window never depends on
// the order of their arrival, as long as each arrives before the watermark reaches its time. Every pane has a
// timer that leads to its removal, so state is freed even if its key never returns.
//
// Everything here belongs to one task's goroutine, and acts on the state of the current key.
package window

// Panes stores records, or what they add up to, by pane.
type Panes[T any] interface {
	// Add puts a record in a pane. It returns false only if the pane existed before.
	Add(pane int64, v T, at int64) (maybeNew bool)
	Has(pane int64) bool
	// Merge moves the content of one pane into another. Both exist.
	Merge(into, from int64)
	// Close emits the window that one pane holds, and removes the pane.
	Close(window Span, pane int64)
	// Combine emits the window that the panes make up, and keeps them.
	Combine(window Span, panes []int64)
	Drop(pane int64)
}

// Windower drives [Panes].
type Windower[T any] interface {
	// Add takes a record that is ahead of the watermark.
	Add(v T, at int64)
	// OnTimer must be called in order of time.
	OnTimer(at int64)
}

// SetTimer sets an event-time timer for the current key. Setting one twice is the same as once.
type SetTimer func(at int64)

// Tumbling has one pane for each cell of a grid, named by its end.
type Tumbling[T any] struct {
	Grid     *Grid
	Panes    Panes[T]
	SetTimer SetTimer
}

// Add implements [Windower].
func (w *Tumbling[T]) Add(v T, at int64) {
	if end := w.Grid.Cell(at).End; w.Panes.Add(end, v, at) {
		w.SetTimer(end - 1)
	}
}

// OnTimer implements [Windower].
func (w *Tumbling[T]) OnTimer(at int64) { w.Panes.Close(w.Grid.Cell(at), at+1) }
