package task

import (
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/worker/internal/peer"
)

// hold is what a task's splits allow of the watermark.
type hold struct {
	// active counts the splits that are neither finished nor idle, and least is the lowest of their watermarks.
	active int
	least  int64
	// split names the one that has it.
	split string
}

func (f *sourceFeed) hold(now time.Time) hold {
	h := hold{active: f.queue.len()}
	h.least, h.split = f.queue.least()
	for _, s := range f.open {
		if s.idle(now, f.source.IdleTimeout) {
			continue
		}
		h.active++
		if watermark := s.watermark(); watermark < h.least {
			h.least, h.split = watermark, s.state.Name
		}
	}
	return h
}

// front returns the event time that the task's partners should not run far beyond.
func (f *sourceFeed) front(now time.Time) int64 {
	front := eventtime.End
	if len(f.open) == 0 && len(f.queue.peeking) > 0 {
		front = eventtime.None
	}
	for _, s := range f.open {
		if s.catchingUp(now, f.view.Endless) {
			front = min(front, s.reached())
		}
	}
	// Steps hold nothing for a new split that begins behind the watermark.
	return max(front, f.task.Outbox.Watermark())
}

func (f *sourceFeed) report(now time.Time) peer.SourceReport {
	r, hold := f.past, f.hold(now)
	r.Unfinished = f.queue.len() + len(f.open)
	r.Splits += r.Unfinished
	r.Active, r.Least, r.Holder = hold.active, hold.least, hold.split
	r.Slowest, r.Front, r.Backlog, r.Loading = eventtime.End, f.front(now), -1, f.queue.len()
	if r.Unfinished == 0 {
		r.Backlog = 0
	}
	for _, s := range f.open {
		r.Greatest, r.Latest = max(r.Greatest, s.clock.Watermark), max(r.Latest, s.clock.Latest)
		if s.delivering(now) && s.clock.MaxDelay != nil && s.reached() != eventtime.None {
			r.Slowest = min(r.Slowest, s.reached())
		}
		if !s.state.CaughtUp {
			r.Loading++
		}
		if s.backlog >= 0 {
			r.Backlog = max(r.Backlog, 0) + s.backlog
		}
		r.Done += s.done
	}
	return r
}
