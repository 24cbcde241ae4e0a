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

// name is that of the Job which does a task for an object.
func (t task) name(object client.Object) string {
	return "weir-" + string(t) + "-" + string(object.GetUID())
}

// taskOrder asks for a task on behalf of an object.
type taskOrder struct {
	task   task
	args   []string
	object client.Object
	// access is the spec whose identity and credentials reach the storage.
	access *v1alpha1.StreamJobSpec
	image  string
	// outlives means that the Job does not go with the object.
	outlives bool
}

// pursue starts a task unless it has been, and says how it stands.
func (k kube) pursue(ctx context.Context, order taskOrder) (taskState, error) {
	job := &batchv1.Job{}
	job.Namespace, job.Name = order.object.GetNamespace(), order.task.name(order.object)
	err := k.client.Get(ctx, client.ObjectKeyFromObject(job), job)
	if err == nil {
		return k.taskState(ctx, job)
	}
	if !apierrors.IsNotFound(err) {
		return taskState{}, err
	}
	pod, err := podspec.Task(order.access, order.image, slices.Concat([]string{string(order.task)}, order.args)...)
	if err != nil {
		return taskState{done: true, failure: err.Error()}, nil
	}
	job.Spec = batchv1.JobSpec{
		Template: pod, BackoffLimit: new(int32(1)), TTLSecondsAfterFinished: new(int32(time.Hour.Seconds())),
	}
	if order.task == deleteTask {
		job.Spec.ActiveDeadlineSeconds = new(int64(deletePatience.Seconds()))
	}
	if order.outlives {
		err = client.IgnoreAlreadyExists(k.client.Create(ctx, job))
	} else {
		err = k.create(ctx, order.object, job)
	}
	if refusal(err) {
		return taskState{done: true, failure: "The API server refuses the Job that would do it: " + err.Error()}, nil
	}
	return taskState{}, err
}

func (k kube) taskState(ctx context.Context, job *batchv1.Job) (taskState, error) {
	var pods corev1.PodList
	ofJob := client.MatchingLabels{batchv1.ControllerUidLabel: string(job.UID)}
	if err := k.direct.List(ctx, &pods, client.InNamespace(job.Namespace), ofJob); err != nil {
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
	err := k.client.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground))
	return taskState{done: true, failure: cmp.Or(state.failure, "Job "+job.Name+" did not start; its Events say why.")}, client.IgnoreNotFound(err)
}
