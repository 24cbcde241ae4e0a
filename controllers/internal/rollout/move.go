package rollout

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/control"
)

const (
	// moveRetry is the wait after a preparation or a last checkpoint has failed.
	moveRetry = 2 * time.Second
	// maxHolds is how many last checkpoints may fail before an upgrade or a suspension goes
	// ahead without one. The edit may be the very thing that repairs them.
	maxHolds = 3
)

var takingSavepoint = Problem{"TakingSavepoint", "Taking a savepoint before the upgrade."}

func (d *decision) beginMove(revision string, workers int) {
	if d.Move.Since.IsZero() || d.Move.Revision != revision || d.Move.Workers != workers {
		d.Move = Move{Revision: revision, Workers: workers, Since: d.Now}
	}
}

// change rescales or upgrades a live attempt. The attempt runs on until the very last step.
func (d *decision) change(goal lineup) {
	d.beginMove(goal.revision, goal.size())
	upgrade := goal.revision != d.Attempt.Revision
	phase := v1alpha1.JobRescaling
	if upgrade {
		phase = v1alpha1.JobUpgrading
	}
	var step, obstacle Problem
	switch {
	case !goal.live:
		step, obstacle = startingPods(goal), cmp.Or(d.obstacle(goal), d.Move.Problem)
	case !d.Attempt.Running():
		d.deploy(goal)
		return
	case !d.prepared(goal):
		step, obstacle = Problem{"Preparing", "The pods are checking the stored state and fetching their part of it."}, d.Move.Problem
	case upgrade && !d.saved():
		step, obstacle = takingSavepoint, d.savepointFailure()
	default:
		d.beginTrial(goal.revision)
		if d.held(upgrade) {
			d.deploy(goal)
			return
		}
		step, obstacle = Problem{"Checkpointing", fmt.Sprintf("Taking a last checkpoint before moving to %s.", pods(goal.size()))}, d.Move.Problem
	}
	d.reportMove(goal, phase, step, obstacle)
}

// reportMove describes a live attempt that is on its way to a goal.
func (d *decision) reportMove(goal lineup, phase v1alpha1.JobPhase, step, obstacle Problem) {
	switch {
	case d.Goal() != goal.revision || !d.Attempt.Running():
		d.reportAttempt()
	case obstacle.Exists():
		obstacle.Message = fmt.Sprintf("The job carries on unchanged on %s. %s", pods(len(d.Attempt.Pods)), obstacle.Message)
		d.report(v1alpha1.JobRunning, d.blockedHealth(), obstacle)
	default:
		d.report(phase, Progressing, step)
	}
}

// evacuate moves a live attempt off a pod that is shutting down. That pod's worker
// makes the job checkpoint and hold, and deploying any sooner would waste that.
func (d *decision) evacuate(goal lineup, leaver string) {
	d.beginMove(goal.revision, goal.size())
	choices := d.choices(goal)
	lead := d.lead()
	isHeld := lead != nil && lead.Phase == control.Held
	standsStill := !d.Attempt.Running() || isHeld
	if i := slices.IndexFunc(choices, func(choice lineup) bool { return choice.live }); i >= 0 && standsStill {
		d.deploy(choices[i])
		return
	}
	d.report(v1alpha1.JobRecovering, Progressing, Problem{"Draining", fmt.Sprintf("Pod %s is shutting down, so the job checkpoints and moves to another.", leaver)})
}

// prepared asks the pods to get ready, and reports whether they are. A version that they find unfit is rejected.
func (d *decision) prepared(goal lineup) bool {
	if !d.reached(d.Move.RetryAt) {
		return false
	}
	lineupID := crc32.ChecksumIEEE([]byte(strings.Join(goal.pods, " ")))
	id := fmt.Sprintf("%d-%d-%08x", d.Move.Since.UnixMilli(), d.Move.Preparations, lineupID)
	d.plan.Prepare = &Preparation{ID: id, Revision: goal.revision, Pods: goal.pods}
	done := true
	for _, name := range goal.pods {
		switch outcome := d.pod(name).Status.Prepared; {
		case outcome == nil || outcome.ID != id:
			done = false
		case outcome.Failure == nil:
		case outcome.Failure.Permanent() && goal.revision != d.Good && d.Attempt.Revision == d.Good:
			d.reject(Rejection{Problem: problemOf(outcome.Failure), Revision: goal.revision})
			d.plan.Prepare, d.plan.Wake = nil, d.Now
			return false
		default:
			d.Move.Preparations++
			d.retryMove(problemOf(outcome.Failure))
			d.plan.Prepare = nil
			if outcome.Failure.Reason == control.ReasonStorage && d.Move.Preparations%recycleEvery == 0 {
				d.dismiss(goal)
			}
			return false
		}
	}
	if done && d.Move.Holds == 0 {
		d.Move.Problem = Problem{}
	}
	return done
}

func (d *decision) retryMove(problem Problem) {
	d.Move.Problem, d.Move.RetryAt = problem, d.Now.Add(moveRetry)
	d.reached(d.Move.RetryAt)
}

// saved asks for the savepoint that precedes an upgrade, if one is wanted, and reports whether the upgrade may go on.
func (d *decision) saved() bool {
	if !d.Policy.SavepointFirst || d.Reverting() {
		return true
	}
	d.plan.SaveFirst = d.UpgradeSavepoint == nil
	return d.UpgradeSavepoint != nil && d.UpgradeSavepoint.Status.Phase == v1alpha1.SavepointCompleted
}

func (d *decision) savepointFailure() Problem {
	savepoint := d.UpgradeSavepoint
	if savepoint == nil || savepoint.Status.Phase != v1alpha1.SavepointFailed {
		return Problem{}
	}
	message := fmt.Sprintf("Savepoint %s failed; delete it to try again, or turn spec.upgrade.savepoint off.", savepoint.Name)
	if ready := meta.FindStatusCondition(savepoint.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
		message += " " + ready.Message
	}
	return Problem{"SavepointFailed", message}
}

// held asks for a last checkpoint, and reports whether the attempt may now be ended.
// With insist, it may also be when no such checkpoint is to be had.
func (d *decision) held(insist bool) bool {
	lead := d.lead()
	if lead == nil || !d.reached(d.Move.RetryAt) {
		return false
	}
	if d.Move.HoldSince.IsZero() {
		d.Move.HoldSince = d.Now
	}
	hold := strconv.FormatInt(d.Move.HoldSince.UnixMilli(), 10)
	failure := Problem{"CheckpointFailed", "The last checkpoint failed: " + cmp.Or(Clip(lead.Lead.CheckpointError), "it took too long.")}
	switch {
	case lead.Phase == control.Held && lead.Lead.Hold == hold:
		return true
	case lead.Lead.ReleasedHold == hold:
		d.Move.Holds++
		if !insist || d.Move.Holds < maxHolds {
			d.retryMove(failure)
			return false
		}
	case !d.reached(d.Move.HoldSince.Add(d.Revisions[d.Attempt.Revision].CheckpointTimeout + moveRetry)):
		d.plan.Hold = hold
		return false
	}
	failure.Message = "Going ahead from the checkpoint before, so some input will be read again. " + failure.Message
	d.plan.Warnings = append(d.plan.Warnings, failure)
	return true
}

// suspend takes a last checkpoint, and then removes the pods.
func (d *decision) suspend() {
	d.beginMove("", 0)
	if d.Attempt.Running() {
		step := Problem{"TakingSavepoint", "Finishing a savepoint before suspending."}
		if !d.Saving || d.reached(d.Move.Since.Add(d.Policy.Timeout)) {
			step = Problem{"Suspending", "Taking a last checkpoint before suspending."}
			if d.held(true) {
				step = Problem{}
			}
		}
		if step.Exists() {
			d.keepPods(d.Attempt.Pods)
			d.report(v1alpha1.JobRunning, Progressing, step)
			return
		}
	}
	// The sources must stay stopped until their pods are gone, so the caller leaves the last wish standing.
	d.Attempt, d.Stall = Attempt{}, Stall{}
	d.TrialSince = time.Time{}
	mayRun := func(pod Pod) bool { return !pod.Deleted || !pod.Silent && !pod.Unclaimed }
	if slices.ContainsFunc(d.Pods, mayRun) {
		d.report(v1alpha1.JobSuspended, Progressing, Problem{"StoppingPods", "Waiting for the pods to stop."})
		return
	}
	d.report(v1alpha1.JobSuspended, Ready, Problem{"Suspended", "The job is suspended and has no pods."})
}

// finished reports whether the job, as the spec has it, has read all its input.
func (d *decision) finished() bool {
	return !d.Attempt.FinishedAt.IsZero() && d.Attempt.Revision == d.Goal()
}

func (d *decision) finish() {
	d.Move = Move{}
	if !d.Suspend && !d.reached(d.Attempt.FinishedAt.Add(d.Revisions[d.Attempt.Revision].Linger)) {
		d.keepPods(d.Attempt.Pods)
	}
	if d.Rejected.Exists() {
		d.report(v1alpha1.JobFinished, Stalled, Problem{d.Rejected.Reason, "The previous version has finished. The one in the spec failed: " + d.Rejected.Message})
		return
	}
	d.report(v1alpha1.JobFinished, Ready, Problem{"Finished", "The job has read all its input and committed its output."})
}
