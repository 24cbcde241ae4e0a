// Package ttl holds the rules of a state's time to live: how values are stamped, and when a cleanup is due.
//
// In event time a stamp never goes back, so a record that is out of order shortens no life.
//
// A [Lifetime] belongs to one goroutine.
package ttl

import (
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

// BeforeAnyWatermark is the event time of a processing-time timer while there is no watermark.
const BeforeAnyWatermark = eventtime.None + 1

// Policy says when values expire. The zero value means never.
type Policy struct {
	Duration time.Duration
	// EventTime measures age by the time of the current record or timer, and not by the clock.
	EventTime     bool
	RefreshOnRead bool
	// ReturnExpired shows expired values until they are cleaned up.
	ReturnExpired bool
}

// Lifetime is a state's time to live, and how far its cleanup has come.
type Lifetime struct {
	Policy
	// Expiry is what a checkpoint keeps of it.
	Expiry coldrow.Expiry
	// HotPass and ColdPass are the last passes over each tier to have started.
	HotPass, ColdPass Pass
}

// Pass is one cleanup of a tier, which removes what had expired at Horizon.
type Pass struct {
	Horizon int64
	Started time.Time
}

// New returns the lifetime of a state that was never cleaned up.
func New(policy Policy) Lifetime {
	if policy.Duration == 0 {
		return Lifetime{}
	}
	expiry := coldrow.Expiry{TTL: policy.Duration, Clock: coldrow.ProcessingClock}
	if policy.EventTime {
		expiry.Clock = coldrow.EventClock
	}
	never := Pass{Horizon: eventtime.None}
	return Lifetime{Policy: policy, Expiry: expiry, HotPass: never, ColdPass: never}
}

// Expires reports whether values have a time to live at all.
func (l *Lifetime) Expires() bool { return l.Expiry.Clock != coldrow.NoClock }

// Resume sets the time from which restored values without a stamp age. before is what the checkpoint kept.
func (l *Lifetime) Resume(before coldrow.Expiry, watermark int64, now func() int64) {
	switch {
	case !l.Expires():
	case before.Clock == l.Expiry.Clock:
		l.Expiry.Since = before.Since
	case l.EventTime:
		l.Expiry.Since = watermark
	default:
		l.Expiry.Since = now()
	}
}

// Observe starts that age at the first event time, where the checkpoint had no watermark.
func (l *Lifetime) Observe(eventTime int64) {
	if l.Expiry.Since == eventtime.None && eventTime != BeforeAnyWatermark {
		l.Expiry.Since = eventTime
	}
}

// Restamp returns the stamp of a value that is written now.
func (l *Lifetime) Restamp(old, now int64) int64 {
	switch {
	case !l.EventTime:
		return now
	case now == BeforeAnyWatermark:
		return old
	}
	return max(old, now)
}

// HotPassDue reports whether the hot tier should be cleaned up to a horizon.
func (l *Lifetime) HotPassDue(horizon int64) bool { return l.due(l.HotPass, horizon, time.Minute) }

// ColdPassDue reports whether the cold tier should be cleaned up to a horizon.
func (l *Lifetime) ColdPassDue(horizon int64) bool { return l.due(l.ColdPass, horizon, time.Hour) }

// due spaces passes so that each value is looked at a few times in its life.
func (l *Lifetime) due(last Pass, horizon int64, atLatest time.Duration) bool {
	if horizon <= last.Horizon {
		return false
	}
	return horizon >= eventtime.Add(last.Horizon, l.Duration/4) || time.Since(last.Started) > atLatest
}
