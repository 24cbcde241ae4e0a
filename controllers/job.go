package controllers

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/fleet"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/internal/pki"
)

const (
	// restingPoll and busyPoll are how often a job is looked at when nothing wakes its reconcile.
	restingPoll = 4 * time.Second
	busyPoll    = time.Second
)

type jobReconciler struct {
	kube
	options   Options
	defaults  operatorDefaults
	cluster   string
	authority *pki.Authority
	jobs      jobRegistry
	// turns is held while a job finds out whether it is the next to be updated.
	turns sync.Mutex
	// figureWriters keeps most reconcilers free for recoveries while the API server is slow.
	figureWriters *semaphore.Weighted
	queue         workqueue.TypedRateLimitingInterface[reconcile.Request]
}

func (r *jobReconciler) setUp(mgr manager.Manager) error {
	r.figureWriters = semaphore.NewWeighted(reconcilers / 4)
	toOwner := handler.EnqueueRequestForOwner(mgr.GetScheme(), mgr.GetRESTMapper(), &v1alpha1.StreamJob{}, handler.OnlyControllerOwner())
	toJob := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, savepoint client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: jobOf(savepoint)}}
	})
	return builder.ControllerManagedBy(mgr).
		Named("streamjob").
		WatchesRawSource(r.scope.Source(&v1alpha1.StreamJob{}, &handler.EnqueueRequestForObject{}, predicate.Funcs{UpdateFunc: edited})).
		WatchesRawSource(r.scope.Source(&corev1.Pod{}, toOwner)).
		WatchesRawSource(r.scope.Source(&v1alpha1.Savepoint{}, toJob)).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			r.queue = queue
			return nil
		})).
		WithOptions(retrySoon()).
		Complete(r)
}

// edited reports whether more than a job's status has changed. The start of its deletion raises its generation.
func edited(change event.UpdateEvent) bool {
	was, now := change.ObjectOld, change.ObjectNew
	sameSpec := was.GetUID() == now.GetUID() && was.GetGeneration() == now.GetGeneration()
	sameMarks := maps.Equal(was.GetLabels(), now.GetLabels()) && maps.Equal(was.GetAnnotations(), now.GetAnnotations())
	return !sameSpec || !sameMarks || !slices.Equal(was.GetFinalizers(), now.GetFinalizers())
}

// jobPass is one reconcile of one job.
type jobPass struct {
	*jobReconciler
	*jobMemory
	job        *v1alpha1.StreamJob
	now        time.Time
	pods       []corev1.Pod
	savepoints []v1alpha1.Savepoint
}

// Reconcile observes, decides and acts. Unless its deletion policy asks for one, a StreamJob has no
// finalizer: its pods go by garbage collection, checkpointing as they do, and its files stay.
func (r *jobReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if !r.serves(request.Namespace) {
		r.jobs.replace(request.NamespacedName, nil)
		return reconcile.Result{}, nil
	}
	job := &v1alpha1.StreamJob{}
	err := r.client.Get(ctx, request.NamespacedName, job)
	isDeleted := err == nil && job.DeletionTimestamp != nil
	if apierrors.IsNotFound(err) || isDeleted {
		r.jobs.replace(request.NamespacedName, nil)
		return r.release(ctx, job)
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	finalizerErr := r.setFinalizer(ctx, job, r.deletesState(job)) // no reason to leave the job untended
	memory, err := r.recall(ctx, request, job)
	if err != nil {
		return reconcile.Result{}, err
	}
	pass := &jobPass{jobReconciler: r, jobMemory: memory, job: job, now: time.Now()}
	world, err := pass.observe(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	plan := rollout.Decide(memory.ledger.Ledger, world)
	if err := pass.act(ctx, plan, world); err != nil {
		if namespaceTerminating(err) {
			return reconcile.Result{}, nil
		}
		return reconcile.Result{}, err
	}
	if finalizerErr != nil {
		return reconcile.Result{}, finalizerErr
	}
	poll := restingPoll
	if plan.Report.Health != rollout.Ready || job.Spec.Autoscale != nil {
		poll = busyPoll
	}
	if !plan.Wake.IsZero() {
		poll = min(poll, max(time.Until(plan.Wake), time.Millisecond))
	}
	return reconcile.Result{RequeueAfter: poll}, nil
}

// recall returns the memory of a job, which at first sight comes from the API server.
func (r *jobReconciler) recall(ctx context.Context, request reconcile.Request, job *v1alpha1.StreamJob) (*jobMemory, error) {
	if memory := r.jobs.find(request.NamespacedName); memory != nil && memory.uid == job.UID {
		return memory, nil
	}
	l, err := ledgerOf(job)
	if err != nil {
		return nil, err
	}
	memory := &jobMemory{
		uid:         job.UID,
		status:      *job.Status.DeepCopy(),
		stored:      job.Status,
		storedTrial: l.Trial,
		frozen:      map[string]*revision.Revision{},
	}
	for _, id := range l.Needed() {
		found, err := r.revisions.Load(ctx, job.Namespace, revisionName(job, id))
		isAnothers := err == nil && found.Config.UID != string(job.UID)
		switch {
		case apierrors.IsNotFound(err) || isAnothers:
			l.Forget(id)
		case err != nil:
			return nil, err
		default:
			memory.frozen[id] = found
		}
	}
	memory.ledger = l
	memory.updating.Store(l.Update != "")
	memory.published.Store(&job.Status)
	memory.crew = fleet.NewCrew(r.authority.ClientConfig(string(job.UID)), func() { r.queue.Add(request) })
	r.jobs.replace(request.NamespacedName, memory)
	return memory, nil
}

// act carries a plan out. Its order keeps the API server out of a rescale's pause:
// what must be stored before a deployment has been stored before the hold.
func (p *jobPass) act(ctx context.Context, plan rollout.Plan, world rollout.World) error {
	before := p.ledger.Ledger
	p.ledger.Ledger = plan.Ledger
	if plan.Undecided {
		return p.keepCertificate(ctx, false)
	}
	if plan.Deploy && plan.Ledger.Trial != p.storedTrial {
		// The attempt is stored only once it is sent, or a failure here would look like the loss of its pods.
		p.ledger.Ledger = before
		p.ledger.Trial, p.ledger.Earlier = plan.Ledger.Trial, plan.Ledger.Earlier
		if err := p.storeStatus(ctx, true); err != nil {
			return err
		}
		p.ledger.Ledger = plan.Ledger
	}
	if plan.Deploy {
		p.deploy(plan)
	}
	// Pods come before the status, so that a lost one is replaced as early as can be.
	podsErr := p.createPods(ctx, plan.Create, plan.Avoid)
	p.describe(plan, before.Attempt.Lead(world.Pods))
	if err := p.storeStatus(ctx, plan.Hold == ""); err != nil {
		return err
	}
	p.instruct(plan)
	if plan.Hold != "" {
		return podsErr
	}
	return cmp.Or(podsErr, errors.Join(
		p.deletePods(ctx, plan.Delete),
		p.keepCertificate(ctx, false),
		p.guardPods(ctx),
		p.relabelPods(ctx),
		p.dropRevisions(ctx),
		p.makeSavepoints(ctx, plan),
	))
}
