package lead

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/peer"
	"github.com/weirstream/weir/worker/internal/round"
)

// watchProgress has the core apply its timeout and its deadline.
func (l *Lead) watchProgress(ctx context.Context, now time.Time) {
	// A restore may take as long as it needs, but opening a step or sink may not.
	restoring := l.phase == control.Starting && l.allTasks(func(t peer.TaskReport) bool { return t.Call.Step == "" })
	if restoring || l.phase == control.Held || l.phase == control.Finished {
		l.rounds.Excuse(now)
	}
	l.allowForTransactions(now)
	l.perform(ctx, l.rounds.Tick(now, l.holder))
}

// holder names the step or sink that the job waits for, or returns "".
func (l *Lead) holder() string {
	switch r := l.rounds.Current(); {
	case r == nil && l.phase == control.Starting:
		return l.busiest(func(t peer.TaskReport) bool { return !t.Running })
	case r != nil && r.Step == round.Collect:
		return l.busiest(func(t peer.TaskReport) bool { return t.Cut < r.ID })
	}
	return l.callee()
}

// busiest names the step whose call has lasted longest, among the tasks that are behind. The others wait for it.
// If all are waiting just now, it names the first stage that is behind.
func (l *Lead) busiest(behind func(peer.TaskReport) bool) string {
	var name string
	longest := time.Duration(-1)
	for i, stage := range l.Stages {
		for _, report := range l.tasks[i] {
			if !behind(report) {
				continue
			}
			if name == "" {
				name = nameOf(stage.Head())
			}
			for _, node := range stage.Nodes {
				if node.Name == report.Call.Step && report.Call.For > longest {
					name, longest = nameOf(node), report.Call.For
				}
			}
		}
	}
	return name
}

// callee names a sink whose code the lead itself is in, or returns "".
func (l *Lead) callee() string {
	for _, node := range l.Graph.Nodes {
		if _, inCall := l.calls.Load(node); inCall {
			return nameOf(node)
		}
	}
	return ""
}

func nameOf(node *graph.Node) string {
	return fmt.Sprintf("%s %q", strings.ToLower(node.Kind()), node.Name)
}

// failIfStuck bounds a call that precedes the first round. Call what it returns once that is over.
func (l *Lead) failIfStuck(doing string, holder func() string) (over func() bool) {
	deadline := l.Deployment.Job.Checkpoint.Deadline()
	return time.AfterFunc(deadline, func() {
		l.Fail(round.Stuck("the job has not started in %v (checkpoint.progressDeadline), as %s is still %s",
			deadline, holder(), doing))
	}).Stop
}
