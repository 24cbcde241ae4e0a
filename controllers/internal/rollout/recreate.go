package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
)

// hopelessTime is how long a job that was stopped for new pods waits for those that show one of the hopeless reasons.
const hopelessTime = 30 * time.Second

// hopeless holds the reasons for a pod not to start that waiting seldom mends.
var hopeless = []string{"ImagePullFailed", "CrashLoopBackOff", "CreateContainerConfigError", "PodRefused"}

// mustRecreate reports whether the pods of the latest attempt have to go before those of a lineup can come.
func (d *decision) mustRecreate(goal lineup) bool {
	otherPods := d.Revisions[d.Attempt.Revision].Template != d.Revisions[goal.revision].Template
	return d.Policy.Recreate && d.Attempt.Sequence != 0 && otherPods
}

// crowdedOut reports whether a revision gets no pods yet, because those of another are still there.
func (d *decision) crowdedOut(revision string) bool {
	template := d.Revisions[revision].Template
	return d.Policy.Recreate && slices.ContainsFunc(d.Pods, func(pod Pod) bool {
		return pod.Template != template && !pod.Overstaying
	})
}

// stopToRecreate ends a live attempt after a last checkpoint. As for a suspension, its hold stands until the pods go.
func (d *decision) stopToRecreate(goal lineup) {
	d.beginMove(goal.revision, goal.size())
	switch {
	case d.Attempt.Running() && !d.saved():
		d.reportMove(goal, v1alpha1.JobUpgrading, takingSavepoint, d.savepointFailure())
	case d.Attempt.Running() && !d.held(true):
		step := Problem{"Checkpointing", "Taking a last checkpoint before the pods are replaced."}
		d.reportMove(goal, v1alpha1.JobUpgrading, step, d.Move.Problem)
	default:
		d.Attempt.Ended = Problem{reasonRecreating, "The job was stopped, to replace its pods (spec.upgrade.strategy)."}
		d.awaitRecreation(goal)
	}
}

// awaitRecreation waits for the old pods to go and the new ones to answer, but not for ever: the job is down.
func (d *decision) awaitRecreation(goal lineup) {
	phase := v1alpha1.JobUpgrading
	if d.Rejected.Exists() {
		phase = v1alpha1.JobRecovering
	}
	if d.crowdedOut(goal.revision) {
		d.report(phase, Progressing, Problem{"StoppingPods", "Waiting for the old pods to stop."})
		return
	}
	if d.Move.ClearedAt.IsZero() {
		d.Move.ClearedAt = d.Now
	}
	obstacle, patience := d.obstacle(goal), d.Policy.Timeout
	if slices.Contains(hopeless, obstacle.Reason) {
		patience = min(patience, hopelessTime)
	}
	if obstacle.Exists() {
		d.report(phase, d.blockedHealth(), obstacle)
	} else {
		d.report(phase, Progressing, startingPods(goal))
	}
	leavesGood := d.Policy.AutoRollback && d.Attempt.Revision == d.Good
	mayReturn := leavesGood || d.mayRollBack()
	if goal.revision == d.Good || !mayReturn || !d.reached(d.Move.ClearedAt.Add(patience)) {
		return
	}
	late := fmt.Sprintf("Its pods did not start within %s (spec.upgrade.timeout).", d.Policy.Timeout)
	cause := cmp.Or(obstacle, Problem{reasonNoCheckpoint, late})
	d.Attempt.Ended, d.plan.Failure, d.plan.Wake = cause, cause, d.Now
	d.reject(Rejection{Problem: cause, Revision: goal.revision, RolledBack: true})
}
