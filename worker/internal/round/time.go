package round

import (
	"cmp"
	"time"

	"github.com/weirstream/weir/internal/control"
)

const (
	// longestTick is the most time between two ticks that counts. A process that was paused is not stuck.
	longestTick = 5 * time.Second
	// leastStuck keeps a short timeout from restarting a job that is only slow for a moment.
	leastStuck = 5 * time.Second
)

// Excuse restarts the deadline, while the job is not expected to checkpoint.
func (c *Core) Excuse(now time.Time) { c.progressAt = now }

// Prolong restarts the timeout and the deadline for a barrier that follows a long transaction, and adds the time
// that it has waited to both, since there is that much more to write out and to commit.
func (c *Core) Prolong(now time.Time) {
	r := c.round
	r.timedFrom, r.extra = now, now.Sub(r.Began)
	if c.lastFailure == nil { // Else storage is away, which the deadline is there to report.
		c.progressAt = now
	}
}

// Tick applies the timeout and the deadline. If it must know, it asks holder for the step or sink that the
// job waits for, in words such as `sink "out"`, or for "" if the job's own code holds nothing up.
func (c *Core) Tick(now time.Time, holder func() string) Work {
	c.skipPause(now)
	r := c.round
	var extra time.Duration
	if r != nil {
		extra = r.extra
	}
	if r != nil && now.Sub(r.timedFrom) >= c.config.Timeout+extra {
		if work := c.timeOut(now, holder()); work.Round != nil {
			return work
		}
	}
	if now.Sub(c.progressAt) >= c.config.Deadline+extra {
		return Work{Round: r, Fatal: c.missDeadline(now, holder())}
	}
	return Work{}
}

func (c *Core) skipPause(now time.Time) {
	if pause := now.Sub(c.lastTick) - longestTick; pause > 0 {
		c.progressAt = earlier(c.progressAt.Add(pause), now)
		if r := c.round; r != nil {
			r.timedFrom = earlier(r.timedFrom.Add(pause), now)
		}
	}
	c.lastTick = now
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// timeOut ends the attempt if a step or sink holds the round, since neither a barrier nor a commit
// can be called back. Steps that wait for storage end by themselves.
func (c *Core) timeOut(now time.Time, holder string) Work {
	r, timeout := c.round, c.config.Timeout
	patience := max(timeout, leastStuck)
	if r.Step == CommitSinks {
		patience *= time.Duration(1 + c.failures) // it also commits the output of the checkpoints that failed
	}
	stuck := holder != "" && now.Sub(r.timedFrom) >= patience
	switch {
	case r.Step == Collect && stuck:
		return Work{Round: r, Fatal: Stuck("checkpoint %d timed out after %v (checkpoint.timeout), as %s holds it up",
			r.ID, timeout, holder)}
	case r.Step == CommitSinks && stuck:
		return Work{Round: r, Fatal: Stuck("checkpoint %d timed out, as %s has not committed it in %v (checkpoint.timeout)",
			r.ID, holder, timeout)}
	case r.Step == Collect && !r.expired:
		r.expired = true
		return c.fail(control.Failf(control.ReasonStorage, "it waited over %v (checkpoint.timeout) for %s",
			timeout, cmp.Or(holder, "its state to be stored")))
	}
	return Work{}
}

func (c *Core) missDeadline(now time.Time, holder string) *control.Failure {
	const missed = "no checkpoint has completed for %v (checkpoint.progressDeadline)"
	deadline := c.config.Deadline
	// While checkpoints fail one after another, some step always has the barrier of the latest.
	justBegun := c.round == nil || now.Sub(c.round.timedFrom) < deadline/4
	switch {
	case holder != "" && (c.lastFailure == nil || !justBegun):
		return Stuck(missed+", as %s holds the job up", deadline, holder)
	case c.lastFailure != nil:
		return control.Failf(control.ReasonStorage, missed+"; %s", deadline, c.lastFailure.Message)
	}
	return control.Failf(control.ReasonStorage, missed+", as the job is waiting for its storage", deadline)
}

// Stuck returns the failure of a job whose own code holds it up.
func Stuck(format string, args ...any) *control.Failure {
	failure := control.Failf(control.ReasonStepFailed, format+"; mend it, or allow more time", args...)
	failure.Stuck = true
	return failure
}
