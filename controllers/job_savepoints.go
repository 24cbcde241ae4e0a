package controllers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/rollout"
)

// triggerLabel says why the operator made a Savepoint. Retention touches only those that the schedule made.
const (
	triggerLabel    = "weirstream.io/trigger"
	triggerSchedule = "schedule"
	triggerUpgrade  = "upgrade"
)

func (p *jobPass) upgradeSavepointName() string { return p.job.Name + "-before-" + p.ledger.Target }

// makeSavepoints creates those that an upgrade or the schedule asks for. They
// have no owner, because a backup must outlive the deletion of its job.
func (p *jobPass) makeSavepoints(ctx context.Context, plan rollout.Plan) error {
	if plan.SaveFirst {
		return client.IgnoreAlreadyExists(p.client.Create(ctx, p.newSavepoint(p.upgradeSavepointName(), triggerUpgrade)))
	}
	if p.policy.Schedule == nil {
		p.ledger.ScheduleFrom = time.Time{}
		return nil
	}
	scheduled := slices.DeleteFunc(slices.Clone(p.savepoints), func(s v1alpha1.Savepoint) bool {
		return s.Labels[triggerLabel] != triggerSchedule || s.DeletionTimestamp != nil
	})
	for _, savepoint := range expired(scheduled, p.policy.RetainSavepoints) {
		if err := p.client.Delete(ctx, &savepoint); client.IgnoreNotFound(err) != nil {
			return err
		}
	}

	if p.ledger.ScheduleFrom.IsZero() {
		p.ledger.ScheduleFrom = p.now
	}
	// However many times were missed, one savepoint makes up for them.
	due := p.policy.Schedule.Next(p.ledger.ScheduleFrom)
	busy := slices.ContainsFunc(scheduled, func(s v1alpha1.Savepoint) bool { return !final(s.Status.Phase) })
	isDue := !due.IsZero() && !p.now.Before(due)
	runs := p.ledger.Attempt.Running() && !p.job.Spec.Suspend
	if !isDue || busy || !runs {
		return nil
	}
	savepoint := p.newSavepoint(fmt.Sprintf("%s-%s", p.job.Name, due.UTC().Format("20060102-150405")), triggerSchedule)
	savepoint.Spec.DeletionPolicy = v1alpha1.DeletionPolicyDelete
	if folder := p.job.Spec.Savepoints.URL; folder != "" {
		savepoint.Spec.URL = v1alpha1.StorageURL(strings.TrimSuffix(string(folder), "/") + "/" + savepoint.Name)
	}
	if err := p.client.Create(ctx, savepoint); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	p.ledger.ScheduleFrom, p.status.LastScheduleTime = p.now, new(metav1.NewTime(due))
	return nil
}

func (p *jobPass) newSavepoint(name, trigger string) *v1alpha1.Savepoint {
	return &v1alpha1.Savepoint{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.job.Namespace, Name: name, Labels: map[string]string{v1alpha1.JobLabel: p.job.Name, triggerLabel: trigger}},
		Spec:       v1alpha1.SavepointSpec{JobRef: v1alpha1.LocalRef{Name: p.job.Name}},
	}
}

// expired picks the scheduled savepoints to delete. It keeps the newest that completed, so that
// failures never push out a good one, and a failed one only while none has ended after it.
func expired(scheduled []v1alpha1.Savepoint, retain int) []v1alpha1.Savepoint {
	byNameDescending := func(a, b v1alpha1.Savepoint) int { return strings.Compare(b.Name, a.Name) }
	newestFirst := slices.SortedFunc(slices.Values(scheduled), byNameDescending)
	var old []v1alpha1.Savepoint
	completed, ended := 0, 0
	for _, savepoint := range newestFirst {
		if !final(savepoint.Status.Phase) {
			continue
		}
		ended++
		if savepoint.Status.Phase == v1alpha1.SavepointCompleted {
			completed++
			if completed > retain {
				old = append(old, savepoint)
			}
		} else if ended > 1 {
			old = append(old, savepoint)
		}
	}
	return old
}
