package controllers

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/autoscale"
	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/internal/control"
)

// size returns the number of pods that the job should have, after showing the autoscaler the latest figures.
func (p *jobPass) size(pods []rollout.Pod) int {
	spec, status := &p.job.Spec, &p.status
	if spec.Autoscale == nil {
		status.DesiredParallelism, p.ledger.AskedPods = 0, 0
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionAutoscaling)
		return int(spec.Parallelism)
	}
	policy, desired := p.policy.Autoscale, int(status.DesiredParallelism)
	bounded := func(pods int) int { return min(max(pods, policy.Min, 1), policy.Max) }
	if before := p.ledger.AskedPods; before != spec.Parallelism {
		// Someone has scaled the job by hand, so the autoscaler goes on from there.
		p.ledger.AskedPods, desired, p.scaler = spec.Parallelism, int(spec.Parallelism), autoscale.Scaler{}
		reason, message := "Measuring", "The autoscaler has seen no need to rescale yet."
		// A new job that leaves parallelism at its default has not asked for fewer than the minimum.
		allowed := bounded(desired)
		outOfBounds := allowed < desired || allowed > desired && before != 0
		if !spec.Autoscale.AdviceOnly && outOfBounds {
			reason, message = "OutOfBounds", fmt.Sprintf("spec.parallelism was set to %d while spec.autoscale allowed %d to %d pods, "+
				"so the job got %d; change its min or max to go further.", desired, bounded(0), policy.Max, allowed)
			p.note(true, reason, message)
		}
		p.conditions().set(v1alpha1.ConditionAutoscaling, true, reason, message)
	}
	if lead := p.ledger.Attempt.Lead(pods); lead != nil && lead.Phase == control.Running && p.ledger.Attempt.Running() {
		if decision, isNew := p.scaler.Observe(policy, lead.Attempt, lead.Lead); isNew {
			desired = decision.Pods
			p.conditions().set(v1alpha1.ConditionAutoscaling, !decision.Reason.Limited(), string(decision.Reason), decision.Message)
			p.note(decision.Reason.Limited(), string(decision.Reason), decision.Message)
		}
	}
	desired = bounded(desired)
	status.DesiredParallelism = int32(desired)
	if spec.Autoscale.AdviceOnly {
		return int(spec.Parallelism)
	}
	return desired
}
