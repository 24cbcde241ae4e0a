package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/controllers/internal/scope"
)

const (
	caretakerPoll  = 10 * time.Second
	reasonUnserved = "Unserved"
)

// caretaker looks after what lies outside the operator's scope: it says so in the status of jobs that the operator
// used to serve, and it keeps Weir's finalizer from holding a namespace that is being deleted.
//
// It works with the ClusterRole weir-caretaker, because a namespace's RoleBinding is gone by then.
type caretaker struct {
	kube
	// authority is the fingerprint by which jobs are known whose ledger is too old to name their operator.
	authority string
}

// Start sweeps until ctx ends.
func (c caretaker) Start(ctx context.Context) error {
	const consequence = "Jobs that are not served may keep a stale status, and their finalizers may hold a namespace"
	return repeat(caretakerPoll, consequence, func(ctx context.Context) error {
		return errors.Join(c.markFormerJobs(ctx), c.freeNamespaces(ctx))
	})(ctx)
}

func (c caretaker) markFormerJobs(ctx context.Context) error {
	var elsewhere []fields.Selector
	for namespace, standing := range c.scope.Standings() {
		if standing == scope.Served {
			elsewhere = append(elsewhere, fields.OneTermNotEqualSelector("metadata.namespace", namespace))
		}
	}
	var jobs v1alpha1.StreamJobList
	unserved := client.MatchingFieldsSelector{Selector: fields.AndSelectors(elsewhere...)}
	if err := c.direct.List(ctx, &jobs, unserved); err != nil {
		return err
	}
	var errs []error
	for i := range jobs.Items {
		job := &jobs.Items[i]
		if !c.servedLast(job) {
			continue
		}
		switch c.scope.Of(job.Namespace) {
		case scope.Outside:
			errs = append(errs, c.markUnserved(ctx, job, "no longer serves this namespace"))
		case scope.Refused:
			errs = append(errs, c.markUnserved(ctx, job, "has lost its rights in this namespace"))
		}
	}
	return errors.Join(errs...)
}

// servedLast reports whether no other operator has served a job since this one.
func (c caretaker) servedLast(job *v1alpha1.StreamJob) bool {
	l, _ := ledgerOf(job) // a damaged one names nobody
	if l.Operator != "" {
		return l.Operator == c.home
	}
	return c.authority != "" && l.Certificate.Authority == c.authority
}

// markUnserved replaces all that a status claims of the present. Any operator can go on from its ledger.
func (c caretaker) markUnserved(ctx context.Context, job *v1alpha1.StreamJob, cause string) error {
	if job.Status.Phase == v1alpha1.JobUnknown {
		return nil
	}
	message := fmt.Sprintf("The Weir operator in %s %s. "+
		"Pods that run go on, but none is replaced, and no edit takes effect.", c.home, cause)
	marked := job.DeepCopy()
	status := &marked.Status
	status.Phase, status.Watermark = v1alpha1.JobUnknown, nil
	conditions{&status.Conditions, job.Generation}.summarize(rollout.Stalled, reasonUnserved, message)
	watched := []string{v1alpha1.ConditionRunning, v1alpha1.ConditionCheckpointing, v1alpha1.ConditionAutoscaling}
	for _, kind := range watched {
		if meta.FindStatusCondition(status.Conditions, kind) != nil {
			meta.SetStatusCondition(&status.Conditions, metav1.Condition{
				Type: kind, Status: metav1.ConditionUnknown, ObservedGeneration: job.Generation,
				Reason: reasonUnserved, Message: "No operator watches the job.",
			})
		}
	}
	return c.client.Status().Patch(ctx, marked, client.MergeFromWithOptions(job, client.MergeFromWithOptimisticLock{}))
}

// markServed is the other half of markUnserved: it names the operator, and takes back the mark.
func (p *jobPass) markServed() {
	p.ledger.Operator = p.home
	if p.job.Status.Phase != v1alpha1.JobUnknown {
		return
	}
	p.note(false, "ServedAgain", "The operator serves the job again, after a time in which none did.")
	p.stored = p.job.Status // the mark may have been written since the job was recalled
	unknown := func(c metav1.Condition) bool { return c.Status == metav1.ConditionUnknown }
	p.status.Conditions = slices.DeleteFunc(p.status.Conditions, unknown)
}

// freeNamespaces lets go of the objects in namespaces that are being deleted. No operator could
// delete their files, since that takes a new Job, so it does not matter which one serves them.
func (c caretaker) freeNamespaces(ctx context.Context) error {
	var namespaces corev1.NamespaceList
	terminating := client.MatchingFields{"status.phase": string(corev1.NamespaceTerminating)}
	if err := c.direct.List(ctx, &namespaces, terminating); err != nil {
		return err
	}
	var errs []error
	for _, namespace := range namespaces.Items {
		held, err := c.held(ctx, namespace.Name)
		errs = append(errs, err)
		for _, h := range held {
			if h.object.GetDeletionTimestamp() != nil {
				errs = append(errs, c.free(ctx, h))
			}
		}
	}
	return errors.Join(errs...)
}

// heldObject is a StreamJob or a Savepoint with Weir's finalizer, and the folder that this guards, if any.
type heldObject struct {
	object client.Object
	folder string
}

func (c caretaker) held(ctx context.Context, namespace string) ([]heldObject, error) {
	var jobs v1alpha1.StreamJobList
	var savepoints v1alpha1.SavepointList
	in := client.InNamespace(namespace)
	if err := cmp.Or(c.direct.List(ctx, &jobs, in), c.direct.List(ctx, &savepoints, in)); err != nil {
		return nil, err
	}
	var all []heldObject
	for i := range jobs.Items {
		all = append(all, heldObject{&jobs.Items[i], jobs.Items[i].Status.Location})
	}
	for i := range savepoints.Items {
		all = append(all, heldObject{&savepoints.Items[i], ownFolder(&savepoints.Items[i])})
	}
	free := func(h heldObject) bool { return !controllerutil.ContainsFinalizer(h.object, filesFinalizer) }
	return slices.DeleteFunc(all, free), nil
}

func (c caretaker) free(ctx context.Context, h heldObject) error {
	if h.folder != "" {
		if err := c.leaveFiles(ctx, h.object, h.folder, "Their namespace was deleted first."); err != nil {
			return err
		}
	}
	return c.dropFinalizer(ctx, h.object)
}

func (c caretaker) dropFinalizer(ctx context.Context, object client.Object) error {
	patch := client.MergeFromWithOptions(object.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	controllerutil.RemoveFinalizer(object, filesFinalizer)
	return client.IgnoreNotFound(c.client.Patch(ctx, object, patch))
}
