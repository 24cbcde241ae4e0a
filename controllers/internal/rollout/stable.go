package rollout

import (
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/control"
)

// A revision that has checkpointed has committed output, so nothing may go back to the state from before it.
// For upgrade.stableFor the revision before it is kept all the same. If that has to return, it
// does so as an upgrade would: on trial, and from the newest checkpoint, which it may refuse.

// keepPrior begins upgrade.stableFor if the Target has just replaced another good revision.
func (d *decision) keepPrior(before string, restored control.Restored) {
	upgraded := before != "" && before != d.Good && d.Good == d.Target
	// The old version would not miss state that is gone, but carry on without it.
	sameGeneration := d.Revisions[before].RestoreGeneration == d.Revisions[d.Good].RestoreGeneration
	stateKept := sameGeneration && restored.Dropped == ""
	watchesUpgrades := d.Policy.StableFor > 0 && d.Policy.AutoRollback
	if upgraded && stateKept && watchesUpgrades {
		d.Prior, d.GoodSince = before, d.Now
	}
}

func (d *decision) expirePrior() {
	if d.Prior == "" && d.Rejected.Revision == d.Good {
		d.Rejected = Rejection{} // there is nothing to return to
	}
	if d.Prior == "" || d.Reverting() {
		return
	}
	if !d.Policy.AutoRollback || d.reached(d.GoodSince.Add(d.Policy.StableFor)) {
		d.Prior, d.GoodSince = "", time.Time{}
	}
}

// stabilizing reports whether the attempt's failure would bring Prior back.
func (d *decision) stabilizing() bool {
	runsGoodTarget := d.Attempt.Revision == d.Good && d.Good == d.Target
	return d.Prior != "" && !d.Reverting() && runsGoodTarget
}

func (d *decision) reportStabilizing() {
	until := d.GoodSince.Add(d.Policy.StableFor).UTC().Format(time.RFC3339)
	message := fmt.Sprintf("The new version has checkpointed, and is on trial until %s (spec.upgrade.stableFor).", until)
	d.report(v1alpha1.JobUpgrading, Progressing, Problem{"Stabilizing", message})
}

// considerReverting rejects a stabilizing revision that has failed. A lost node says nothing against it.
func (d *decision) considerReverting(cause Problem) {
	crashed := func(name string) bool {
		pod := d.pod(name)
		return pod.exited() && !pod.Dead
	}
	if d.stabilizing() && (cause.Reason != reasonLost || slices.ContainsFunc(d.Attempt.Pods, crashed)) {
		d.Rejected = Rejection{Problem: cause, Revision: d.Good, RolledBack: true}
	}
}

// reject gives up on the goal revision. If that is Prior, the one in the spec is all that is left.
func (d *decision) reject(rejection Rejection) {
	if !d.Reverting() {
		d.Rejected = rejection
		return
	}
	d.Rejected, d.Prior, d.GoodSince = Rejection{}, "", time.Time{}
	message := "The new version has failed but stays, because the one before cannot take over: " + rejection.Message
	d.plan.Warnings = append(d.plan.Warnings, Problem{"NotRolledBack", message})
}
