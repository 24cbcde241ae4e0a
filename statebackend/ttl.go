package statebackend

import (
	"fmt"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/filter"
	"github.com/weirstream/weir/statebackend/internal/row"
	"github.com/weirstream/weir/statebackend/internal/table"
)

// TTL says when values expire. The zero value means never.
type TTL struct {
	Duration time.Duration
	// EventTime measures age by the time of the current record or timer, and not by the clock.
	EventTime     bool
	RefreshOnRead bool
	// ReturnExpired shows expired values until they are cleaned up.
	ReturnExpired bool
}

// lifetime is a state's time to live, and how far its cleanup has come.
type lifetime struct {
	ttl    TTL
	expiry row.Expiry
	// hotPass and coldPass are the last passes to have started. expireAt is the slot that the hot one has reached.
	hotPass, coldPass pass
	expiring          bool
	expireAt          uint32
}

type pass struct {
	horizon int64
	started time.Time
}

// due spaces passes so that each value is looked at a few times in its life.
func (p pass) due(horizon int64, ttl, atLatest time.Duration) bool {
	return horizon > p.horizon && (horizon >= eventtime.Add(p.horizon, ttl/4) || time.Since(p.started) > atLatest)
}

func newLifetime(ttl TTL) lifetime {
	if ttl.Duration == 0 {
		return lifetime{}
	}
	never := pass{horizon: eventtime.None}
	l := lifetime{ttl: ttl, expiry: row.Expiry{TTL: ttl.Duration, Clock: row.ProcessingClock}, hotPass: never, coldPass: never}
	if ttl.EventTime {
		l.expiry.Clock = row.EventClock
	}
	return l
}

func (l *lifetime) expires() bool { return l.expiry.Clock != row.NoClock }

// restore prepares a shelf, of whose state the cold tier has rows or not.
func (s *shelfBase) restore(notes cold.Notes, watermark int64, hasRows bool) {
	if !hasRows && !s.b.engine.switches.noHotTier {
		s.cold = &filter.Filter{}
	}
	switch before := notes.Expiry[s.info.ID]; {
	case !s.expires():
	case before.Clock == s.expiry.Clock:
		s.expiry.Since = before.Since
	case s.ttl.EventTime:
		s.expiry.Since = watermark
	default:
		s.expiry.Since = s.b.task.Now()
	}
}

// now returns the time by which the current call judges and stamps values.
func (s *shelfBase) now() int64 {
	b := s.b
	if !s.ttl.EventTime {
		if b.clockCall != b.call {
			b.clock, b.clockCall = b.task.Now(), b.call
		}
		return b.clock
	}
	if b.eventTime == eventtime.None {
		panic(fmt.Errorf("state %q expires by event time, but a record has none; give its source an event time, or let the state expire by processing time", s.info.Name))
	}
	if s.expiry.Since == eventtime.None && b.eventTime != beforeAnyWatermark {
		s.expiry.Since = b.eventTime
	}
	return b.eventTime
}

// beforeAnyWatermark is the event time of a processing-time timer while there is no watermark.
const beforeAnyWatermark = eventtime.None + 1

// restamp returns the stamp of a value that is written now. A record that is out of order does not shorten a life.
func (s *shelfBase) restamp(old int64) int64 {
	if !s.expires() {
		return eventtime.None
	}
	now := s.now()
	switch {
	case !s.ttl.EventTime:
		return now
	case now == beforeAnyWatermark:
		return old
	}
	return max(old, now)
}

// hidden reports whether reads must not see a value with this stamp.
func (s *shelfBase) hidden(stamp int64) bool {
	return s.expires() && !s.ttl.ReturnExpired && s.expiry.Expired(stamp, s.now())
}

// refreshes reports whether reading a value with this stamp extends its life.
func (s *shelfBase) refreshes(stamp int64) bool {
	return s.ttl.RefreshOnRead && !s.expiry.Expired(stamp, s.now()) && s.restamp(stamp) != stamp
}

// horizon returns a time that no later call judges by. Timers that are yet to fire hold it back.
func (s *shelfBase) horizon() int64 {
	if s.ttl.EventTime {
		return min(s.b.watermark, s.b.NextTimer(EventTime))
	}
	return s.b.task.Now()
}

// expire takes a pass over the hot tier one slice further.
func (s *shelf[P]) expire() (more bool) {
	if !s.expires() {
		return false
	}
	if !s.expiring {
		horizon := s.horizon()
		if s.table.Len() == 0 || !s.hotPass.due(horizon, s.ttl.Duration, time.Minute) {
			return false
		}
		s.hotPass, s.expiring, s.expireAt = pass{horizon, time.Now()}, true, 0
	}
	end := uint32(s.table.Chunks() * table.ChunkLen)
	for effort := int64(0); s.expireAt < end; s.expireAt++ {
		if effort++; effort > 4096 {
			return true
		}
		if e := s.table.At(s.expireAt); e != nil && e.Flags&present != 0 {
			if effort += e.Size >> 8; !s.state.expireIn(e, s.hotPass.horizon) {
				return true
			}
		}
	}
	s.expiring = false
	return true // the horizon may have moved on meanwhile
}

// sweep starts a pass over the cold tier. No cut is draining, so the horizons are not newer than any that is yet to be linked.
func (b *Backend) sweep(now time.Time) {
	var rules []cold.Rule
	var swept []*shelfBase
	for _, s := range b.shelves {
		if s := s.base(); s.expires() && s.coldPass.due(s.horizon(), s.ttl.Duration, time.Hour) {
			rules = append(rules, cold.Rule{State: s.info.ID, Expiry: s.expiry, Horizon: s.horizon()})
			swept = append(swept, s)
		}
	}
	if rules != nil && !b.store.Empty() && b.store.Sweep(rules) {
		for i, s := range swept {
			s.coldPass = pass{rules[i].Horizon, now}
		}
	}
}
