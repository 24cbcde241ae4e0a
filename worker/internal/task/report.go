package task

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/worker/internal/peer"
)

// meter accounts for a task's time. Other goroutines use only the fields from latest on.
type meter struct {
	began         time.Time
	idle, blocked time.Duration
	// stale means that the task has worked since it last published.
	stale     bool
	published time.Time
	// cut is the newest checkpoint whose sinks are prepared and whose state is cut.
	cut    uint64
	latest atomic.Pointer[publication]
	// awakeSince is from [sinceBoot], and zero while the task sleeps or restores.
	awakeSince atomic.Int64
	// awaitsReader says that the task sleeps while its source's readers work.
	awaitsReader atomic.Bool
	sampler      sampler
}

type publication struct {
	peer.TaskReport
	at time.Time
}

// Report returns the task's figures of a moment ago. It may be called from any goroutine.
func (t *Task) Report() peer.TaskReport {
	latest := t.meter.latest.Load()
	report := latest.TaskReport
	report.Steps = slices.Clone(report.Steps)
	t.sample(report.Steps)
	return t.withCall(report, latest.at)
}

// publishCounts brings the counts up to date when the task ends. Its source and state may then be in any condition.
func (t *Task) publishCounts() {
	last := *t.meter.latest.Load()
	last.Steps = slices.Clone(last.Steps)
	for i, s := range t.steps {
		stats := &last.Steps[i]
		stats.Records, stats.Late, stats.Bad = s.counters.Records, s.counters.Late, s.counters.Bad
	}
	t.meter.latest.Store(&last)
}

func (t *Task) publish() {
	m := &t.meter
	m.published, m.stale = time.Now(), false
	report := peer.TaskReport{
		Stage: t.stageIndex, Task: t.Task, Running: t.started, Ended: t.ended, Cut: m.cut,
		Steps: make([]control.TaskStats, len(t.steps)),
	}
	var busy time.Duration
	if t.started {
		busy = max(m.published.Sub(m.began)-m.idle-m.blocked, 0)
	}
	for i, s := range t.steps {
		report.Steps[i] = control.TaskStats{
			Records: s.counters.Records, Late: s.counters.Late, Bad: s.counters.Bad, Unmatched: s.counters.Unmatched,
			Busy: busy, Blocked: m.blocked, Watermark: t.Outbox.Watermark(),
		}
		if s.state != nil && t.started {
			report.Steps[i].StateBytes = s.state.Size()
		}
	}
	if t.source != nil {
		report.Source = t.source.report(m.published)
	}
	m.latest.Store(&publication{report, m.published})
}
