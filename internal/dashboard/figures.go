package dashboard

import (
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/keygroup"
)

// Totals sums up each step of a single sample, which says nothing of load.
func Totals(sample *control.LeadStatus) []Step { return span{to: sample}.steps() }

// span is the time between two samples of one attempt. With from nil it is only the moment to.
type span struct{ from, to *control.LeadStatus }

// load is that of one task of one step.
func (s span) load(step, task int) Load {
	before, after := s.from.Steps[step].Tasks[task], s.to.Steps[step].Tasks[task]
	seconds := s.to.SampledAt.Sub(s.from.SampledAt).Seconds()
	// Tasks report a moment before the lead samples them, so a share can come out above one.
	share := func(d time.Duration) float64 { return min(max(d.Seconds()/seconds, 0), 1) }
	return Load{
		Rate: float64(after.Records-before.Records) / seconds,
		Busy: share(after.Busy - before.Busy), Blocked: share(after.Blocked - before.Blocked),
	}
}

func (s span) steps() []Step {
	steps := make([]Step, len(s.to.Steps))
	for i, stats := range s.to.Steps {
		step := Step{Name: stats.Name, Kind: stats.Kind, Inputs: stats.Inputs, Stage: stats.Stage}
		if s.from != nil {
			step.Load = &Load{}
		}
		for t, task := range stats.Tasks {
			step.Records += task.Records
			step.Late += task.Late
			step.Bad += task.Bad
			step.StateBytes += task.StateBytes
			if sum := step.Load; sum != nil {
				load := s.load(i, t)
				*sum = Load{Rate: sum.Rate + load.Rate, Busy: max(sum.Busy, load.Busy), Blocked: max(sum.Blocked, load.Blocked)}
			}
		}
		if watermark := lowestWatermark(stats); watermark != eventtime.End {
			step.Watermark = eventtime.ToTime(watermark)
		}
		if stats.Kind == "Source" && stats.Backlog >= 0 {
			step.Backlog = &stats.Backlog
		}
		if stats.Kind == "Source" && stats.Progress >= 0 {
			step.Progress = &stats.Progress
		}
		step.LagBytes = stats.LagBytes
		steps[i] = step
	}
	return fold(steps)
}

func lowestWatermark(step control.StepStats) int64 {
	lowest := eventtime.End
	for _, task := range step.Tasks {
		lowest = min(lowest, task.Watermark)
	}
	return lowest
}

// workers divides key groups and tasks among the named workers, each of which runs an equal run of the tasks.
func (s span) workers(names []string, keyGroups int) []Worker {
	workers := make([]Worker, len(names))
	for w, name := range names {
		worker := Worker{Name: name, KeyGroups: keygroup.Owned(w, keyGroups, len(names))}
		var busy float64
		for i, step := range s.to.Steps {
			slots := len(step.Tasks) / len(names)
			for t := w * slots; t < (w+1)*slots; t++ {
				worker.StateBytes += step.Tasks[t].StateBytes
				if s.from != nil {
					busy, worker.Busy = max(busy, s.load(i, t).Busy), &busy
				}
			}
		}
		workers[w] = worker
	}
	return workers
}

// point needs a span with both ends.
func (s span) point() Point {
	point := Point{Time: s.to.SampledAt}
	var backlog int64
	var oldest time.Time
	for _, step := range s.steps() {
		point.StateBytes += step.StateBytes
		if step.Backlog != nil {
			backlog += *step.Backlog
			point.Backlog = &backlog
		}
		switch step.Kind {
		case "Source":
			point.Read += step.Load.Rate
		case "Sink":
			point.Written += step.Load.Rate
			if !step.Watermark.IsZero() && (oldest.IsZero() || step.Watermark.Before(oldest)) {
				oldest = step.Watermark
			}
		}
	}
	if !oldest.IsZero() {
		point.Delay = new(max(point.Time.Sub(oldest).Seconds(), 0))
	}
	return point
}
