package lead

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/faults"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/worker/graph"
)

// barrierSlack is how long after the start of a checkpoint its barrier is assumed to reach the sinks.
const barrierSlack = 5 * time.Second

const (
	settleFirst = "run the job that took it once more and stop it in good order, and then copy its folder again"
	dropSink    = "name the sink in spec.restore.dropState (--drop-state)"
)

// vetInheritance refuses another job's checkpoint if this job could not commit all the output that it covers.
func (l *Lead) vetInheritance(ctx context.Context, m *checkpoint.Manifest) error {
	return l.eachCommitter(func(node *graph.Node) error {
		step := m.Step(node.Name)
		leftOpen := step != nil && step.Sink != nil && len(step.Sink.Inherited) > 0
		switch {
		case slices.Contains(l.Deployment.Job.Restore.DropState, node.Name):
			return nil
		case leftOpen && node.Sink.Inherit == nil:
			return control.Failf(control.ReasonIncompatibleState,
				"checkpoint %d of %s covers output that was still open, and the sink is no stream.Inheritor; "+
					"%s, or, to go on without that output, %s", m.ID, l.Deployment.Job.Restore.URL, settleFirst, dropSink)
		case m.Origin == "" && node.Sink.OldestUncommitted != nil:
			return l.vetBareCopy(ctx, m, node)
		}
		return nil
	})
}

// vetBareCopy looks for the output that a savepoint of the first release may cover without holding its tokens.
// A settled checkpoint leaves nothing uncommitted that is older than itself.
func (l *Lead) vetBareCopy(ctx context.Context, m *checkpoint.Manifest, node *graph.Node) error {
	url := l.Deployment.Job.Restore.URL
	what, since, err := node.Sink.OldestUncommitted(ctx, m.Attempt)
	switch {
	case err != nil || what == "":
		return err
	case since.Before(m.Time):
		return control.Failf(control.ReasonIncompatibleState,
			"%s was copied by an earlier release, which left out the uncommitted output in %s; restore the folder of "+
				"job %s itself, or a copy that this release makes of it, or, to go on without that output, %s",
			url, what, m.Job, dropSink)
	case since.Before(m.Time.Add(barrierSlack)):
		warning.Once("UncommittedOutput", node.Name,
			"Sink %q has uncommitted output in %s. If an earlier release copied %s from a job that had crashed, "+
				"that output is missing; restore the folder of job %s itself instead.", node.Name, what, url, m.Job)
	}
	return nil
}

// commitRestored makes visible all the output of one sink that the restored checkpoint covers.
func (l *Lead) commitRestored(ctx context.Context, node *graph.Node) error {
	step := l.stored.Step(node.Name)
	if step == nil || !step.Sink.Pending() {
		return nil
	}
	origin := l.status.Restored.URL
	if origin == "" {
		return l.commitState(ctx, node, step.Sink)
	}
	// The restore has been applied by the time that a commit fails, so Restorable would no longer drop the sink.
	if slices.Contains(l.Deployment.Job.Restore.DropState, node.Name) || faults.Broken(faults.DropInheritedOutput) {
		return nil
	}
	if err := l.commitState(ctx, node, step.Sink); err != nil {
		return fmt.Errorf("cannot commit the output that %s covers: %w. To leave that output to the job that wrote it, %s",
			origin, err, dropSink)
	}
	return nil
}

func (l *Lead) commitState(ctx context.Context, node *graph.Node, state *checkpoint.SinkState) error {
	if tokens := slices.Concat(state.Ready, state.Open); len(tokens) > 0 {
		if err := node.Sink.Commit(ctx, tokens); err != nil {
			return err
		}
	}
	switch {
	case len(state.Inherited) == 0:
		return nil
	case node.Sink.Inherit == nil:
		return errors.New("another job's output is still open, and the sink is no stream.Inheritor")
	}
	return node.Sink.Inherit(ctx, l.attempt, state.Inherited)
}
