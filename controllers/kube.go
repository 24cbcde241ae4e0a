package controllers

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/controllers/internal/scope"
)

// kube is both reconcilers' way to the API server.
type kube struct {
	// client reads pods, StreamJobs and Savepoints from the cache. direct never does.
	client    client.Client
	direct    client.Reader
	recorder  events.EventRecorder
	revisions revision.Store
	scope     *scope.Scope
	// home is the operator's own namespace.
	home string
	// filesLeft counts the calls of leaveFiles.
	filesLeft *atomic.Int64
}

func (k kube) serves(namespace string) bool { return k.scope.Of(namespace) == scope.Served }

// retrySoon bounds the wait after an error. By default it grows to a quarter of an hour, while a job may be down.
func retrySoon() controller.Options {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond, 5*time.Second)
	return controller.Options{RateLimiter: backoff}
}

// create makes an object that goes when its owner does. One that is there already is no error.
func (k kube) create(ctx context.Context, owner, object client.Object) error {
	if err := k.own(owner, object); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(k.client.Create(ctx, object))
}

func (k kube) own(owner, object client.Object) error {
	object.SetNamespace(owner.GetNamespace())
	return controllerutil.SetControllerReference(owner, object, k.client.Scheme())
}

// workerPods returns a job's pods from the cache, in the order of their numbers. They must not be changed.
func (k kube) workerPods(ctx context.Context, namespace string, job types.UID) ([]corev1.Pod, error) {
	var pods corev1.PodList
	ofJob := client.MatchingFields{byOwner: string(job)}
	err := k.client.List(ctx, &pods, client.InNamespace(namespace), ofJob, client.UnsafeDisableDeepCopy)
	slices.SortFunc(pods.Items, func(a, b corev1.Pod) int {
		return cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name))
	})
	return pods.Items, err
}

func (k kube) announce(object client.Object, warning bool, reason, message string) {
	kind := corev1.EventTypeNormal
	if warning {
		kind = corev1.EventTypeWarning
	}
	reason = validReason(reason)
	k.recorder.Eventf(object, nil, kind, reason, reason, "%s", rollout.Clip(message))
}

// refusal reports whether the API server declined a request for a reason that the user must see, such as a quota.
func refusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

func namespaceTerminating(err error) bool {
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

var reasonForm = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]{0,63}$`)

// validReason keeps a reason that comes from a job's image or a kubelet from making a whole status invalid.
func validReason(reason string) string {
	if !reasonForm.MatchString(reason) {
		return "Unknown"
	}
	return reason
}

// conditions is a resource's list of them, with the generation that changes to it describe.
type conditions struct {
	list       *[]metav1.Condition
	generation int64
}

func (c conditions) set(kind string, holds bool, reason, message string) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(c.list, metav1.Condition{
		Type: kind, Status: status, Reason: validReason(reason), Message: rollout.Clip(message), ObservedGeneration: c.generation,
	})
}

// flag sets a condition that is present only while it holds.
func (c conditions) flag(kind string, holds bool, reason, message string) {
	if holds {
		c.set(kind, true, reason, message)
	} else {
		meta.RemoveStatusCondition(c.list, kind)
	}
}

// summarize sets the three conditions that kubectl and kstatus read.
func (c conditions) summarize(health rollout.Health, reason, message string) {
	c.set(v1alpha1.ConditionReady, health == rollout.Ready, reason, message)
	c.flag(v1alpha1.ConditionReconciling, health == rollout.Progressing || health == rollout.Troubled, reason, message)
	c.flag(v1alpha1.ConditionStalled, health == rollout.Stalled, reason, message)
}
