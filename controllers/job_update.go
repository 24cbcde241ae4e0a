package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
)

// The paced rollout has no state of its own. One job at a time has an update in its ledger, and keeps it until it has
// run well on it for the interval. An update that fails stays there, and so stops the rollout, whichever replica leads.

// exemption says why the rollout leaves a job out, or is empty.
func (p *jobPass) exemption() string {
	target := p.frozen[p.ledger.Target]
	switch {
	case updatedByHand(p.job):
		return "of the annotation " + v1alpha1.UpdatesAnnotation
	case target == nil || !target.Durable():
		return "it keeps no checkpoints and would lose its state"
	case len(p.job.Spec.Restore.DropState) > 0:
		return "spec.restore.dropState could let it drop state"
	default:
		return ""
	}
}

func updatedByHand(job *v1alpha1.StreamJob) bool {
	return strings.EqualFold(job.Annotations[v1alpha1.UpdatesAnnotation], "manual")
}

// failedUpdate explains a rejected revision that the rollout made and not the job's team, or is empty.
func (p *jobPass) failedUpdate() string {
	l := &p.ledger
	update := p.frozen[l.Update]
	if update == nil || l.Update != l.Rejected.Revision {
		return ""
	}
	return fmt.Sprintf("The operator's update to the image %s and its current defaults failed, "+
		"so the job keeps its previous version and no other job is updated. Whoever runs Weir must mend the update, "+
		"or the annotation %s=manual takes this job out of it. The failure: %s",
		update.Image(), v1alpha1.UpdatesAnnotation, l.Rejected.Message)
}

func (p *jobPass) inRollout() bool {
	active := !p.job.Spec.Suspend && p.ledger.Attempt.FinishedAt.IsZero()
	isPaced := p.options.RolloutInterval > 0 && active
	return isPaced && !p.invalid.Exists() && p.exemption() == ""
}

// runsWell reports whether the job runs its target, and has checkpointed since it last started.
func (p *jobPass) runsWell() bool {
	l := &p.ledger
	hasProgressed := l.Attempt.Running() && l.Attempt.Checkpointed
	onTarget := l.Good == l.Target && l.Attempt.Revision == l.Target && hasProgressed
	holds := func(kind string) bool { return meta.IsStatusConditionTrue(p.status.Conditions, kind) }
	isHealthy := holds(v1alpha1.ConditionReady) && holds(v1alpha1.ConditionCheckpointing)
	return onTarget && p.lead() != nil && isHealthy
}

func (p *jobPass) fitForUpdate() bool { return p.inRollout() && p.runsWell() }

// takeTurn makes this the job that is being updated, unless another is.
func (p *jobPass) takeTurn(ctx context.Context) bool {
	p.turns.Lock()
	defer p.turns.Unlock()
	for _, key := range p.jobs.names() {
		if memory := p.jobs.find(key); memory != nil && memory.updating.Load() {
			return false
		}
	}
	// A new leader may not have come to the job whose turn it is. While a namespace is loading, nobody can tell.
	var all v1alpha1.StreamJobList
	if p.client.List(ctx, &all, client.UnsafeDisableDeepCopy) != nil || slices.ContainsFunc(all.Items, p.hasTurn) {
		return false
	}
	p.updating.Store(true)
	return true
}

func (r *jobReconciler) hasTurn(job v1alpha1.StreamJob) bool {
	if memory := r.jobs.find(client.ObjectKeyFromObject(&job)); memory != nil {
		return memory.updating.Load()
	}
	l, _ := ledgerOf(&job) // a damaged one has no turn
	return l.Update != "" && job.DeletionTimestamp == nil
}

func (p *jobPass) beginUpdate(ctx context.Context) error {
	if err := p.renewTarget(ctx); err != nil {
		return err
	}
	p.ledger.Update = p.ledger.Target
	return nil
}

// followUpdate ends a job's turn when its update has proved itself, or is no longer the one to make.
func (p *jobPass) followUpdate(ctx context.Context) error {
	l := &p.ledger
	promoted := l.Good == l.Update
	proved := p.runsWell() && p.now.Sub(l.Attempt.RanAt) >= p.options.RolloutInterval
	onTrial := l.Attempt.Revision == l.Update && l.Attempt.Running()
	notBegun := !promoted && !onTrial
	switch {
	case promoted && (proved || !p.inRollout()):
		l.Update = ""
	case promoted && p.renewable():
		return p.beginUpdate(ctx) // there is no way back, and the newer image or defaults may be the repair
	case notBegun && (!p.inRollout() || p.renewable()):
		l.Target, l.Update = cmp.Or(l.Good, l.Target), ""
	}
	return nil
}
