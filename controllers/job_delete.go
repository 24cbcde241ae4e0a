package controllers

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/rollout"
)

// deletesState reports whether the job's checkpoints are to go with it.
func (r *jobReconciler) deletesState(job *v1alpha1.StreamJob) bool {
	policy := job.Spec.Checkpoint.DeletionPolicy
	if policy == "" && r.defaults.mistake != nil {
		return controllerutil.ContainsFinalizer(job, filesFinalizer) // as it was, until the defaults can be read
	}
	return cmp.Or(policy, r.defaults.settings.Checkpoint.DeletionPolicy) == v1alpha1.DeletionPolicyDelete
}

// setFinalizer gives a job the finalizer or takes it away, unless the job has changed since it was read.
func (r *jobReconciler) setFinalizer(ctx context.Context, job *v1alpha1.StreamJob, wanted bool) error {
	edit, edited := controllerutil.RemoveFinalizer, job.DeepCopy()
	if wanted {
		edit = controllerutil.AddFinalizer
	}
	changed := edit(edited, filesFinalizer)
	if !changed {
		return nil
	}
	err := r.client.Patch(ctx, edited, client.MergeFromWithOptions(job, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) {
		return nil // the next pass sees the newer job
	}
	return client.IgnoreNotFound(err)
}

// release removes the checkpoints of a deleted job that asks for that, and then lets it go. When they
// cannot be removed it says so and lets go all the same. Setting the policy Retain frees the job at any time.
func (r *jobReconciler) release(ctx context.Context, job *v1alpha1.StreamJob) (reconcile.Result, error) {
	if !controllerutil.ContainsFinalizer(job, filesFinalizer) {
		return reconcile.Result{}, nil
	}
	again, folder := reconcile.Result{RequeueAfter: busyPoll}, job.Status.Location
	if r.deletesState(job) && folder != "" && !strings.HasPrefix(folder, "memory://") {
		state, err := r.deleteState(ctx, job)
		switch {
		case err != nil:
		case !state.done:
			return again, r.reportDeletion(ctx, job, state.failure)
		case state.failure != "":
			err = r.leaveFiles(ctx, job, folder, state.failure)
		}
		if err != nil {
			return reconcile.Result{}, err
		}
	}
	return again, r.setFinalizer(ctx, job, false)
}

func (r *jobReconciler) deleteState(ctx context.Context, job *v1alpha1.StreamJob) (taskState, error) {
	if stopped, err := r.stopWorkers(ctx, job); err != nil || !stopped {
		return taskState{}, err
	}
	if job.Spec.Checkpoint.DeletionPolicy == "" && r.defaults.mistake != nil {
		return taskState{failure: "The operator's defaults have a mistake, so it cannot tell whether " +
			"the checkpoints are to go; set spec.checkpoint.deletionPolicy."}, nil
	}
	if reader, err := r.readerOf(ctx, job); err != nil || reader != "" {
		return taskState{failure: reader}, err
	}
	access, err := r.accessOf(ctx, job)
	if err != nil {
		return taskState{}, err
	}
	// A deletion in the foreground would collect a Job that the StreamJob owns, before it has done its work.
	return r.pursue(ctx, taskOrder{
		task: deleteTask, args: []string{job.Status.Location, "--job", "--owner", string(job.UID)},
		object: job, access: access, image: r.options.WorkerImage, outlives: true,
	})
}

// stopWorkers deletes the pods, which the garbage collector spares while a finalizer holds their job.
func (r *jobReconciler) stopWorkers(ctx context.Context, job *v1alpha1.StreamJob) (stopped bool, err error) {
	var pods corev1.PodList
	ofJob := client.MatchingLabels{v1alpha1.JobLabel: job.Name}
	err = r.client.List(ctx, &pods, client.InNamespace(job.Namespace), ofJob)
	stopped = true
	for i := 0; i < len(pods.Items) && err == nil; i++ {
		pod := &pods.Items[i]
		stopped = stopped && overstaying(pod)
		if pod.DeletionTimestamp == nil {
			err = client.IgnoreNotFound(r.client.Delete(ctx, pod))
		}
	}
	return stopped, err
}

// readerOf says who still needs the job's checkpoints, if anyone does.
func (r *jobReconciler) readerOf(ctx context.Context, job *v1alpha1.StreamJob) (string, error) {
	var savepoints v1alpha1.SavepointList
	err := r.client.List(ctx, &savepoints, client.InNamespace(job.Namespace), client.MatchingFields{byJob: job.Name})
	if err != nil {
		return "", err
	}
	for _, savepoint := range savepoints.Items {
		if savepoint.Status.Phase == v1alpha1.SavepointInProgress {
			return fmt.Sprintf("The checkpoints stay until Savepoint %s has been taken.", savepoint.Name), nil
		}
	}
	var jobs v1alpha1.StreamJobList
	if err := r.client.List(ctx, &jobs, client.UnsafeDisableDeepCopy); err != nil {
		return "", err
	}
	for i := range jobs.Items {
		if heir := &jobs.Items[i]; restoresURL(heir, job.Status.Location) && stillRestoring(heir) {
			return fmt.Sprintf("StreamJob %s/%s restores from this job, so the checkpoints stay until it has its own.",
				heir.Namespace, heir.Name), nil
		}
	}
	return "", nil
}

// accessOf returns the settings that last reached the job's storage. A deletion in the foreground takes those first.
func (r *jobReconciler) accessOf(ctx context.Context, job *v1alpha1.StreamJob) (*v1alpha1.StreamJobSpec, error) {
	l, _ := ledgerOf(job) // a damaged one must not hold the job
	if id := stateRevision(&l.Ledger); id != "" {
		source, err := r.revisions.Load(ctx, job.Namespace, revisionName(job, id))
		if err == nil {
			return &source.Spec, nil
		}
		if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	spec, err := r.defaults.settings.Apply(&job.Spec)
	if err != nil {
		return &job.Spec, nil // its task then fails, and says why
	}
	return spec, nil
}

func (r *jobReconciler) reportDeletion(ctx context.Context, job *v1alpha1.StreamJob, obstacle string) error {
	reported := job.DeepCopy()
	status := &reported.Status
	status.ObservedGeneration, status.Phase = job.Generation, v1alpha1.JobSuspended
	status.Parallelism, status.Workers = 0, nil
	c := conditions{&status.Conditions, job.Generation}
	c.set(v1alpha1.ConditionRunning, false, "Deleting", "No records are being processed.")
	if obstacle == "" {
		c.summarize(rollout.Progressing, "Deleting", "Stopping the job and deleting "+status.Location+".")
	} else {
		c.summarize(rollout.Troubled, "DeletionDelayed", obstacle)
	}
	if equality.Semantic.DeepEqual(status, &job.Status) {
		return nil
	}
	return client.IgnoreNotFound(r.client.Status().Patch(ctx, reported, client.MergeFrom(job)))
}
