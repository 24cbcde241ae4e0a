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

func (s span) steps() []Step {
	steps, holds := make([]Step, len(s.to.Steps)), holds(s.to.Steps)
	for i, stats := range s.to.Steps {
		step := Step{Name: stats.Name, Kind: stats.Kind, Inputs: inputsOf(stats), Stage: stats.Stage}
		step.HeldBy = holds[stats.Name].cause
		if s.from != nil {
			step.Load = &Load{}
		}
		for t, task := range stats.Tasks {
			step.Records += task.Records
			step.Late += task.Late
			step.Bad += task.Bad
			step.StateBytes += task.StateBytes
			if step.Load != nil {
				*step.Load = step.Load.with(s.load(i, t))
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
	markSlow(steps)
	return fold(steps)
}

func inputsOf(stats control.StepStats) (inputs []Input) {
	for i, name := range stats.Inputs {
		input := Input{From: name}
		if i < len(stats.Carries) { // which older workers do not report
			input.Carries = stats.Carries[i]
		}
		inputs = append(inputs, input)
	}
	return inputs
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
