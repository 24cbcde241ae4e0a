// Package window decides which windows a record belongs to, and when they close. It is not part of the Go API.
//
// Records are kept in panes, which a window is made of. Which records end up in a window never depends on
// the order of their arrival, as long as each arrives before the watermark reaches its time. Every pane has a
// timer that leads to its removal, so state is freed even if its key never returns.
//
// Everything here belongs to one task's goroutine, and acts on the state of the current key.
package window

import (
	"encoding/binary"
	"time"

	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/timegrid"
	"github.com/weirstream/weir/statebackend"
)

// Panes stores records, or what they add up to, by pane.
type Panes[T any] interface {
	// Add puts a record in a pane. It returns false only if the pane existed before.
	Add(pane int64, v T, at int64) (maybeNew bool)
	Has(pane int64) bool
	// Merge moves the content of one pane into another. Both exist.
	Merge(into, from int64)
	// Close emits the window that one pane holds, and removes the pane.
	Close(window timegrid.Span, pane int64)
	// Combine emits the window that several panes make up, and keeps them.
	Combine(window *Closing)
	Drop(pane int64)
}

// Windower drives [Panes].
type Windower[T any] interface {
	// Add takes a record that is ahead of the watermark.
	Add(v T, at int64)
	// OnTimer must be called in order of time.
	OnTimer(at int64)
}

// Spec describes windows that have been validated.
type Spec struct {
	// Size and Every are equal for tumbling windows. For sessions, Size is the gap.
	Size, Every, Offset time.Duration
	// Months and EveryMonths, if set, take the place of Size and Every.
	Months, EveryMonths int
	Zone                *time.Location
	Session             bool
	// MaxDuration is zero for sessions that may last for ever.
	MaxDuration time.Duration
	// Separate gives each sliding window a pane of its own, so that [Panes.Combine] is never called.
	Separate bool
}

// Slide returns the geometry of tumbling or sliding windows.
func (s Spec) Slide() *timegrid.Slide {
	if s.Months > 0 {
		return timegrid.NewMonthSlide(s.Months, s.EveryMonths, s.Offset, s.Zone)
	}
	return timegrid.NewSlide(s.Size, s.Every, s.Offset, s.Zone)
}

// New declares the states in which it keeps track of the panes. All the step's event-time timers are its own.
func New[T any](state *statebackend.Backend, spec Spec, panes Panes[T]) Windower[T] {
	d := driver[T]{state: state, panes: panes}
	switch {
	case spec.MaxDuration > 0:
		current := NewValue[CappedSession](state, "session")
		return &capped[T]{driver: d, gap: int64(spec.Size), longest: int64(spec.MaxDuration), current: current}
	case spec.Session:
		open := newIndex(state, "sessions", func(s Session) int64 { return s.Pane })
		return &sessions[T]{driver: d, gap: int64(spec.Size), open: open}
	}
	slide := spec.Slide()
	if spec.Every == spec.Size && spec.EveryMonths == spec.Months {
		return &tumbling[T]{driver: d, grid: slide.Ends()}
	}
	if spec.Separate {
		return &separate[T]{driver: d, slide: slide}
	}
	return &shared[T]{driver: d, slide: slide, index: newIndex(state, "panes", func(pane int64) int64 { return pane })}
}

// driver is what all kinds of windows have.
type driver[T any] struct {
	state *statebackend.Backend
	panes Panes[T]
}

// setTimer sets a timer for the current key. Setting one twice is the same as once.
func (d *driver[T]) setTimer(at int64) { d.state.SetTimer(statebackend.EventTime, at, nil) }

// tumbling has one pane for each cell of a grid, named by its end.
type tumbling[T any] struct {
	driver[T]
	grid *timegrid.Grid
}

func (w *tumbling[T]) Add(v T, at int64) {
	end := w.grid.Cell(at).End
	opened := w.panes.Add(end, v, at)
	if opened {
		w.setTimer(end - 1)
	}
}

func (w *tumbling[T]) OnTimer(at int64) { w.panes.Close(w.grid.Cell(at), at+1) }

// NewValue declares state that user code never sees.
func NewValue[T any](state *statebackend.Backend, name string) *statebackend.Value[T] {
	return statebackend.NewValue(state, statebackend.Spec{Name: name}, must(codec.For[T]()))
}

// NewAccumulators is [NewValue] for what the records of a pane add up to.
func NewAccumulators[T any](state *statebackend.Backend, name string) *statebackend.Value[T] {
	return statebackend.NewValue(state, statebackend.Spec{Name: name, Kind: "Aggregating"}, must(codec.For[T]()))
}

// NewMap is [NewValue] for an ordered map.
func NewMap[K, T any](state *statebackend.Backend, name string) *statebackend.Map[K, T] {
	return statebackend.NewMap(state, statebackend.Spec{Name: name}, must(codec.KeyFor[K]()), must(codec.For[T]()))
}

// PaneName is a pane as a namespace of state, in bytes that sort by time.
type PaneName [8]byte

// Of returns the name of a pane, which lasts until the next call.
func (n *PaneName) Of(pane int64) []byte {
	binary.BigEndian.PutUint64(n[:], uint64(pane)^1<<63)
	return n[:]
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
