package plan

import (
	"errors"
	"fmt"
	"time"

	"github.com/weirstream/weir/table/types"
)

// WindowKind says how windows follow each other.
type WindowKind string

// The kinds of window.
const (
	Tumbling WindowKind = "tumbling"
	Sliding  WindowKind = "sliding"
	Session  WindowKind = "session"
	// Cumulating windows start every Size, and one of them ends at each multiple of Every within that.
	Cumulating WindowKind = "cumulating"
)

// The names of the columns that a window adds.
const (
	WindowStart = "window_start"
	WindowEnd   = "window_end"
	WindowFinal = "window_final"
)

// Length is a fixed time, or else a number of calendar months.
type Length struct {
	Time   time.Duration
	Months int
}

// AtMost returns a time that the length never exceeds, leaving changes of the clocks aside.
func (l Length) AtMost() time.Duration { return l.Time + time.Duration(l.Months)*31*24*time.Hour }

func (l Length) String() string {
	if l.Months > 0 {
		return fmt.Sprint(l.Months, "mo")
	}
	return l.Time.String()
}

// Window groups rows by time.
type Window struct {
	Kind WindowKind
	// Size is a session's gap. Every equals it except in sliding and cumulating windows.
	// Both are in months, or neither.
	Size, Every Length
	// Offset shifts the windows from the Unix epoch, or from the first of the month.
	Offset time.Duration
	// Zone is nil for UTC.
	Zone *time.Location
	// MaxDuration is zero for sessions that may last for ever.
	MaxDuration time.Duration
	// EmitEvery shows results early, by the clock. Lateness lets late rows update them for that much event time.
	EmitEvery, Lateness time.Duration
	// ByClock goes by processing time. It is for rows that are only added, without MaxDuration, EmitEvery or Lateness.
	ByClock bool
	// TakesLate has a late row count in those of its windows that are still open. Sessions never take one.
	TakesLate bool
	// Bounds is the type of the start and the end: String, Timestamp or Instant.
	Bounds types.Type
}

// Updates reports whether a window's result may be replaced once it is out.
func (w *Window) Updates() bool { return w.EmitEvery > 0 || w.Lateness > 0 }

// Schema returns the columns that the window adds. A nil Window adds none.
func (w *Window) Schema() types.Schema {
	if w == nil {
		return nil
	}
	schema := types.Schema{{Name: WindowStart, Type: w.Bounds}, {Name: WindowEnd, Type: w.Bounds}}
	if w.Updates() {
		schema = append(schema, types.Field{Name: WindowFinal, Type: types.Of(types.Boolean)})
	}
	return schema
}

// Check returns why such windows cannot be made of that input, if they cannot.
func (w *Window) Check(in Properties) error {
	switch {
	case w.Kind != Session:
		return nil
	case in.Changes:
		return errors.New("its input is a table whose rows can change, and removing a row could split a session; " +
			"use tumbling or sliding windows")
	case w.Updates():
		return errors.New("a session has one result, at its end, so it takes neither emitEvery nor allowedLateness")
	}
	return nil
}

// String spells which rows share a window. Stored layouts and fingerprints hold it, so it never changes.
func (w *Window) String() string {
	text := fmt.Sprintf("%s %v", w.Kind, w.Size)
	if w.Kind == Sliding || w.Kind == Cumulating {
		text += fmt.Sprintf(" every %v", w.Every)
	}
	if w.Offset != 0 {
		text += fmt.Sprintf(" offset %v", w.Offset)
	}
	if w.Zone != nil {
		text += fmt.Sprintf(" in %v", w.Zone)
	}
	if w.MaxDuration != 0 {
		text += fmt.Sprintf(" at most %v", w.MaxDuration)
	}
	if w.ByClock {
		text += " in processing time"
	}
	return text
}

// describe adds the window to the description of an operator that keeps something for each.
func (w *Window) describe(d *Description, kept string) {
	d.Details = append(d.Details, w.String())
	if w.EmitEvery > 0 {
		d.Details = append(d.Details, fmt.Sprint("early results every ", w.EmitEvery))
	}
	d.State = kept + " for each key and window, until the watermark passes its end"
	if w.ByClock {
		d.State = kept + " for each key and window, until its end"
	}
	if w.Lateness > 0 {
		d.State += fmt.Sprint(" by ", w.Lateness)
	}
}
