package controllers

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/eventtime"
)

func (p *jobPass) conditions() conditions { return conditions{&p.status.Conditions, p.job.Generation} }

// folderOf returns the job's folder in storage, or "" if it has none.
func folderOf(r *revision.Revision) string {
	if r == nil || r.Config.Checkpoint.URL == "" {
		return ""
	}
	return checkpoint.JobURL(r.Config.Checkpoint.URL, r.Config.Namespace, r.Config.Name)
}

// describe brings the status in memory up to date with a plan, and with the lead of the attempt before it, which may be nil.
func (p *jobPass) describe(plan rollout.Plan, lead *control.Status) {
	status, attempt, report := &p.status, plan.Ledger.Attempt, plan.Report
	status.ObservedGeneration, status.Phase = p.job.Generation, report.Phase
	status.Selector = v1alpha1.JobLabel + "=" + p.job.Name
	status.Location = folderOf(p.frozen[stateRevision(&plan.Ledger)])
	status.Workers = attempt.Pods
	if attempt.Sequence == 0 || !attempt.RanAt.IsZero() {
		status.Parallelism = int32(len(attempt.Pods))
	}
	if plan.Restart {
		status.Restarts++
	}
	if report.Reason == string(control.ReasonStateRequired) && !p.job.Spec.Restore.Required && plan.Ledger.Good != "" {
		report.Message += ". State is required because the job has checkpointed before; to start over, set spec.restore.empty with a higher generation."
	}
	if report.Reason == "PodRefused" {
		report.Message += explainResources(report.Message, &p.job.Spec, p.frozen[plan.Ledger.Target])
	}
	rejected, failedUpdate := plan.Ledger.Rejected, p.failedUpdate()
	if failedUpdate != "" && report.Health == rollout.Stalled && report.Reason == rejected.Reason {
		report.Message = failedUpdate
	}
	p.markServed()
	p.noteChanges(plan, report)
	p.relayWarnings()

	c := p.conditions()
	c.summarize(report.Health, report.Reason, report.Message)
	if attempt.Running() {
		c.set(v1alpha1.ConditionRunning, true, "Running", "Revision "+attempt.Revision+" is processing records.")
	} else {
		c.set(v1alpha1.ConditionRunning, false, string(report.Phase), "No records are being processed.")
	}
	failedSpec := fmt.Sprintf("Revision %s failed on trial and was rolled back to %s. "+
		"To try the same spec again, change an annotation in spec.worker.podTemplate. The failure: %s",
		rejected.Revision, plan.Ledger.Goal(), rejected.Message)
	c.flag(v1alpha1.ConditionRolledBack, rejected.RolledBack, rejected.Reason, cmp.Or(failedUpdate, failedSpec))
	p.describeLag()
	p.describeRestore()
	p.describeCheckpoints(lead)
	status.Watermark = watermarkOf(lead)
	status.Records = cmp.Or(recordsOf(lead), status.Records)
	for i := range status.Conditions {
		status.Conditions[i].ObservedGeneration = p.job.Generation
	}
	slices.SortStableFunc(status.Conditions, func(a, b metav1.Condition) int { return cmp.Compare(rank(a), rank(b)) })
}

// rank puts Ready first.
func rank(condition metav1.Condition) int {
	if condition.Type == v1alpha1.ConditionReady {
		return 0
	}
	return 1
}

// noteChanges makes Events of what is new, not of every pass.
func (p *jobPass) noteChanges(plan rollout.Plan, report rollout.Report) {
	now := metav1.NewTime(p.now)
	if failure := plan.Failure; failure.Exists() {
		p.status.LastFailure = &v1alpha1.FailureStatus{Reason: failure.Reason, Message: rollout.Clip(failure.Message), Time: now}
		p.note(true, failure.Reason, failure.Message)
	}
	if rescale := plan.Rescale; rescale != nil {
		p.status.LastRescale = &v1alpha1.RescaleStatus{
			From: int32(rescale.From), To: int32(rescale.To),
			PauseMillis: rescale.Pause.Milliseconds(), Time: now,
		}
		p.note(false, "Rescaled", fmt.Sprintf("Rescaled from %d to %d pods with a pause of %d ms.", rescale.From, rescale.To, rescale.Pause.Milliseconds()))
	}
	for _, warning := range plan.Warnings {
		p.note(true, warning.Reason, warning.Message)
	}
	if rejected := plan.Ledger.Rejected; rejected.RolledBack && !meta.IsStatusConditionTrue(p.status.Conditions, v1alpha1.ConditionRolledBack) {
		p.note(true, v1alpha1.ConditionRolledBack, fmt.Sprintf("Rolling back to revision %s: %s", plan.Ledger.Goal(), rejected.Message))
	}
	was := meta.FindStatusCondition(p.status.Conditions, v1alpha1.ConditionReady)
	isNews := was == nil || was.Reason != validReason(report.Reason)
	if isNews && report.Reason != plan.Failure.Reason {
		p.note(report.Health == rollout.Troubled || report.Health == rollout.Stalled, report.Reason, report.Message)
	}
}

func (p *jobPass) describeRestore() {
	restored, asked := p.ledger.Restored, sourceOf(p.job.Spec.Restore)
	if p.restores(asked.Generation) {
		p.ledger.Applied = asked
	}
	if restored == nil {
		return
	}
	reason, message := "Empty", "The job started without state."
	switch {
	case restored.URL != "":
		reason, message = "Restored", fmt.Sprintf("The job started from %s.", restored.URL)
	case restored.Checkpoint != 0:
		reason, message = "Resumed", fmt.Sprintf("The job resumed from its own checkpoint %d.", restored.Checkpoint)
	}
	if restored.Dropped != "" {
		message += " It dropped the state of " + restored.Dropped
		was := meta.FindStatusCondition(p.status.Conditions, v1alpha1.ConditionRestored)
		announced := was != nil && strings.Contains(was.Message, message)
		wasDropped := func(step string) bool { return strings.Contains(restored.Dropped, strconv.Quote(step)) }
		if slices.ContainsFunc(p.job.Spec.Restore.DropState, wasDropped) {
			message += ", as spec.restore.dropState allows; take that out, or a later change may drop it again"
		}
		message += "."
		if !announced {
			p.note(true, "StateDropped", message)
		}
	}
	if asked.namesState() && (restored.Ignored || asked != p.ledger.Applied) {
		reason = "RestoreIgnored"
		message = fmt.Sprintf("spec.restore was ignored, because the job has state of its own; to apply it, raise spec.restore.generation above %d. %s",
			p.ledger.RestoreGeneration, message)
		if was := meta.FindStatusCondition(p.status.Conditions, v1alpha1.ConditionRestored); was == nil || was.Reason != reason {
			p.note(true, reason, message)
		}
	}
	p.conditions().set(v1alpha1.ConditionRestored, reason != "RestoreIgnored", reason, message)
}

// restoreSource is the part of spec.restore that applies once for each generation.
type restoreSource struct {
	Savepoint  string `json:"savepoint,omitempty"`
	URL        string `json:"url,omitempty"`
	Empty      bool   `json:"empty,omitempty"`
	Checkpoint int64  `json:"checkpoint,omitempty"`
	Generation int64  `json:"generation,omitempty"`
}

func (s restoreSource) namesState() bool { return s != restoreSource{Generation: s.Generation} }

func sourceOf(spec v1alpha1.RestoreSpec) restoreSource {
	source := restoreSource{URL: string(spec.URL), Empty: spec.Empty, Checkpoint: spec.Checkpoint, Generation: spec.Generation}
	if spec.SavepointRef != nil {
		source.Savepoint = spec.SavepointRef.Name
	}
	return source
}

func (p *jobPass) describeCheckpoints(lead *control.Status) {
	if lead == nil {
		return
	}
	last := lead.Lead.LastCheckpoint
	if last != nil {
		p.status.LastCheckpoint = &v1alpha1.CheckpointStatus{
			ID: int64(last.ID), Time: metav1.NewTime(last.Time), SizeBytes: last.SizeBytes, UploadedBytes: last.UploadedBytes,
			Duration: metav1.Duration{Duration: last.Duration.Round(time.Millisecond)},
		}
	}
	reason, message := "Completed", "The latest checkpoint completed."
	switch {
	case !p.frozen[stateRevision(&p.ledger.Ledger)].Durable():
		reason, message = "NotKept", "Checkpoints are not kept, so the job starts empty after any restart, rescale or upgrade; set spec.checkpoint.storage.url."
	case lead.Lead.StorageError != "":
		reason, message = "StorageUnavailable", lead.Lead.StorageError
	case lead.Lead.CheckpointError != "":
		reason, message = "CheckpointFailed", lead.Lead.CheckpointError
	case last == nil:
		return
	}
	healthy := reason == "Completed"
	was := meta.FindStatusCondition(p.status.Conditions, v1alpha1.ConditionCheckpointing)
	startsBadly := was == nil && !healthy
	hasChanged := was != nil && was.Reason != reason
	if startsBadly || hasChanged {
		p.note(!healthy, reason, message)
	}
	p.conditions().set(v1alpha1.ConditionCheckpointing, healthy, reason, message)
}

func recordsOf(lead *control.Status) *v1alpha1.RecordCounts {
	if lead == nil || len(lead.Lead.Steps) == 0 {
		return nil
	}
	return new(v1alpha1.RecordCounts(lead.Lead.Records()))
}

func watermarkOf(lead *control.Status) *v1alpha1.WatermarkStatus {
	if lead == nil || lead.Phase != control.Running {
		return nil
	}
	holder, held := lead.Lead.WatermarkHolder()
	if !held {
		return nil
	}
	status := &v1alpha1.WatermarkStatus{Source: holder.Source, Split: rollout.Clip(holder.Split)}
	if holder.Watermark != eventtime.None && holder.Watermark != eventtime.End {
		status.Time = new(metav1.NewTime(eventtime.ToTime(holder.Watermark).Truncate(time.Second)))
	}
	return status
}
