package statebackend

import (
	"time"
)

// duties is the state of a task's background work.
type duties struct {
	lastTidy time.Time
	// askedAt is the size of the hot tier beyond which it is worth asking the engine for more.
	askedAt int64
	// lastTicket is that of the open buffer at the last tidying.
	lastTicket uint32
}

const tidyEvery = 250 * time.Millisecond

// Work does one short slice of background duty. It is called between records, and panics as state calls do.
func (b *Backend) Work() (more bool) {
	b.Publish()
	if b.store == nil {
		return false
	}
	must(b.store.Err())
	b.endCall()
	b.account.HotBytes.Store(b.used)
	more = b.reap(1024)
	if b.draining != nil {
		return b.Drain() || more
	}
	if b.evicted > 0 || b.returned > 0 {
		b.judgeUse()
	}
	b.followShare()
	if b.used-b.leaving > b.limit {
		before := b.used - b.leaving
		b.relieve()
		more = more || b.used-b.leaving < before
	}
	if now := time.Now(); now.Sub(b.duties.lastTidy) >= tidyEvery {
		b.duties.lastTidy = now
		b.tidy(now)
	}
	for _, s := range b.shelves[len(b.timers):] {
		surveying, err := s.survey()
		must(err)
		more = s.expire() || surveying || more
	}
	return more
}

func (b *Backend) tidy(now time.Time) {
	// A buffer that is slow to fill would keep its entries, and the rows that it deletes, for good.
	ticket := b.store.NextTicket()
	isSlowToFill := b.task.Files == nil && ticket == b.duties.lastTicket
	if isSlowToFill && b.used < b.limit/2 && b.store.Pending() == 0 {
		b.send()
	} else {
		b.duties.lastTicket = ticket
	}
	b.duties.askedAt = min(b.duties.askedAt, b.used+b.used/8)
	for _, s := range b.shelves {
		s.shrink()
	}
	for _, s := range b.shelves[len(b.timers):] {
		s.base().planSurvey(now)
	}
	b.sweep(now)
	b.publishReport()
	const keptScratch = 1 << 20
	if cap(b.rowValue) > keptScratch {
		b.rowValue = nil
	}
}
