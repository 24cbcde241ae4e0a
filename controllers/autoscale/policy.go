// Package autoscale decides how many pods a job should have. It is not API.
//
// It reads no clock and calls no one: the statuses of a job's lead go in, and decisions come out.
// Whatever it remembers can be lost at the cost of measuring again.
//
// A [Scaler] belongs to one goroutine.
package autoscale

import (
	"cmp"
	"time"
)

// Policy is a job's autoscale settings. Zero fields, apart from Max, take their defaults.
type Policy struct {
	Min, Max int
	// TargetUtilization is how busy the busiest task should be once the job has caught up.
	TargetUtilization float64
	// Window is how long the job must be overloaded before it grows.
	Window time.Duration
	// CatchUp is the time in which a backlog should drain.
	CatchUp time.Duration
	// ScaleDownDelay is how long the job must be too large before it shrinks.
	ScaleDownDelay time.Duration
}

func (p Policy) withDefaults() Policy {
	p.Min = max(p.Min, 1)
	p.Max = max(p.Max, p.Min)
	// Without some room above the target, a job that meets it would look overloaded.
	p.TargetUtilization = min(cmp.Or(p.TargetUtilization, 0.7), 0.95)
	p.CatchUp = cmp.Or(p.CatchUp, 5*time.Minute)
	p.ScaleDownDelay = cmp.Or(p.ScaleDownDelay, 10*time.Minute)
	p.Window = cmp.Or(p.Window, min(30*time.Second, p.ScaleDownDelay))
	return p
}

// tolerated is the utilization up to which a job is left alone. A job is sized for the
// target, so the gap between the two is what keeps it from flapping.
func (p Policy) tolerated() float64 { return (1 + p.TargetUtilization) / 2 }

// Reason is the cause of a decision, in the form of an Event's reason.
type Reason string

// The reasons.
const (
	ScaledUp   Reason = "ScaledUp"
	ScaledDown Reason = "ScaledDown"
	// Steady withdraws a wish that was not carried out, or a limit that no longer hurts.
	Steady Reason = "Steady"

	AtMaximum    Reason = "AtMaximum"
	HotKey       Reason = "HotKey"
	SlowSink     Reason = "SlowSink"
	TooFewSplits Reason = "TooFewSplits"
	NoGain       Reason = "NoGain"
)

// Limited reports whether the job is overloaded, and the autoscaler cannot mend that.
func (r Reason) Limited() bool {
	switch r {
	case "", ScaledUp, ScaledDown, Steady:
		return false
	}
	return true
}

// A Decision is a size for the job, with a sentence that gives the figures behind it.
type Decision struct {
	Pods    int
	Reason  Reason
	Message string
}
