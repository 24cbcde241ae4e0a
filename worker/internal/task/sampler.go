package task

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/control"
)

// A sampler divides a task's time among its fused steps. Timing each call would cost more than most calls do,
// so the time between two reports goes to the step that is running at the second.
type sampler struct {
	mu   sync.Mutex
	last time.Time
	own  []time.Duration
}

// sample takes one, and sets each step's own time. It may be called from any goroutine.
func (t *Task) sample(steps []control.TaskStats) {
	s := &t.meter.sampler
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if s.own == nil {
		s.own, s.last = make([]time.Duration, len(steps)), now
	}
	if at := t.workingStep(); at >= 0 {
		s.own[at] += now.Sub(s.last)
	}
	s.last = now
	for i := range steps {
		steps[i].Own = s.own[i]
	}
}

// workingStep returns the index of the step that is at work, or -1.
func (t *Task) workingStep() int {
	switch {
	case t.meter.awaitsReader.Load():
		return 0
	case t.meter.awakeSince.Load() == 0:
		return -1
	}
	return slices.Index(t.Stage.Nodes, cmp.Or(t.glimpseRunning(), t.Stage.Head()))
}
