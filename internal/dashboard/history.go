package dashboard

import (
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/control"
)

const (
	// sampleEvery is the least time between two points of a plot.
	sampleEvery = 900 * time.Millisecond
	// rateOver evens out batches, and the moments at which tasks report.
	rateOver = 5 * time.Second
	// longestGap outlasts the minute for which a browser lets a hidden page sleep.
	longestGap = 90 * time.Second
	plotted    = 15 * time.Minute
)

// History turns one job's counters into rates and plots. The zero value is ready for use.
type History struct {
	mu sync.Mutex
	// recent holds samples of one attempt. The first is the one that rates are measured from.
	recent      []*control.LeadStatus
	points      []Point
	checkpoints []control.CheckpointStats
}

// Add takes in a sample, which must not change afterwards.
func (h *History) Add(sample *control.LeadStatus) {
	if len(sample.Steps) == 0 {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	now := sample.SampledAt
	h.points = slices.DeleteFunc(h.points, func(p Point) bool { return now.Sub(p.Time) > plotted })
	h.checkpoints = slices.DeleteFunc(h.checkpoints, func(c control.CheckpointStats) bool { return now.Sub(c.Time) > plotted })
	if c, n := sample.LastCheckpoint, len(h.checkpoints); c != nil && (n == 0 || h.checkpoints[n-1].ID != c.ID) {
		h.checkpoints = append(h.checkpoints, *c)
	}

	if len(h.recent) > 0 {
		last := h.recent[len(h.recent)-1]
		since := now.Sub(last.SampledAt)
		if since.Abs() < sampleEvery {
			return
		}
		if since < 0 || since > longestGap || !continues(last, sample) {
			h.recent = nil
		}
	}
	h.recent = append(h.recent, sample)
	if len(h.recent) == 1 {
		return
	}
	// Only the first sample after a gap has no point of its own.
	afterGap := len(h.points) == 0 || !h.points[len(h.points)-1].Time.Equal(h.recent[len(h.recent)-2].SampledAt)
	for now.Sub(h.recent[1].SampledAt) >= rateOver {
		h.recent = h.recent[1:]
	}
	point := span{from: h.recent[0], to: sample}.point()
	point.AfterGap = afterGap
	h.points = append(h.points, point)
}

// continues reports whether next can be of the same attempt as last. A new attempt counts from zero.
func continues(last, next *control.LeadStatus) bool {
	return slices.EqualFunc(last.Steps, next.Steps, func(a, b control.StepStats) bool {
		return a.Name == b.Name && slices.EqualFunc(a.Tasks, b.Tasks, func(before, after control.TaskStats) bool {
			return before.Records <= after.Records
		})
	})
}

// Fill sets a job's steps, workers and plots. The sample is the newest one, and is empty if the
// job has none now. Rates are left out unless the job is running.
func (h *History) Fill(job *Job, sample *control.LeadStatus, running bool, workers []string, keyGroups int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	lately := span{to: sample}
	hasEarlier := running && len(h.recent) > 1 && sample.SampledAt.After(h.recent[0].SampledAt)
	if hasEarlier && continues(h.recent[0], sample) {
		lately.from = h.recent[0]
	}
	job.Steps, job.Workers = lately.steps(), lately.workers(workers, keyGroups)
	job.Points, job.Checkpoints = slices.Clone(h.points), slices.Clone(h.checkpoints)
	job.Restored = sample.Restored.Checkpoint
	if sample.LastCheckpoint != nil {
		job.Checkpoint = sample.LastCheckpoint
	}
}
