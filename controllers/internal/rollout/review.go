package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/control"
)

// The ways for an attempt to end besides those that workers report.
const (
	reasonEvicted      = "PodDeleted"
	reasonOvertaken    = "OperatorRestarted"
	reasonRecreating   = "Recreating"
	reasonNoCheckpoint = "UpgradeTimeout"
	reasonStuck        = "NoProgress"
	reasonLost         = string(control.ReasonWorkerLost)
	reasonStorage      = string(control.ReasonStorage)
)

const (
	// doubtTime lets the real cause arrive when a worker says only that it lost a peer.
	doubtTime = 300 * time.Millisecond
	// healthyTime is how long an attempt must run for its failure to start a new count.
	healthyTime = time.Minute
	// slowRetry is the longest wait for storage to come back, and the wait before a stalled job is tried again.
	slowRetry = 30 * time.Second
)

// Lead returns the status of an attempt's lead, or nil if it has sent none for that attempt.
func (a Attempt) Lead(pods []Pod) *control.Status {
	for _, pod := range pods {
		isFirst := len(a.Pods) > 0 && pod.Name == a.Pods[0]
		inAttempt := pod.Status != nil && pod.Status.Sequence == a.Sequence
		if isFirst && inAttempt && pod.Status.Lead != nil {
			return pod.Status
		}
	}
	return nil
}

func (d *decision) lead() *control.Status { return d.Attempt.Lead(d.Pods) }

// reviewAttempt brings the ledger up to date with the workers. It returns false if it cannot tell yet.
func (d *decision) reviewAttempt() (heard bool) {
	overtaken := false
	for _, pod := range d.Pods {
		if pod.Status != nil {
			d.Sequence = max(d.Sequence, pod.Status.Sequence)
			overtaken = overtaken || pod.Status.Sequence > d.Attempt.Sequence
		}
	}
	if !d.Attempt.Alive() {
		d.explainLoss()
		return true
	}
	if overtaken {
		d.Attempt.Ended = Problem{reasonOvertaken, "The operator restarted in the middle of a deployment, so it deploys again."}
		return true
	}
	if lead := d.lead(); lead != nil {
		d.noteProgress(lead)
	}
	if !d.Attempt.Alive() {
		return true
	}
	if cause := d.cause(); cause.Exists() {
		awaits := d.awaitSavepoint(cause)
		if !awaits {
			d.end(cause)
		}
		return true
	}
	return !slices.ContainsFunc(d.Attempt.Pods, func(name string) bool { return d.pod(name).Status == nil })
}

func (d *decision) noteProgress(status *control.Status) {
	attempt, lead := &d.Attempt, status.Lead
	ran := status.Phase == control.Running || status.Phase == control.Held || status.Phase == control.Finished
	if attempt.RanAt.IsZero() && (ran || lead.LastCheckpoint != nil) {
		attempt.RanAt, d.Restored, d.Stall = d.Now, new(lead.Restored), Stall{}
		if attempt.From != 0 && attempt.From != len(attempt.Pods) {
			d.plan.Rescale = &Rescale{From: attempt.From, To: len(attempt.Pods), Pause: max(lead.RunningSince.Sub(attempt.PausedAt), 0)}
		}
		if attempt.Revision == d.Good {
			d.endTrials() // the claim went through, so no trial has checkpointed, and now none will
		}
	}
	if !attempt.Checkpointed && (lead.LastCheckpoint != nil || status.Phase == control.Finished) {
		attempt.Checkpointed = true
		before := d.Good
		d.promote(attempt.Revision)
		d.keepPrior(before, lead.Restored)
		d.RestoreGeneration = max(d.RestoreGeneration, lead.Restored.Generation)
	}
	if attempt.Revision == d.Good {
		d.GoodGuardsEarlier = status.GuardsEarlier
	}
	if status.Phase == control.Finished {
		attempt.FinishedAt = d.Now
	}
}

// promote notes that a revision has checkpointed, so that there is no way back to the one before.
func (d *decision) promote(revision string) {
	if revision != d.Good {
		d.Prior, d.GoodSince = "", time.Time{}
	}
	d.Good, d.GoodGuardsEarlier, d.Earlier = revision, false, without(d.Earlier, revision)
	d.RestoreGeneration = max(d.RestoreGeneration, d.Revisions[revision].RestoreGeneration)
	if d.Trial == revision {
		d.endTrials()
	}
	if d.Rejected.Revision == revision && !d.Reverting() {
		d.Rejected = Rejection{}
	}
}

// cause returns why the attempt has ended, if it has. A worker's own account counts most.
func (d *decision) cause() Problem {
	var own, leaving, evicted, lost, hearsay Problem
	for _, name := range d.Attempt.Pods {
		pod := d.pod(name)
		if status := pod.Status; status != nil && status.Sequence == d.Attempt.Sequence && status.Failure != nil {
			if failure := problemOf(status.Failure); failure.Reason == reasonLost {
				hearsay = cmp.Or(hearsay, failure)
			} else {
				own = cmp.Or(own, failure)
			}
		}
		if pod.leaving() {
			leaving = Problem{reasonEvicted, fmt.Sprintf("Pod %s was deleted or evicted.", name)}
			wasReached := pod.Status != nil || pod.Down || pod.Silent
			if !pod.Live && wasReached {
				evicted = leaving
			}
		} else {
			lost = cmp.Or(lost, d.loss(pod))
		}
	}
	if cause := cmp.Or(own, evicted, lost); cause.Exists() {
		return cause
	}
	if hearsay.Exists() {
		if d.Attempt.DoubtedAt.IsZero() {
			d.Attempt.DoubtedAt = d.Now
		}
		if d.reached(d.Attempt.DoubtedAt.Add(doubtTime)) {
			return cmp.Or(leaving, hearsay)
		}
	}
	if d.mayRollBack() && d.reached(d.TrialSince.Add(d.Policy.Timeout)) {
		message := fmt.Sprintf("It completed no checkpoint within %s (spec.upgrade.timeout).", d.Policy.Timeout)
		return Problem{reasonNoCheckpoint, message}
	}
	return Problem{}
}

// loss returns how a member of the attempt was lost, if it was.
func (d *decision) loss(pod Pod) Problem {
	behind := pod.Live && !pod.Deploying && pod.Status.Sequence < d.Attempt.Sequence
	isGone := pod.Dead || pod.Down && !pod.Live
	switch {
	case behind && pod.DeployError != "":
		return Problem{reasonLost, fmt.Sprintf("Pod %s did not take its deployment: %s", pod.Name, pod.DeployError)}
	case behind || isGone:
		return stopped(pod)
	case pod.Silent:
		return Problem{reasonLost, fmt.Sprintf("Pod %s stopped answering.", pod.Name)}
	default:
		return Problem{}
	}
}

func stopped(pod Pod) Problem {
	return Problem{reasonLost, fmt.Sprintf("The worker in pod %s %s", pod.Name, cmp.Or(pod.Exit, "stopped."))}
}

// explainLoss improves on "a peer was lost" once the kubelet, which is slower, tells how the container ended.
func (d *decision) explainLoss() {
	if d.Attempt.Ended.Reason != reasonLost {
		return
	}
	for _, name := range d.Attempt.Pods {
		pod := d.pod(name)
		if !pod.exited() {
			continue
		}
		if cause := stopped(pod); cause != d.Attempt.Ended {
			d.Attempt.Ended, d.plan.Failure = cause, cause
			d.considerReverting(cause)
		}
		return
	}
}

// awaitSavepoint takes back an attempt that has only shown that the job needs its missing Savepoint, and reports whether it did.
func (d *decision) awaitSavepoint(cause Problem) bool {
	revision := d.Attempt.Revision
	missing := d.Revisions[revision].Missing
	if !missing.Exists() || d.Good != "" || cause.Reason != string(control.ReasonStateRequired) {
		return false
	}
	d.Unresumable, d.Attempt = revision, Attempt{}
	if revision == d.Target {
		d.Awaiting = cmp.Or(d.Awaiting, missing)
	}
	return true
}

// end records a failure, and decides between restarting, rolling back and stalling.
func (d *decision) end(cause Problem) {
	attempt := &d.Attempt
	attempt.Ended, d.plan.Failure = cause, cause
	reason := control.Reason(cause.Reason)
	displaced := reason == control.ReasonFenced || reason == control.ReasonForeignOwner
	outside := reason == control.ReasonStorage || reason == control.ReasonSuperseded
	isTrialsFault := func() bool { return !outside || d.reached(d.TrialSince.Add(d.Policy.Timeout)) }
	wouldRollBack := d.onTrial() && d.Policy.AutoRollback
	switch {
	case cause.Reason == reasonEvicted:
		return
	case reason == control.ReasonRollbackRefused && d.Trial != "":
		// One of the trials has checkpointed. If it is not the oldest, the return to that one is refused in its turn.
		d.promote(slices.Concat(d.Earlier, []string{d.Trial})[0])
		return
	case d.mayRollBack() && !displaced && isTrialsFault():
		if attempt.Revision == d.Goal() {
			d.reject(Rejection{Problem: cause, Revision: attempt.Revision, RolledBack: true})
		}
		return
	case wouldRollBack && d.Revisions[d.Trial].ReplacesState && d.Failures == 0:
		d.plan.Warnings = append(d.plan.Warnings, Problem{"NotRolledBack", "The new version is not rolled back, because spec.restore replaces the job's state. " +
			"Fix it, or return to the state from before with status.lastCheckpoint.id in spec.restore.checkpoint and a higher generation."})
	}

	if !outside && !displaced {
		d.considerReverting(cause)
	}
	if attempt.Checkpointed && (cause.Reason == reasonLost || d.Now.Sub(attempt.RanAt) >= healthyTime) {
		d.forgive()
	}
	d.Failures++
	if !outside {
		d.Faults++
	}
	wait := d.Policy.Wait(d.Failures)
	switch limit := d.Policy.Limit; {
	case permanent(cause):
		// A missing file or savepoint can be put right without touching the spec.
		retry := reason == control.ReasonInvalidJob || reason == control.ReasonStateRequired || reason == control.ReasonDamagedState
		d.Stall, wait = Stall{Problem: cause, Revision: attempt.Revision, Retry: retry}, slowRetry
	case outside:
		wait = min(wait, slowRetry)
	case limit != nil && d.Faults > *limit:
		message := fmt.Sprintf("Gave up after %d restarts in a row (spec.restart.limit); edit the spec to try again. The last failure: %s", *limit, cause.Message)
		d.Stall = Stall{Problem: Problem{"RestartLimit", message}, Revision: attempt.Revision}
	}
	d.RetryAt = d.Now.Add(wait)
}

// planned reports whether the operator itself ended an attempt, so that the next is no restart.
func planned(cause Problem) bool {
	return cause.Reason == reasonOvertaken || cause.Reason == reasonRecreating
}

func permanent(cause Problem) bool {
	switch cause.Reason {
	case "", reasonEvicted, reasonOvertaken, reasonRecreating, reasonNoCheckpoint, reasonStuck:
		return false
	default:
		return (&control.Failure{Reason: control.Reason(cause.Reason)}).Permanent()
	}
}

func problemOf(failure *control.Failure) Problem {
	if failure.Stuck {
		return Problem{Reason: reasonStuck, Message: Clip(failure.Message)}
	}
	return Problem{Reason: string(failure.Reason), Message: Clip(failure.Message)}
}
