package stream

import (
	"errors"
	"fmt"
	"time"

	"github.com/weirstream/weir/worker/window"
)

// Windows says how a key's records are grouped by event time. Make one with [Tumbling], [Sliding] or [Session].
// No duration may exceed 100 years.
type Windows struct {
	kind        windowKind
	size, every time.Duration
	offset      time.Duration
	zone        *time.Location
	maxDuration time.Duration
	// misuse is the first method call that made no sense.
	misuse error
}

type windowKind string

const (
	tumbling windowKind = "tumbling"
	sliding  windowKind = "sliding"
	session  windowKind = "session"

	maxWindow  = 36500 * 24 * time.Hour
	maxOverlap = 100_000
)

// Tumbling returns windows of one size that follow each other, aligned to the Unix epoch.
func Tumbling(size time.Duration) Windows { return Windows{kind: tumbling, size: size, every: size} }

// Sliding returns windows of one size, of which one starts at every multiple of every since
// the Unix epoch. A record may lie in up to 100,000 of them.
func Sliding(size, every time.Duration) Windows {
	return Windows{kind: sliding, size: size, every: every}
}

// Session returns windows that each hold a run of records less than gap apart. One starts
// with its first record and ends gap after its last, so a record exactly gap later starts the next.
func Session(gap time.Duration) Windows { return Windows{kind: session, size: gap, every: gap} }

// Offset shifts tumbling or sliding windows: days that start at six, or weeks that start
// on a Monday, four days after the epoch's Thursday.
func (w Windows) Offset(d time.Duration) Windows {
	w.offset = d
	return w.unless(w.kind == session, "sessions start with their first record, so they take no Offset")
}

// In aligns tumbling or sliding windows to a zone's clock, so that a day runs from
// midnight to midnight and has 23 or 25 hours when the clocks change.
func (w Windows) In(zone *time.Location) Windows {
	w.zone = zone
	return w.unless(w.kind == session, "sessions start with their first record, so they take no time zone").
		unless(zone == nil, "the time zone is nil").
		unless(zone == time.Local, "the local time zone may differ between workers; name one with time.LoadLocation")
}

// MaxDuration ends a session at the latest d after its first record. The first record from then on starts the next.
// It costs state and a timer for each instant with a record, until the watermark passes it.
func (w Windows) MaxDuration(d time.Duration) Windows {
	w.maxDuration = d
	return w.unless(w.kind != session, "only sessions take a MaxDuration").
		unless(d <= 0 || d > maxWindow, "MaxDuration must be positive and at most 100 years")
}

func (w Windows) unless(wrong bool, mistake string) Windows {
	if wrong && w.misuse == nil {
		w.misuse = errors.New(mistake)
	}
	return w
}

// String describes the windows. It is part of their step's fingerprint, so it never changes.
func (w Windows) String() string {
	text := fmt.Sprintf("%s %v", w.kind, w.size)
	if w.kind == sliding {
		text += fmt.Sprintf(" every %v", w.every)
	}
	if w.offset != 0 {
		text += fmt.Sprintf(" offset %v", w.offset)
	}
	if w.zone != nil {
		text += fmt.Sprintf(" in %v", w.zone)
	}
	if w.maxDuration != 0 {
		text += fmt.Sprintf(" at most %v", w.maxDuration)
	}
	return text
}

func (w Windows) validate() error {
	if w.kind == "" {
		return errors.New("its windows are not set; use stream.Tumbling, stream.Sliding or stream.Session")
	}
	w = w.unless(w.size <= 0 || w.every <= 0 || w.size > maxWindow, "durations must be positive and at most 100 years")
	if w.misuse == nil {
		w = w.unless(w.every > w.size, "windows that start further apart than their size would skip records").
			unless(w.size/w.every > maxOverlap, "a record would lie in more than 100,000 windows; start them less often").
			unless(w.zone != nil && w.size%w.every != 0, "with a time zone, the size must be a multiple of the time between starts")
	}
	if w.misuse != nil {
		return fmt.Errorf("%v: %w", w, w.misuse)
	}
	return nil
}

// reach is how far from a record's time the arithmetic on its windows may go.
func (w Windows) reach() int64 { return int64(w.size + max(w.size, w.maxDuration) + 72*time.Hour) }

// sharesPanes reports whether the windows overlap, and are put together from panes when they close.
func (w Windows) sharesPanes(canMerge bool) bool { return w.every != w.size && canMerge }

func (w Windows) spec(canMerge bool) window.Spec {
	return window.Spec{
		Size: w.size, Every: w.every, Offset: w.offset, Zone: w.zone,
		Session: w.kind == session, MaxDuration: w.maxDuration, Separate: !canMerge,
	}
}
