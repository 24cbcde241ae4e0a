package task

import (
	"cmp"
	"time"

	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/peer"
)

// longCall is how long a task must have worked since it last published for that time to be added to its figures.
const longCall = 2 * longestSleep

// withCall adds to a task's last report what it has been doing since. A task publishes only between calls,
// so one that is held in a step's code would otherwise look idle. It may be called from any goroutine.
func (t *Task) withCall(report peer.TaskReport, published time.Time) peer.TaskReport {
	awake := t.meter.awakeSince.Load()
	if awake == 0 {
		return report
	}
	step := cmp.Or(t.glimpseRunning(), t.Stage.Head())
	report.Call = peer.Call{Step: step.Name, For: sinceBoot() - time.Duration(awake)}
	if unpublished := min(time.Since(published), report.Call.For); unpublished >= longCall && report.Running {
		for i := range report.Steps {
			report.Steps[i].Busy += unpublished
		}
	}
	return report
}

// glimpseRunning reads t.running from another goroutine. It changes with every record, too often for an atomic
// store. Go lets a racy read of one word see only values that were written, and any of those will do.
//
//go:norace
//go:noinline
func (t *Task) glimpseRunning() *graph.Node { return t.running }

var boot = time.Now()

// sinceBoot is a monotonic time that fits an atomic integer.
func sinceBoot() time.Duration { return time.Since(boot) }
