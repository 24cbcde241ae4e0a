package autoscale

import (
	"math"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/control"
)

const (
	// The window is judged in parts. All must be overloaded for the job to grow, so a spike does nothing.
	parts          = 3
	samplesPerPart = 10
	// A scale-up has failed if it brought less than this share of the expected gain.
	leastGain = 1.0 / 3
	// After a failed scale-up the next try waits, twice as long each time.
	firstRetry, lastRetry = time.Hour, 24 * time.Hour
)

// A Scaler follows one job. Its zero value is ready.
type Scaler struct {
	attempt uint64
	samples []sample
	last    Decision
	lastAt  time.Time
	spare   spare
	trial   *trial
	ceiling ceiling
}

// spare is a stretch of time in which the job was larger than it had to be.
type spare struct {
	since time.Time
	need  int // the most pods that it needed meanwhile
	peak  load
}

// A trial is a scale-up whose effect has not been seen yet. Capacities are in records a second.
type trial struct {
	from, to           int
	capacity, expected float64
}

// A ceiling is the size above which pods were found not to help.
type ceiling struct {
	Decision
	capacity float64
	until    time.Time
	wait     time.Duration
}

// Observe takes a status of the running job, and returns a decision if there is a new one.
// It keeps status.Steps, which must not be changed afterwards.
func (s *Scaler) Observe(p Policy, attempt uint64, status *control.LeadStatus) (Decision, bool) {
	if status == nil || status.Workers == 0 {
		return Decision{}, false
	}
	p, pods, now := p.withDefaults(), status.Workers, status.SampledAt
	bounded := func(n int) int { return min(max(n, p.Min), p.Max) }
	switch wish := s.last.Pods; {
	case wish != 0 && wish != bounded(wish):
		return s.announce(now, outOfBounds(p, wish, bounded(wish)))
	case pods != bounded(pods) && (wish == 0 || wish == pods):
		return s.announce(now, outOfBounds(p, pods, bounded(pods)))
	case !s.record(p, attempt, status):
		return Decision{}, false
	}

	edge := func(part int) sample { return s.samples[part*(len(s.samples)-1)/parts] }
	overloaded, latest := 0, load{}
	for part := range parts {
		latest = measure(p, pods, edge(part), edge(part+1))
		if latest.overloaded(p) {
			overloaded++
		}
	}
	shrink, due := s.followSpare(p, latest, edge(parts-1).at, now)
	// The first part may straddle the change of load, so sizes come from the others.
	recent := measure(p, pods, edge(1), edge(parts))
	switch {
	case now.Sub(s.lastAt) < p.Window:
		return Decision{}, false
	case overloaded == parts:
		return s.announce(now, s.relieve(p, recent, now))
	case overloaded > 0:
		return Decision{}, false
	}
	s.trial = nil
	switch {
	case due:
		s.spare = spare{}
		return s.announce(now, shrink)
	case pods != bounded(pods):
		return Decision{}, false
	case s.last.Reason.Limited(), s.last.Pods > pods, s.last.Pods != 0 && s.last.Pods < pods && latest.fills(p):
		return s.announce(now, steady(recent))
	}
	return Decision{}, false
}

// record adds a sample, and reports whether that gives a whole window to judge.
func (s *Scaler) record(p Policy, attempt uint64, status *control.LeadStatus) bool {
	next := sample{at: status.SampledAt, steps: status.Steps}
	// A job that has just started is slow until its caches are warm, and a held one reads nothing.
	unsettled := status.Hold != "" || len(next.steps) == 0 || next.at.Sub(status.RunningSince) < p.Window/parts
	n := len(s.samples)
	jobChanged := attempt != s.attempt || n > 0 && !sameJob(s.samples[n-1], next)
	if unsettled || jobChanged {
		s.attempt, s.samples, s.spare = attempt, nil, spare{}
	}
	if n := len(s.samples); unsettled || n > 0 && next.at.Sub(s.samples[n-1].at) <= p.Window/(parts*samplesPerPart+1) {
		return false
	}
	s.samples = append(s.samples, next)
	for len(s.samples) > parts+1 && next.at.Sub(s.samples[1].at) >= p.Window {
		s.samples = slices.Delete(s.samples, 0, 1)
	}
	return len(s.samples) > parts && next.at.Sub(s.samples[0].at) >= p.Window
}

// followSpare takes the load of the last part of the window, and reports when it is time to shrink.
func (s *Scaler) followSpare(p Policy, l load, start, now time.Time) (shrink Decision, due bool) {
	switch need, _ := l.need(p); {
	case l.fills(p):
		s.spare = spare{}
	case s.spare.since.IsZero():
		s.spare.since = now
	case !start.Before(s.spare.since) && need >= s.spare.need: // an earlier part may straddle the fall
		s.spare.need, s.spare.peak = need, l
	}
	if s.spare.need == 0 || now.Sub(s.spare.since) < p.ScaleDownDelay {
		return Decision{}, false
	}
	return scaledDown(p, s.spare.peak, min(max(s.spare.need, p.Min), p.Max)), true
}

// relieve decides for a job that has been overloaded for a whole window.
func (s *Scaler) relieve(p Policy, l load, now time.Time) Decision {
	need, limit := l.need(p)
	capacity, bottleneck := l.capacity(l.pods)
	tried := s.trial != nil && s.trial.to == l.pods
	if t := s.trial; tried && limit == nil && capacity-t.capacity < leastGain*(t.expected-t.capacity) {
		useful := min(max(int(math.Ceil(float64(t.from)*capacity/t.capacity-0.1)), t.from, p.Min), t.to)
		wait := min(max(2*s.ceiling.wait, firstRetry), lastRetry)
		s.ceiling = ceiling{noGain(*t, capacity, bottleneck, useful, wait), max(capacity, t.capacity), now.Add(wait), wait}
	}
	if tried {
		s.trial = nil
	}

	pods := min(max(need, p.Min), p.Max)
	c := s.ceiling
	ceilingHolds := now.Before(c.until) && capacity < c.capacity*worthwhile
	ceilingAllowed := c.Pods >= p.Min && c.Pods <= p.Max
	switch {
	case ceilingHolds && l.pods >= c.Pods && ceilingAllowed:
		return c.Decision
	case pods > l.pods:
		if wish := s.last.Pods; wish > l.pods && float64(max(wish, pods)) <= worthwhile*float64(min(wish, pods)) {
			return s.last // pods are on their way, and a slightly better size is not worth a second rescale
		}
		expected, _ := l.capacity(pods)
		s.trial = &trial{from: l.pods, to: pods, capacity: capacity, expected: expected}
		return scaledUp(p, l, pods, need)
	case need > p.Max || limit == nil:
		return atMaximum(p, l, need)
	case tried || s.last.Reason.Limited() && s.last.Pods < l.pods:
		return limitedBy(*limit, l, pods) // takes back what the scale-up added in vain
	}
	return limitedBy(*limit, l, min(l.pods, p.Max))
}

func (s *Scaler) announce(now time.Time, d Decision) (Decision, bool) {
	if d.Pods == s.last.Pods && d.Reason == s.last.Reason {
		return Decision{}, false
	}
	s.last, s.lastAt = d, now
	return d, true
}
