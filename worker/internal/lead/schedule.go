package lead

import (
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/worker/internal/peer"
	"github.com/weirstream/weir/worker/internal/round"
)

const (
	// retryAfter spaces out checkpoints after one has failed.
	retryAfter = time.Second
	// freshFor is how long after a checkpoint so little has changed that a hold may follow at once.
	freshFor = 300 * time.Millisecond
	// mostLeadIns bounds the checkpoints that lead up to a hold. None follows one that took over longLeadIn.
	mostLeadIns = 3
	longLeadIn  = 2 * time.Second
	// drainHold is the hold of a worker that is about to exit.
	drainHold = "drain"
	// defaultHoldFor bounds a hold whose wish does not.
	defaultHoldFor = time.Minute
)

// demands is everything that can call for a checkpoint, but the clock.
type demands struct {
	// ended means that every task has handled its last record and timer.
	ended bool
	// hold is wished for and not yet held. held means that one is.
	hold string
	held bool
	// savepoint and tables wait for a checkpoint.
	savepoint, tables bool
	// requested is the ID that the operator asks for, and started the newest begun.
	requested, started uint64
}

// schedule decides when checkpoints start. It does no I/O and reads no clock.
type schedule struct {
	lastStart, lastEnd time.Time
	// failures counts the checkpoints that have failed in a row.
	failures int
	// served is the operator's last request, and paced whether the last checkpoint answered one.
	served uint64
	paced  bool
	// leadIns counts the checkpoints in a row that have led up to a hold.
	leadIns int
	// released is the last hold that ended by itself.
	released string
}

func (s *schedule) decide(now time.Time, interval time.Duration, d demands) (round.Purpose, bool) {
	if s.failures > 0 && now.Sub(s.lastEnd) < min(retryAfter, interval) {
		return round.Purpose{}, false
	}
	requested := d.requested > max(d.started, s.served)
	due := s.lastStart.Add(interval)
	if s.paced {
		// The operator's next request is on its way. Waiting a little keeps the two from both starting one.
		due = due.Add(min(interval/4, time.Second))
	}
	p := round.Purpose{Settle: d.savepoint}
	tooSoon := now.Before(due) || now.Sub(s.lastEnd) < interval/10
	switch {
	case d.ended:
		p = round.Purpose{Final: true, Settle: true}
	case d.hold != "" && s.needsLeadIn(now.Sub(s.lastStart)):
		// Most changes go out while the job still runs, which keeps the checkpoint that pauses it short.
		p.LeadIn = true
	case d.hold != "":
		p = round.Purpose{Hold: d.hold, Settle: true}
	case d.savepoint, d.tables:
	case d.held:
		return round.Purpose{}, false
	case !requested && tooSoon:
		return round.Purpose{}, false
	}
	s.lastStart, s.paced, s.served = now, requested, max(s.served, d.requested)
	s.leadIns++
	if !p.LeadIn {
		s.leadIns = 0
	}
	return p, true
}

func (s *schedule) needsLeadIn(sinceCut time.Duration) bool {
	anotherHelps := s.leadIns < mostLeadIns && sinceCut < longLeadIn
	isWorthIt := s.leadIns == 0 || anotherHelps
	return sinceCut > freshFor && isWorthIt
}

func (l *Lead) wishedHold() string {
	if l.draining && l.schedule.released != drainHold {
		return drainHold
	}
	if l.wishes.Hold == l.schedule.released {
		return ""
	}
	return l.wishes.Hold
}

func (l *Lead) demands() demands {
	d := demands{
		ended: l.allTasks(func(t peer.TaskReport) bool { return t.Ended }),
		held:  l.phase == control.Held, savepoint: len(l.savepointsIn(waiting)) > 0,
		tables:    !l.tablesLoaded,
		requested: l.wishes.Checkpoint, started: l.status.LastStarted,
	}
	if !d.held {
		d.hold = l.wishedHold()
	}
	for _, s := range l.sources {
		d.tables = d.tables && (!s.node.Source.Preload || s.loaded())
	}
	return d
}

// tendHold ends a hold that is no longer wished for, or that no new attempt has followed in time.
func (l *Lead) tendHold(now time.Time) {
	if l.phase != control.Held {
		return
	}
	holdFor := l.wishes.HoldFor
	if holdFor == 0 {
		holdFor = defaultHoldFor
	}
	switch wished := l.wishedHold(); {
	case wished == "":
		l.resume()
	case wished != l.status.Hold:
		l.status.Hold = wished // the sources have not moved, so the same cut serves
	case now.Sub(l.schedule.lastEnd) > holdFor:
		l.release(wished)
	}
}

// release ends a hold against the wish, which then has to change to hold again.
func (l *Lead) release(hold string) {
	l.schedule.released, l.status.ReleasedHold = hold, hold
	l.resume()
}

func (l *Lead) resume() {
	l.phase, l.status.Hold, l.status.HeldSince = control.Running, "", time.Time{}
	l.tellAll(peer.Order{Resume: true})
}
