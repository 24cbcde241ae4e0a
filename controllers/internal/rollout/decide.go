package rollout

import (
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/control"
)

// settleTime is how long a job that kept failing must run, without a checkpoint, to count as ready.
const settleTime = 5 * time.Second

// decision is the work of one call of Decide.
type decision struct {
	World
	Ledger
	plan Plan
	// keep holds the pods that are not to be deleted.
	keep map[string]bool
}

// Decide returns the next steps toward the spec.
func Decide(ledger Ledger, world World) Plan {
	d := &decision{World: world, Ledger: ledger, keep: map[string]bool{}}
	d.noteEdits()
	if heard := d.reviewAttempt(); !heard {
		return Plan{Ledger: d.Ledger, Undecided: true}
	}
	switch {
	case d.finished():
		d.finish()
	case d.Suspend:
		d.suspend()
	case d.Attempt.Sequence == 0 && (d.Invalid.Exists() || d.Awaiting.Exists()):
		d.report(v1alpha1.JobPending, Troubled, d.Awaiting)
	default:
		d.run()
	}
	d.reportSpec()
	if len(d.plan.Create) > 0 {
		d.plan.Avoid = d.lostNodes()
	}
	if d.plan.Hold == "" {
		d.Move.HoldSince = time.Time{}
	}
	for _, pod := range d.Pods {
		if !d.keep[pod.Name] && !pod.Deleted {
			d.plan.Delete = append(d.plan.Delete, pod.Name)
		}
	}
	d.plan.Ledger = d.Ledger
	return d.plan
}

// noteEdits gives a job that was down another chance whenever its spec changes.
func (d *decision) noteEdits() {
	if d.Ledger.Generation != d.World.Generation {
		d.Ledger.Generation = d.World.Generation
		d.Stall = Stall{}
		d.forgive()
	}
	if d.Rejected.Revision != d.Target || d.Good == "" {
		d.Rejected = Rejection{}
	}
	d.expirePrior()
}

func (d *decision) forgive() { d.Failures, d.Faults, d.RetryAt = 0, 0, time.Time{} }

// run works toward the goal revision at the wanted size.
func (d *decision) run() {
	revision := d.Goal()
	if d.Stall.Revision == revision && !d.Stall.Retry {
		d.Move = Move{}
		d.keepPods(d.Attempt.Pods) // for their logs
		d.report(v1alpha1.JobFailed, Stalled, d.Stall.Problem)
		return
	}
	goal := d.staff(revision, d.Workers)
	d.keepForRollback()
	leaver := slices.IndexFunc(d.Attempt.Pods, func(name string) bool { return d.pod(name).leaving() })
	switch {
	case !d.Attempt.Alive():
		d.start(goal)
	case leaver >= 0:
		d.evacuate(goal, d.Attempt.Pods[leaver])
	case d.mustRecreate(goal) && !goal.live:
		d.stopToRecreate(goal)
	case d.Attempt.Revision != goal.revision || len(d.Attempt.Pods) != goal.size():
		d.change(goal)
	case d.secretsChanged():
		d.renewSecrets(goal)
	default:
		d.Move = Move{}
		d.reportAttempt()
	}
	if d.Attempt.Alive() {
		d.keepPods(d.Attempt.Pods)
	}
	if d.Stall.Revision == revision {
		d.report(v1alpha1.JobFailed, Stalled, d.Stall.Problem)
	}
}

// start deploys a job that is not running, as soon as pods answer and the backoff allows.
func (d *decision) start(goal lineup) {
	d.beginMove(goal.revision, goal.size())
	choices := d.choices(goal)
	for _, choice := range choices {
		if choice.live && (choice.revision != d.Attempt.Revision || d.reached(d.RetryAt)) {
			d.deploy(choice)
			return
		}
	}
	if d.mustRecreate(goal) {
		d.awaitRecreation(goal)
		return
	}
	phase, failure := v1alpha1.JobPending, d.Attempt.Ended
	if failure.Exists() {
		phase = v1alpha1.JobRecovering
	}
	switch obstacle := d.obstacle(choices[len(choices)-1]); {
	case obstacle.Exists():
		d.report(phase, d.blockedHealth(), obstacle)
	case failure.Exists():
		d.report(phase, Troubled, failure)
	default:
		d.report(phase, Progressing, startingPods(goal))
	}
}

// choices lists the lineups that could replace an attempt that is down or about to be, the best first.
// A change that is held up must not keep the job from coming back as it was.
func (d *decision) choices(goal lineup) []lineup {
	was := d.Attempt
	unchanged := was.Revision == goal.revision && len(was.Pods) == goal.size()
	stillGood := was.Revision == d.Good && d.Stall.Revision != was.Revision
	proven := was.Revision == goal.revision || stillGood
	isOver := !was.FinishedAt.IsZero() || permanent(was.Ended)
	canResume := was.Sequence != 0 && proven && !isOver
	if unchanged || !canResume {
		return []lineup{goal}
	}
	if d.mustRecreate(goal) && !was.Alive() {
		return []lineup{goal}
	}
	asBefore := d.staff(was.Revision, len(was.Pods))
	if d.Move.Preparations > 0 && goal.revision != was.Revision {
		return []lineup{asBefore}
	}
	return []lineup{goal, asBefore}
}

// deploy makes the next attempt.
func (d *decision) deploy(next lineup) {
	was := d.Attempt
	// The clock keeps sequences rising even if the last ones were lost with the operator and every pod.
	d.Sequence = max(d.Sequence+1, uint64(d.Now.UnixMilli()))
	attempt := Attempt{Sequence: d.Sequence, Revision: next.revision, Pods: next.pods, From: len(was.Pods), After: was.Ended}
	if lead := d.lead(); lead != nil && lead.Phase == control.Held {
		attempt.PausedAt = lead.Lead.HeldSince
	} else {
		attempt.PausedAt = d.Now
	}
	evacuated := was.Alive() && slices.ContainsFunc(was.Pods, func(name string) bool { return d.pod(name).leaving() })
	d.plan.Restart = evacuated || was.Ended.Exists() && !planned(was.Ended)
	switch {
	case was.Sequence == 0:
		attempt.Purpose = v1alpha1.JobStarting
	case next.revision != was.Revision && !d.Rejected.Exists():
		attempt.Purpose, attempt.After = v1alpha1.JobUpgrading, Problem{}
	case d.plan.Restart:
		attempt.Purpose = v1alpha1.JobRecovering
	case was.Ended.Reason == reasonRecreating, was.Alive() && len(was.Pods) == next.size():
		attempt.Purpose, attempt.After = v1alpha1.JobUpgrading, Problem{}
	default:
		attempt.Purpose = v1alpha1.JobRescaling
	}
	if was.Running() || next.revision != was.Revision {
		d.forgive()
	}
	d.beginTrial(next.revision)
	if next.revision == d.Good {
		d.plan.RollBackFrom, d.plan.RollBackFromEarlier = d.Trial, d.Earlier
	} else if d.Trial == next.revision && d.TrialSince.IsZero() {
		d.TrialSince = d.Now
	}
	d.Attempt, d.plan.Deploy, d.plan.Hold, d.plan.Prepare = attempt, true, "", nil
	d.SecretsChangedAt = time.Time{}
	d.keepForRollback()
	d.reportAttempt()
}

// beginTrial notes that a revision which has never checkpointed is about to replace one that has.
func (d *decision) beginTrial(revision string) {
	if d.Good == "" || revision == d.Good || revision == d.Trial {
		return
	}
	if d.Trial != "" {
		d.Earlier = append(without(d.Earlier, revision), d.Trial)
	}
	d.Trial, d.TrialSince = revision, time.Time{}
}

func (d *decision) onTrial() bool { return d.Trial != "" && d.Attempt.Revision == d.Trial }

// mayRollBack reports whether the attempt is a trial whose failure brings back the last good revision. That one would
// not find its own state after a restore, and its checkpoints would soon push out the last ones from before it.
func (d *decision) mayRollBack() bool {
	guarded := len(d.Earlier) == 0 || d.GoodGuardsEarlier
	isAutomatic := d.onTrial() && d.Policy.AutoRollback
	return isAutomatic && guarded && !d.Revisions[d.Trial].ReplacesState
}

// reportAttempt describes a live attempt.
func (d *decision) reportAttempt() {
	attempt := d.Attempt
	keepsFailing := d.Failures > 1 && !attempt.Checkpointed
	unproven := !attempt.Running() || keepsFailing && !d.reached(attempt.RanAt.Add(settleTime))
	stillStuck := attempt.After.Reason == reasonStuck && !attempt.Checkpointed
	switch {
	case stillStuck, unproven && attempt.After.Exists():
		d.report(attempt.Purpose, Troubled, attempt.After)
	case unproven:
		d.report(attempt.Purpose, Progressing, Problem{"Restoring", fmt.Sprintf("Restoring state on %s.", pods(len(attempt.Pods)))})
	case d.onTrial() && !d.Reverting():
		d.report(v1alpha1.JobUpgrading, Progressing, Problem{"AwaitingCheckpoint", "The new version runs, and has yet to complete its first checkpoint."})
	case d.stabilizing():
		d.reportStabilizing()
	case d.Rejected.Exists():
		d.report(v1alpha1.JobRunning, Stalled, Problem{d.Rejected.Reason, "The previous version runs, because the one in the spec failed: " + d.Rejected.Message})
	default:
		d.report(v1alpha1.JobRunning, Ready, Problem{"Running", fmt.Sprintf("Running on %s.", pods(len(attempt.Pods)))})
	}
}

// reportSpec lets a spec that cannot be applied stand above whatever an earlier one is doing.
func (d *decision) reportSpec() {
	phase := d.plan.Report.Phase
	switch {
	case d.Invalid.Exists() && phase == v1alpha1.JobPending:
		d.report(v1alpha1.JobFailed, Stalled, d.Invalid.and("The job neither starts nor resumes until the spec is corrected."))
	case d.Invalid.Exists() && d.Suspend:
		d.report(phase, Stalled, d.Invalid.and("Suspending works all the same, but the job will not resume until the spec is corrected."))
	case d.Invalid.Exists():
		d.report(phase, Stalled, d.Invalid)
	case d.Awaiting.Exists() && !d.Suspend:
		d.report(phase, Troubled, d.Awaiting)
	}
}

func (d *decision) report(phase v1alpha1.JobPhase, health Health, what Problem) {
	d.plan.Report = Report{Phase: phase, Reason: what.Reason, Message: what.Message, Health: health}
}

// reached reports whether a time has come, and otherwise asks to be woken then.
func (d *decision) reached(when time.Time) bool {
	if !d.Now.Before(when) {
		return true
	}
	if d.plan.Wake.IsZero() || when.Before(d.plan.Wake) {
		d.plan.Wake = when
	}
	return false
}

func pods(count int) string {
	if count == 1 {
		return "1 pod"
	}
	return fmt.Sprintf("%d pods", count)
}
