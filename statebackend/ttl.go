package statebackend

import (
	"fmt"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/filter"
	"github.com/weirstream/weir/statebackend/internal/hashed"
	"github.com/weirstream/weir/statebackend/internal/ttl"
)

// TTL says when values expire. The zero value means never.
type TTL = ttl.Policy

// restore prepares a shelf, of whose state the cold tier has rows or not.
func (s *shelfBase) restore(notes cold.Notes, watermark int64, hasRows bool) {
	if !hasRows && !s.b.engine.switches.noHotTier {
		s.cold = &filter.Filter{}
	}
	s.life.Resume(notes.Expiry[s.info.ID], watermark, s.b.task.Now)
}

// now returns the time by which the current call judges and stamps values.
func (s *shelfBase) now() int64 {
	b := s.b
	if !s.life.EventTime {
		if b.clockCall != b.call {
			b.clock, b.clockCall = b.task.Now(), b.call
		}
		return b.clock
	}
	if b.eventTime == eventtime.None {
		panic(fmt.Errorf("state %q expires by event time, but a record has none; give its source an event time, or let the state expire by processing time", s.info.Name))
	}
	s.life.Observe(b.eventTime)
	return b.eventTime
}

// restamp returns the stamp of a value that is written now.
func (s *shelfBase) restamp(old int64) int64 {
	if !s.life.Expires() {
		return eventtime.None
	}
	return s.life.Restamp(old, s.now())
}

// hidden reports whether reads must not see a value with this stamp.
func (s *shelfBase) hidden(stamp int64) bool {
	return s.life.Expires() && !s.life.ReturnExpired && s.life.Expiry.Expired(stamp, s.now())
}

// refreshes reports whether reading a value with this stamp extends its life.
func (s *shelfBase) refreshes(stamp int64) bool {
	return s.life.RefreshOnRead && !s.life.Expiry.Expired(stamp, s.now()) && s.restamp(stamp) != stamp
}

// horizon returns a time that no later call judges by. Timers that are yet to fire hold it back.
func (s *shelfBase) horizon() int64 {
	if s.life.EventTime {
		return min(s.b.watermark, s.b.NextTimer(EventTime))
	}
	return s.b.task.Now()
}

// expire takes a pass over the hot tier one slice further.
func (s *shelf[P]) expire() (more bool) {
	if !s.life.Expires() {
		return false
	}
	if !s.expiring {
		horizon := s.horizon()
		if s.hot.Len() == 0 || !s.life.HotPassDue(horizon) {
			return false
		}
		s.life.HotPass = ttl.Pass{Horizon: horizon, Started: time.Now()}
		s.expiring, s.expireAt = true, 0
	}
	end := uint32(s.hot.Chunks() * hashed.ChunkLen)
	for effort := int64(0); s.expireAt < end; s.expireAt++ {
		effort++
		if effort > 4096 {
			return true
		}
		if e := s.hot.At(s.expireAt); e != nil && e.Flags&present != 0 {
			effort += e.Size >> 8
			done := s.state.expireIn(e, s.life.HotPass.Horizon)
			if !done {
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
		if s := s.base(); s.life.Expires() && s.life.ColdPassDue(s.horizon()) {
			rules = append(rules, cold.Rule{State: s.info.ID, Expiry: s.life.Expiry, Horizon: s.horizon()})
			swept = append(swept, s)
		}
	}
	started := rules != nil && !b.store.Empty() && b.store.Sweep(rules)
	if started {
		for i, s := range swept {
			s.life.ColdPass = ttl.Pass{Horizon: rules[i].Horizon, Started: now}
		}
	}
}
