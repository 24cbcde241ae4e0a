package autoscale

import (
	"math"
	"sort"
)

const (
	// skewRatio is how much busier than the typical task the busiest must be to hold a hot key.
	skewRatio = 1.5
	// worthwhile is the least ratio, of sizes or of capacities, that justifies a rescale.
	worthwhile = 1.25
	// endless stands for as many pods as could ever help.
	endless = 1 << 20
)

func (s stage) busiest() float64 { return s.busy[len(s.busy)-1] }
func (s stage) typical() float64 { return s.busy[(len(s.busy)-1)/2] }

// busiestAt predicts the busiest task's share of time, at today's rate, if the job grew by a factor.
// A split is not divided among tasks, and neither is a hot key.
func (s stage) busiestAt(growth float64) float64 {
	if s.splits > 0 {
		perTask := func(growth float64) float64 {
			return math.Ceil(float64(s.splits) / math.Max(math.Round(float64(len(s.busy))*growth), 1))
		}
		return s.busiest() * perTask(growth) / perTask(1)
	}
	if s.busiest() > skewRatio*s.typical() {
		return s.busiest() - s.typical() + s.typical()/growth
	}
	return s.busiest() / growth
}

// utilization predicts the busiest task's share of time, and its stage, if a job of so many pods
// had to take its input and drain a share of its backlog every second.
func (l load) utilization(pods int, drain float64) (most float64, bottleneck stage) {
	for _, s := range l.stages {
		u := s.busiestAt(float64(pods) / float64(l.pods))
		if s.flow.read > 0 {
			u *= (s.flow.input + s.flow.backlog*drain) / s.flow.read
		}
		if u >= most {
			most, bottleneck = u, s
		}
	}
	return most, bottleneck
}

// overloaded reports whether the job is too busy with its input alone, or would not catch up in time.
func (l load) overloaded(p Policy) bool {
	steady, _ := l.utilization(l.pods, 0)
	catchingUp, _ := l.utilization(l.pods, 1/p.CatchUp.Seconds())
	tooBusy := steady > p.tolerated() || catchingUp > 1
	return l.total.read > 0 && (tooBusy || l.total.guessed)
}

// need returns the fewest pods that meet the target and catch up in time. If no size does, it returns
// the size beyond which there is little to gain, and the stage that is in the way.
func (l load) need(p Policy) (pods int, limit *stage) {
	// Draining may use all of a task's time, not only the target's share.
	drain := p.TargetUtilization / p.CatchUp.Seconds()
	goal := p.TargetUtilization
	if best, bottleneck := l.utilization(endless, drain); best*worthwhile > goal {
		goal, limit = best*worthwhile, &bottleneck
	}
	return 1 + sort.Search(endless, func(fewer int) bool {
		u, _ := l.utilization(fewer+1, drain)
		return u <= goal*(1+1e-6)
	}), limit
}

// capacity predicts the records a second that so many pods can read, and names the stage that sets it.
func (l load) capacity(pods int) (rate float64, bottleneck stage) {
	most := 0.0
	for _, s := range l.stages {
		if busy := s.busiestAt(float64(pods) / float64(l.pods)); busy >= most {
			most, bottleneck = busy, s
		}
	}
	return l.total.read / most, bottleneck
}

// fills reports whether the job needs about all of its pods. One that is draining a backlog does.
func (l load) fills(p Policy) bool {
	need, _ := l.need(p)
	return l.saturated || float64(max(need, p.Min))*worthwhile > float64(l.pods)
}
