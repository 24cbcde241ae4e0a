package controllers

import (
	"context"
	"fmt"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/rollout"
)

const (
	// filesFinalizer keeps a Savepoint until its files have been removed, or cannot be.
	filesFinalizer = "weirstream.io/delete-files"
	deletePatience = 10 * time.Minute
)

// keepFinalizer makes the finalizer follow the deletion policy, so that setting Retain frees a Savepoint at any time.
func (p *savepointPass) keepFinalizer(ctx context.Context) (changed bool, err error) {
	switch savepoint := p.savepoint; {
	case savepoint.Spec.DeletionPolicy != v1alpha1.DeletionPolicyDelete:
		return p.editFinalizers(ctx, controllerutil.RemoveFinalizer)
	case savepoint.DeletionTimestamp == nil:
		return p.editFinalizers(ctx, controllerutil.AddFinalizer)
	default:
		return false, nil
	}
}

func (p *savepointPass) editFinalizers(ctx context.Context, edit func(client.Object, string) bool) (changed bool, err error) {
	edited := p.savepoint.DeepCopy()
	changed = edit(edited, filesFinalizer)
	if !changed {
		return false, nil
	}
	return true, p.client.Patch(ctx, edited, client.MergeFromWithOptions(p.savepoint, client.MergeFromWithOptimisticLock{}))
}

// release removes the files of a deleted Savepoint, and then lets it go. When they cannot
// be removed it says so and lets go all the same, so that no namespace is held for ever.
func (p *savepointPass) release(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(p.savepoint, filesFinalizer) {
		return nil
	}
	state, err := p.deleteFiles(ctx)
	if err != nil {
		return err
	}
	if !state.done {
		if state.failure != "" {
			p.report(p.savepoint.Status.Phase, rollout.Troubled, "DeletionDelayed", state.failure)
		}
		return nil
	}
	if state.failure != "" {
		if err := p.leaveFiles(ctx, p.savepoint, p.savepoint.Status.Location, state.failure); err != nil {
			return err
		}
	}
	_, err = p.editFinalizers(ctx, controllerutil.RemoveFinalizer)
	return err
}

// ownFolder returns the folder whose files are a Savepoint's to delete, or "" if there is none.
func ownFolder(savepoint *v1alpha1.Savepoint) string {
	// A folder that the user named, and that the savepoint failed to take, may hold someone else's files.
	if savepoint.Status.Phase == v1alpha1.SavepointFailed && savepoint.Spec.URL != "" {
		return ""
	}
	return savepoint.Status.Location
}

func (p *savepointPass) deleteFiles(ctx context.Context) (taskState, error) {
	status := &p.savepoint.Status
	if ownFolder(p.savepoint) == "" {
		return taskState{done: true}, nil
	}
	source, err := p.access(ctx)
	if err != nil || source == nil {
		return taskState{done: true, failure: "The settings that lead to them were deleted first, as happens with a namespace."}, err
	}
	if writing, err := p.stillWritten(ctx); err != nil || writing {
		return taskState{}, err
	}
	var jobs v1alpha1.StreamJobList
	if err := p.client.List(ctx, &jobs, client.UnsafeDisableDeepCopy); err != nil {
		return taskState{}, err
	}
	for i := range jobs.Items {
		if job := &jobs.Items[i]; status.Phase == v1alpha1.SavepointCompleted && dependsOn(job, p.savepoint) {
			p.poll = restingPoll
			return taskState{failure: fmt.Sprintf("StreamJob %s/%s restores from this savepoint, so its files stay until that job has checkpointed.", job.Namespace, job.Name)}, nil
		}
	}
	return p.runTask(ctx, source, deleteTask, status.Location)
}

// stillWritten reports whether whoever was taking the savepoint may add files after they have been deleted.
func (p *savepointPass) stillWritten(ctx context.Context) (bool, error) {
	status := &p.savepoint.Status
	if final(status.Phase) {
		return false, nil
	}
	if status.CopyJob == "" {
		progress, taking := p.atLead()
		remain, err := p.workersRemain(ctx)
		underWay := taking && !progress.Done && progress.Error == ""
		return underWay || remain, err
	}
	var job batchv1.Job
	if err := p.client.Get(ctx, client.ObjectKey{Namespace: p.savepoint.Namespace, Name: status.CopyJob}, &job); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	state, err := p.taskState(ctx, &job)
	return !state.done, err
}

// dependsOn reports whether a job may still need a savepoint's files. A restored
// job has copied them into its own folder by the time that it has checkpointed.
func dependsOn(job *v1alpha1.StreamJob, savepoint *v1alpha1.Savepoint) bool {
	restore := job.Spec.Restore
	byName := restore.SavepointRef != nil && restore.SavepointRef.Name == savepoint.Name && job.Namespace == savepoint.Namespace
	return (byName || restoresURL(job, savepoint.Status.Location)) && stillRestoring(job)
}

func restoresURL(job *v1alpha1.StreamJob, url string) bool {
	return strings.TrimSuffix(string(job.Spec.Restore.URL), "/") == strings.TrimSuffix(url, "/")
}

func stillRestoring(job *v1alpha1.StreamJob) bool {
	if job.DeletionTimestamp != nil {
		return false
	}
	l, err := ledgerOf(job)
	if err != nil {
		return true
	}
	hasOwnState := l.Good != "" && job.Status.Location != ""
	return !hasOwnState || job.Spec.Restore.Generation > l.RestoreGeneration
}
