package controllers

import (
	"cmp"
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/podspec"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/internal/rollout"
)

// task is a `weir state` command. It runs as a Job with the StreamJob's credentials, which the operator never has.
type task string

const (
	copyTask   task = "copy"
	deleteTask task = "delete"
)

// startPatience is how long a task's pod may take to start, say because a Secret is missing.
const startPatience = 3 * time.Minute

// taskState is how a task stands. While it is not done, failure says what holds it up.
type taskState struct {
	done    bool
	failure string
	report  podspec.TaskReport
}

func (p *savepointPass) taskName(t task) string {
	return "weir-" + string(t) + "-" + string(p.savepoint.UID)
}

// access returns the settings that reach the savepoint's storage, or nil once they have been deleted, as with their namespace.
func (p *savepointPass) access(ctx context.Context) (*revision.Revision, error) {
	source, err := p.revisions.Load(ctx, p.savepoint.Namespace, p.accessName())
	return source, client.IgnoreNotFound(err)
}

func (p *savepointPass) followCopy(ctx context.Context) error {
	source, err := p.access(ctx)
	if err != nil {
		return err
	}
	if source == nil {
		p.fail("CopyFailed", "ControllerRevision "+p.accessName()+", which leads to the job's storage, has been deleted.")
		return nil
	}
	state, err := p.runTask(ctx, source, copyTask, folderOf(source), p.savepoint.Status.Location)
	switch {
	case err != nil:
		return err
	case state.done && state.failure != "":
		p.fail("CopyFailed", state.failure)
	case state.done:
		p.complete(state.report.CheckpointID, state.report.SizeBytes)
	case state.failure != "":
		p.report(v1alpha1.SavepointInProgress, rollout.Troubled, "CopyDelayed", state.failure)
	}
	return nil
}

// runTask starts a task unless it has been, and says how it stands.
func (p *savepointPass) runTask(ctx context.Context, source *revision.Revision, t task, urls ...string) (taskState, error) {
	job := &batchv1.Job{}
	err := p.client.Get(ctx, client.ObjectKey{Namespace: p.savepoint.Namespace, Name: p.taskName(t)}, job)
	if !apierrors.IsNotFound(err) {
		if err != nil {
			return taskState{}, err
		}
		return p.taskState(ctx, job)
	}
	pod, err := podspec.Task(&source.Spec, p.image, slices.Concat([]string{string(t)}, urls, []string{"--id", string(p.savepoint.UID)})...)
	if err != nil {
		return taskState{}, err
	}
	job = &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: p.taskName(t)},
		Spec:       batchv1.JobSpec{Template: pod, BackoffLimit: new(int32(1)), TTLSecondsAfterFinished: new(int32(time.Hour.Seconds()))},
	}
	if t == deleteTask {
		job.Spec.ActiveDeadlineSeconds = new(int64(deletePatience.Seconds()))
	}
	if err = p.create(ctx, p.savepoint, job); refusal(err) {
		return taskState{done: true, failure: "The API server refuses the Job that would do it: " + err.Error()}, nil
	}
	return taskState{}, err
}

func (p *savepointPass) taskState(ctx context.Context, job *batchv1.Job) (taskState, error) {
	var pods corev1.PodList
	if err := p.direct.List(ctx, &pods, client.InNamespace(job.Namespace), client.MatchingLabels{batchv1.ControllerUidLabel: string(job.UID)}); err != nil {
		return taskState{}, err
	}
	var state taskState
	started := false
	for i := range pods.Items {
		diagnosis, report := podspec.Diagnose(&pods.Items[i]), podspec.ReportOf(&pods.Items[i])
		started = started || diagnosis.Running || report != nil
		switch {
		case report == nil:
			state.failure = cmp.Or(state.failure, diagnosis.Message)
		case report.Error == "":
			return taskState{done: true, report: *report}, nil
		default:
			state.failure = report.Error
		}
	}
	for _, condition := range job.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobComplete:
			return taskState{done: true}, nil // its pod, and so its figures, have been cleaned away
		case condition.Type == batchv1.JobFailed:
			return taskState{done: true, failure: cmp.Or(state.failure, condition.Message)}, nil
		}
	}
	if started || time.Since(job.CreationTimestamp.Time) < startPatience {
		return state, nil
	}
	// The Job must not succeed later, when the Savepoint has been called failed.
	err := p.client.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground))
	return taskState{done: true, failure: cmp.Or(state.failure, "Job "+job.Name+" did not start; its Events say why.")}, client.IgnoreNotFound(err)
}
