package autoscale

import (
	"fmt"
	"time"
)

// figures describes the load in a clause.
func (l load) figures() string {
	_, bottleneck := l.capacity(l.pods)
	traffic := fmt.Sprintf("input is %.0f records/s", l.total.input)
	switch {
	case l.total.guessed:
		traffic = fmt.Sprintf("it reads %.0f records/s with an unknown backlog", l.total.read)
	case l.saturated:
		traffic += fmt.Sprintf(", it reads %.0f with a backlog of %.0f", l.total.read, l.total.backlog)
	}
	if len(bottleneck.busy) == 0 {
		return traffic
	}
	return fmt.Sprintf("%s, and %q is %.0f%% busy", traffic, bottleneck.name, 100*bottleneck.busiest())
}

func podCount(n int) string {
	if n == 1 {
		return "1 pod"
	}
	return fmt.Sprintf("%d pods", n)
}

func outOfBounds(p Policy, from, to int) Decision {
	if to > from {
		return Decision{to, ScaledUp, fmt.Sprintf("From %d to %s: autoscale.min is %d", from, podCount(to), p.Min)}
	}
	return Decision{to, ScaledDown, fmt.Sprintf("From %d to %s: autoscale.max is %d", from, podCount(to), p.Max)}
}

func scaledUp(p Policy, l load, pods, need int) Decision {
	message := fmt.Sprintf("From %d to %s: %s; the aim is %.0f%% busy, and to catch up within %v",
		l.pods, podCount(pods), l.figures(), 100*p.TargetUtilization, p.CatchUp)
	if need > pods {
		message += fmt.Sprintf(", which would take %d", need)
	}
	return Decision{pods, ScaledUp, message}
}

func scaledDown(p Policy, peak load, pods int) Decision {
	return Decision{pods, ScaledDown, fmt.Sprintf("From %d to %s: at the peak of the last %v, %s; the aim is %.0f%% busy",
		peak.pods, podCount(pods), p.ScaleDownDelay, peak.figures(), 100*p.TargetUtilization)}
}

func steady(l load) Decision {
	return Decision{l.pods, Steady, fmt.Sprintf("Staying at %s: %s", podCount(l.pods), l.figures())}
}

func atMaximum(p Policy, l load, need int) Decision {
	return Decision{p.Max, AtMaximum, fmt.Sprintf("The job needs %s, but autoscale.max is %d: %s; raise it, or give each pod more CPU and slots",
		podCount(need), p.Max, l.figures())}
}

func limitedBy(s stage, l load, pods int) Decision {
	if s.splits > 0 {
		return Decision{pods, TooFewSplits, fmt.Sprintf("More than %s would not help: source %q has %d splits, and a task reads a whole one; %s; "+
			"give it more partitions or files", podCount(pods), s.name, s.splits, l.figures())}
	}
	return Decision{pods, HotKey, fmt.Sprintf("More than %s would not help: one task of %q is %.0f%% busy and the typical one %.0f%%, "+
		"and a key cannot be divided; %s; choose a finer key, or aggregate in two steps",
		podCount(pods), s.name, 100*s.busiest(), 100*s.typical(), l.figures())}
}

func noGain(t trial, capacity float64, bottleneck stage, pods int, wait time.Duration) Decision {
	reason, advice := NoGain, fmt.Sprintf("see what %q waits for", bottleneck.name)
	if bottleneck.sink != "" {
		reason, advice = SlowSink, fmt.Sprintf("the busiest tasks write to sink %q, so check the system behind it", bottleneck.sink)
	}
	return Decision{pods, reason, fmt.Sprintf("Going from %d to %s took capacity from %.0f to %.0f records/s rather than %.0f, "+
		"so the job keeps to %d for %v; %s", t.from, podCount(t.to), t.capacity, capacity, t.expected, pods, wait, advice)}
}
