package autoscale

import (
	"maps"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/control"
)

// A sample is a job's counters at one time.
type sample struct {
	at    time.Time
	steps []control.StepStats
}

// A load is what a job did between two samples, and what was asked of it.
type load struct {
	pods   int
	total  flow
	stages []stage
	// saturated means that some task had no idle time, so the job read as fast as it could.
	saturated bool
}

// A flow is the traffic of some sources. Rates are in records a second.
type flow struct {
	read, input float64
	backlog     float64
	// guessed means that a source does not know its backlog, so that input is a guess.
	guessed bool
}

func (f *flow) add(other flow) {
	f.read += other.read
	f.input += other.input
	f.backlog += other.backlog
	f.guessed = f.guessed || other.guessed
}

// A stage is a group of fused steps.
type stage struct {
	name string
	sink string // one of its sinks, if it has any
	// splits is set for a stage that starts with a source.
	splits int
	// busy holds each task's share of time at work, in rising order.
	busy []float64
	// flow is that of the sources that feed it.
	flow flow
}

// guessedExcess is how far input is taken to exceed what a saturated job reads from a source
// with an unknown backlog. At the default target it about doubles the job.
const guessedExcess = 1.4

func measure(p Policy, pods int, from, to sample) load {
	l := load{pods: pods}
	elapsed := to.at.Sub(from.at).Seconds()
	for i, step := range to.steps {
		for task, now := range step.Tasks {
			before := from.steps[i].Tasks[task]
			occupied := (now.Busy - before.Busy + now.Blocked - before.Blocked).Seconds() / elapsed
			l.saturated = l.saturated || occupied >= max(0.9, p.tolerated())
		}
	}

	flows := map[string]flow{}              // by source
	sources := map[string]map[string]bool{} // that feed each step
	seen := map[int]int{}                   // index in l.stages, by stage number
	for i, step := range to.steps {
		sources[step.Name] = map[string]bool{}
		for _, input := range step.Inputs {
			maps.Copy(sources[step.Name], sources[input])
		}
		if step.Kind == "Source" {
			sources[step.Name][step.Name] = true
			flows[step.Name] = sourceFlow(from.steps[i], step, elapsed, l.saturated)
			l.total.add(flows[step.Name])
		}
		if len(step.Tasks) == 0 {
			continue
		}
		if _, ok := seen[step.Stage]; !ok {
			seen[step.Stage] = len(l.stages)
			s := stage{name: step.Name, splits: step.Splits, busy: busyShares(from.steps[i], step, elapsed)}
			for _, source := range slices.Sorted(maps.Keys(sources[step.Name])) {
				s.flow.add(flows[source])
			}
			l.stages = append(l.stages, s)
		}
		if step.Kind == "Sink" {
			l.stages[seen[step.Stage]].sink = step.Name
		}
	}
	return l
}

func busyShares(from, to control.StepStats, elapsed float64) []float64 {
	shares := make([]float64, len(to.Tasks))
	for task := range shares {
		shares[task] = min(max((to.Tasks[task].Busy-from.Tasks[task].Busy).Seconds()/elapsed, 0), 1)
	}
	slices.Sort(shares)
	return shares
}

func sourceFlow(from, to control.StepStats, elapsed float64, saturated bool) flow {
	var records int64
	for task := range to.Tasks {
		records += to.Tasks[task].Records - from.Tasks[task].Records
	}
	read := float64(records) / elapsed
	switch {
	case !saturated:
		// The job has time to spare, so a backlog is not for want of pods: a rate limit makes one too.
		return flow{read: read, input: read}
	case from.Backlog < 0 || to.Backlog < 0:
		return flow{read: read, input: read * guessedExcess, guessed: true}
	}
	return flow{read: read, input: max(read+float64(to.Backlog-from.Backlog)/elapsed, 0), backlog: float64(to.Backlog)}
}

// sameJob reports whether two samples count the same tasks.
func sameJob(a, b sample) bool {
	return slices.EqualFunc(a.steps, b.steps, func(a, b control.StepStats) bool {
		return a.Name == b.Name && len(a.Tasks) == len(b.Tasks)
	})
}
