package warning

import "time"

const (
	// period is the time between two warnings on a recurring topic.
	period = time.Minute
	// mostOfAKind bounds the warnings with one reason in a period, whatever their subjects.
	mostOfAKind = 10
)

type topic struct {
	reason, subject string
	recurs          bool
}

type verdict int

const (
	refused verdict = iota
	admitted
	// lastForNow is admitted, and uses up its reason's share of the period.
	lastForNow
)

// limiter decides which warnings are given. It reads no clock.
type limiter struct {
	given  map[topic]time.Time
	shares map[string]share
}

// share counts the warnings with one reason since the start of a period.
type share struct {
	since time.Time
	used  int
}

func (l *limiter) judge(about topic, now time.Time) verdict {
	if last, given := l.given[about]; given && (!about.recurs || now.Sub(last) < period) {
		return refused
	}
	kind := l.shares[about.reason]
	if now.Sub(kind.since) >= period {
		kind = share{since: now}
	}
	if kind.used == mostOfAKind {
		return refused
	}
	if l.given == nil {
		l.given, l.shares = map[topic]time.Time{}, map[string]share{}
	}
	kind.used++
	l.given[about], l.shares[about.reason] = now, kind
	if kind.used == mostOfAKind {
		return lastForNow
	}
	return admitted
}
