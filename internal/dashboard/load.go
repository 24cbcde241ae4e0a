package dashboard

import (
	"slices"
	"time"

	"github.com/weirstream/weir/internal/control"
)

// saturated is the busy share from which a task holds a job back.
const saturated = 0.9

// load is that of one task of one step.
func (s span) load(step, task int) Load {
	before, after := s.from.Steps[step].Tasks[task], s.to.Steps[step].Tasks[task]
	seconds := s.to.SampledAt.Sub(s.from.SampledAt).Seconds()
	// Tasks report a moment before the lead samples them, so a share can come out above one.
	share := func(d time.Duration) float64 { return min(max(d.Seconds()/seconds, 0), 1) }
	load := Load{
		Rate: float64(after.Records-before.Records) / seconds,
		Busy: share(after.Busy - before.Busy), Blocked: share(after.Blocked - before.Blocked),
	}
	load.Own = min(share(after.Own-before.Own), load.Busy)
	if !samples(s.to) {
		load.Own = load.Busy
	}
	return load
}

// samples reports whether the workers tell fused steps apart, which those of older images do not.
func samples(status *control.LeadStatus) bool {
	return slices.ContainsFunc(status.Steps, func(step control.StepStats) bool {
		return slices.ContainsFunc(step.Tasks, func(task control.TaskStats) bool { return task.Own > 0 })
	})
}

// with adds another task's load.
func (l Load) with(other Load) Load {
	return Load{
		Rate: l.Rate + other.Rate,
		Busy: max(l.Busy, other.Busy), Own: max(l.Own, other.Own), Blocked: max(l.Blocked, other.Blocked),
	}
}

// markSlow singles out, in each task that is saturated, the step that takes most of its time.
func markSlow(steps []Step) {
	most := map[int]float64{}
	for _, step := range steps {
		if step.Load != nil {
			most[step.Stage] = max(most[step.Stage], step.Load.Own)
		}
	}
	for i, step := range steps {
		steps[i].Slow = step.Load != nil && step.Load.Busy >= saturated && step.Load.Own == most[step.Stage]
	}
}
