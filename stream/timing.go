package stream

import (
	"cmp"
	"fmt"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/worker/graph"
)

// clockSkew is how far the clocks of a record's maker and of this worker may differ without a warning.
const clockSkew = time.Minute

// timing is how a source tells the time of its records.
type timing[T any] struct {
	readhook.Hooks[T]
	eventTime func(T) time.Time
	maxAhead  *time.Duration
}

// horizon returns the latest event time that a good record may have.
func (t *timing[T]) horizon(now int64) int64 {
	if t.maxAhead == nil {
		return eventtime.End
	}
	return eventtime.Add(now, *t.maxAhead)
}

// first returns the time of the first good record, or [eventtime.None].
func (t *timing[T]) first(records []T, now int64) int64 {
	for _, v := range records {
		if when := t.eventTime(v); eventtime.InRange(when) && when.UnixNano() <= t.horizon(now) {
			return when.UnixNano()
		}
	}
	return eventtime.None
}

// describe returns a record of that split as a bad record, without a cause.
func (t *timing[T]) describe(v T, split string) BadRecord {
	origin := "a record of " + split
	if t.Describe == nil {
		return badRecord(v, origin, "")
	}
	own, data := t.Describe(v)
	return BadRecord{Origin: cmp.Or(own, origin), Data: data}
}

// name returns enough of a record for a person to find it.
func (t *timing[T]) name(v T, split string) string {
	record := t.describe(v, split)
	if len(record.Data) == 0 {
		return record.Origin
	}
	return fmt.Sprintf("%s (%.120s)", record.Origin, record.Data)
}

// emitTimed passes on the records of a split, and moves its clock.
func (s *sourceTask[T]) emitTimed(records []T, split string, clock *graph.SplitClock) {
	now := s.env.Now()
	horizon := s.horizon(now)
	for i := range records {
		v := &records[i]
		when := s.eventTime(*v)
		at := when.UnixNano()
		if !eventtime.InRange(when) || at > horizon {
			s.rejectTime(*v, split, when)
			continue
		}
		if at > now && at-int64(clockSkew) > clock.Latest {
			s.warnIfOutlier(*v, split, at, now, clock)
		}
		if s.Stamp != nil {
			s.Stamp(v, clock.Watermark)
		}
		isTimely := clock.Admit(at)
		if isTimely || s.keepsLate {
			s.emit(*v, at)
		} else {
			s.setAside(*v, split, at, clock)
		}
	}
}

func (s *sourceTask[T]) rejectTime(v T, split string, when time.Time) {
	fault := "is outside the years 1678 to 2261"
	if eventtime.InRange(when) {
		fault = fmt.Sprintf("is further ahead of the clock than maxAhead, which is %v", *s.maxAhead)
	}
	bad := s.describe(v, split)
	bad.Error = fmt.Sprintf("its event time %s %s", when.Format(time.RFC3339), fault)
	s.reject(bad)
}

// warnIfOutlier names a record that, in one leap, takes the watermark past the clock.
// Records that walk into the future step by step, as made-up ones do, harm nothing.
func (s *sourceTask[T]) warnIfOutlier(v T, split string, at, now int64, clock *graph.SplitClock) {
	if s.warnedOfOutlier || clock.MaxDelay == nil || s.maxAhead != nil {
		return
	}
	source := s.step.node.Source
	harmless := source.KeepsLate && !source.Awaited
	watermark := eventtime.Add(at, -*clock.MaxDelay)
	if harmless || watermark <= eventtime.Add(max(now, clock.Latest), clockSkew) {
		return
	}
	s.warnedOfOutlier = true
	warning.Once("FutureEventTime", s.step.node.Name,
		"Source %q read %s, whose event time %s lies in the future, so the records after it will be late. "+
			"Set eventTime.maxAhead (stream.MaxAhead) to make such a record a bad one, "+
			"and repair the job with restore.resetWatermarks (--reset-watermarks).",
		s.step.node.Name, s.name(v, split), showTime(at))
}

func (s *sourceTask[T]) setAside(v T, split string, at int64, clock *graph.SplitClock) {
	warns := s.countLate()
	if warns {
		warning.Recurring("LateRecords", s.step.node.Name,
			"Source %q drops late records, such as %s: its event time is %s, and the watermark had reached %s. "+
				"Raise maxDelay, or keep them by reading %[1]s.late (stream.Late). If a wrong time moved the watermark, "+
				"use restore.resetWatermarks (--reset-watermarks).",
			s.step.node.Name, s.name(v, split), showTime(at), showTime(clock.Watermark+1))
	}
	s.late(v, at)
}

func showTime(at int64) string { return eventtime.ToTime(at).Format(time.RFC3339Nano) }
