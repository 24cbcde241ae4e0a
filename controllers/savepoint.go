package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/internal/control"
)

const (
	// leadPoll is how often the lead's latest status, which is in memory, is looked at. taskPoll is that for all else.
	leadPoll = 200 * time.Millisecond
	taskPoll = time.Second
	// savepointPatience is how long a savepoint may keep failing before it is given up.
	savepointPatience = 30 * time.Second
	// conditionFailing is present while tries fail, and its age is for how long they have.
	conditionFailing = "Failing"
)

type savepointReconciler struct {
	kube
	image string
	jobs  *jobRegistry
}

func (r *savepointReconciler) setUp(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		Named("savepoint").
		WatchesRawSource(r.scope.Source(&v1alpha1.Savepoint{}, &handler.EnqueueRequestForObject{})).
		WithOptions(retrySoon()).
		Complete(r)
}

// jobOf returns the name of the job that a Savepoint is of.
func jobOf(object client.Object) types.NamespacedName {
	key := types.NamespacedName{Namespace: object.GetNamespace()}
	if savepoint, ok := object.(*v1alpha1.Savepoint); ok {
		key.Name = savepoint.Spec.JobRef.Name
	}
	return key
}

func final(phase v1alpha1.SavepointPhase) bool {
	return phase == v1alpha1.SavepointCompleted || phase == v1alpha1.SavepointFailed
}

// savepointPass is one reconcile of one Savepoint.
type savepointPass struct {
	*savepointReconciler
	savepoint *v1alpha1.Savepoint
	// job is nil if there is none of that name, or it is being deleted.
	job  *v1alpha1.StreamJob
	poll time.Duration
}

// Reconcile moves a Savepoint on by one step. Its writes name the version that they were
// decided on, so a decision from a stale cache fails rather than replace a final phase.
func (r *savepointReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if !r.serves(request.Namespace) {
		return reconcile.Result{}, nil
	}
	pass := &savepointPass{savepointReconciler: r, savepoint: &v1alpha1.Savepoint{}, job: &v1alpha1.StreamJob{}, poll: taskPoll}
	savepoint := pass.savepoint
	if err := r.client.Get(ctx, request.NamespacedName, savepoint); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.client.Get(ctx, jobOf(savepoint), pass.job); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	} else if err != nil || pass.job.DeletionTimestamp != nil {
		pass.job = nil
	}

	was := savepoint.Status.DeepCopy()
	changed, err := pass.keepFinalizer(ctx)
	if !changed && err == nil {
		err = pass.advance(ctx)
	}
	if !changed && err == nil && !equality.Semantic.DeepEqual(was, &savepoint.Status) {
		err = r.client.Status().Update(ctx, savepoint)
		if err == nil {
			pass.announceChange(was)
		}
	}
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return reconcile.Result{RequeueAfter: leadPoll}, nil
	case err != nil || final(savepoint.Status.Phase) && savepoint.DeletionTimestamp == nil:
		return reconcile.Result{}, err
	default:
		return reconcile.Result{RequeueAfter: pass.poll}, nil
	}
}

func (p *savepointPass) advance(ctx context.Context) error {
	status := &p.savepoint.Status
	status.ObservedGeneration = p.savepoint.Generation
	for i := range status.Conditions {
		status.Conditions[i].ObservedGeneration = p.savepoint.Generation
	}
	switch {
	case p.savepoint.DeletionTimestamp != nil:
		return p.release(ctx)
	case final(status.Phase):
		return nil
	case status.Phase != v1alpha1.SavepointInProgress:
		return p.begin(ctx)
	case status.CopyJob != "":
		return p.followCopy(ctx)
	default:
		return p.followLead(ctx)
	}
}

// begin waits for the job, and then fixes the savepoint's folder for good.
func (p *savepointPass) begin(ctx context.Context) error {
	name := p.savepoint.Spec.JobRef.Name
	if p.job == nil {
		p.report(v1alpha1.SavepointPending, rollout.Troubled, "JobNotFound", fmt.Sprintf("StreamJob %s does not exist in this namespace.", name))
		return nil
	}
	l, err := ledgerOf(p.job)
	if err != nil {
		return err
	}
	id := stateRevision(&l.Ledger)
	if id == "" || !l.Attempt.Running() && !stopped(p.job) {
		p.report(v1alpha1.SavepointPending, rollout.Progressing, "JobNotRunning", fmt.Sprintf("Waiting for StreamJob %s to run.", name))
		return nil
	}
	source, err := p.revisions.Load(ctx, p.job.Namespace, revisionName(p.job, id))
	if err != nil {
		return err
	}
	if !source.Durable() {
		p.fail("NoStorage", fmt.Sprintf("StreamJob %s keeps no checkpoints to copy; set its spec.checkpoint.storage.url.", name))
		return nil
	}
	// Its own copy of the revision lets the savepoint reach storage after the job is gone.
	source, err = p.revisions.Save(ctx, p.savepoint, p.accessName(), source)
	if err != nil {
		return err
	}
	p.savepoint.Status.Location = cmp.Or(string(p.savepoint.Spec.URL), defaultLocation(source, p.savepoint))
	if stopped(p.job) {
		p.savepoint.Status.CopyJob = p.taskName(copyTask)
	}
	p.reportCopying(control.SavepointStatus{})
	return nil
}

// defaultLocation is beside the jobs of the namespace, none of which can have a name with an underscore.
func defaultLocation(source *revision.Revision, savepoint *v1alpha1.Savepoint) string {
	name := savepoint.Name[:min(len(savepoint.Name), 200)] + "-" + string(savepoint.UID)[:8]
	root := strings.TrimSuffix(source.Config.Checkpoint.URL, "/")
	return strings.Join([]string{root, savepoint.Namespace, "_savepoints", source.Config.Name, name}, "/")
}

func (p *savepointPass) accessName() string { return "weir-savepoint-" + string(p.savepoint.UID) }

// stopped reports whether a job has no attempt that could take a savepoint, and will have none unless someone acts.
func stopped(job *v1alpha1.StreamJob) bool {
	ready := meta.FindStatusCondition(job.Status.Conditions, v1alpha1.ConditionReady)
	phase := job.Status.Phase
	isEnded := phase == v1alpha1.JobFinished || phase == v1alpha1.JobFailed
	isAtRest := phase == v1alpha1.JobSuspended && ready != nil && ready.Reason != "StoppingPods"
	return isEnded || isAtRest
}

// atLead returns how far the job's lead is with the savepoint, if it is at it.
func (p *savepointPass) atLead() (progress control.SavepointStatus, taking bool) {
	if memory := p.jobs.find(jobOf(p.savepoint)); memory != nil {
		if lead := memory.lead(); lead != nil {
			progress, taking = lead.Lead.Savepoints[string(p.savepoint.UID)]
		}
	}
	return progress, taking
}

func (p *savepointPass) followLead(ctx context.Context) error {
	p.poll = leadPoll
	progress, taking := p.atLead()
	switch {
	case progress.Done:
		p.complete(int64(progress.CheckpointID), progress.SizeBytes)
	case progress.Error != "":
		p.conditions().set(conditionFailing, true, "StorageError", progress.Error)
		failing := meta.FindStatusCondition(p.savepoint.Status.Conditions, conditionFailing)
		if time.Since(failing.LastTransitionTime.Time) > savepointPatience {
			p.fail("StorageError", progress.Error)
		} else {
			p.report(v1alpha1.SavepointInProgress, rollout.Troubled, "StorageError", "Trying again: "+progress.Error)
		}
	case !taking && (p.job == nil || stopped(p.job)):
		// The copy finds the savepoint complete if the lead got that far, so the phase ends up agreeing with the bucket.
		p.poll = taskPoll
		busy, err := p.workersRemain(ctx)
		if err != nil || busy {
			return err
		}
		p.savepoint.Status.CopyJob = p.taskName(copyTask)
		p.reportCopying(progress)
	default:
		p.reportCopying(progress)
	}
	return nil
}

// workersRemain reports whether a worker of a deleted job may still be writing to the savepoint's folder.
func (p *savepointPass) workersRemain(ctx context.Context) (bool, error) {
	if p.job != nil {
		return false, nil
	}
	var pods corev1.PodList
	ofJob := client.MatchingLabels{v1alpha1.JobLabel: p.savepoint.Spec.JobRef.Name}
	err := p.client.List(ctx, &pods, client.InNamespace(p.savepoint.Namespace), ofJob)
	return slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return !overstaying(&pod) }), err
}

func (p *savepointPass) conditions() conditions {
	return conditions{&p.savepoint.Status.Conditions, p.savepoint.Generation}
}

func (p *savepointPass) report(phase v1alpha1.SavepointPhase, health rollout.Health, reason, message string) {
	status := &p.savepoint.Status
	if final(phase) && !final(status.Phase) {
		status.CompletionTime = new(metav1.Now())
		meta.RemoveStatusCondition(&status.Conditions, conditionFailing)
	}
	status.Phase = phase
	p.conditions().summarize(health, reason, message)
}

func (p *savepointPass) reportCopying(progress control.SavepointStatus) {
	message := "Copying the job's state to " + p.savepoint.Status.Location + "."
	// In tenths, because each change is a write.
	if tenths := progress.CopiedBytes * 10 / max(progress.SizeBytes, 1); tenths > 0 && progress.SizeBytes > 0 {
		message += fmt.Sprintf(" Copied %d%% of %d bytes.", tenths*10, progress.SizeBytes)
	}
	meta.RemoveStatusCondition(&p.savepoint.Status.Conditions, conditionFailing)
	p.report(v1alpha1.SavepointInProgress, rollout.Progressing, "Copying", message)
}

func (p *savepointPass) complete(checkpoint, size int64) {
	status := &p.savepoint.Status
	status.CheckpointID, status.SizeBytes = checkpoint, size
	p.report(v1alpha1.SavepointCompleted, rollout.Ready, "Completed", fmt.Sprintf("Checkpoint %d is saved in %s.", checkpoint, status.Location))
}

func (p *savepointPass) fail(reason, message string) {
	p.report(v1alpha1.SavepointFailed, rollout.Stalled, reason, message)
}

func (p *savepointPass) announceChange(was *v1alpha1.SavepointStatus) {
	status := &p.savepoint.Status
	before := meta.FindStatusCondition(was.Conditions, v1alpha1.ConditionReady)
	now := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	if now == nil {
		return
	}
	if before == nil || before.Reason != now.Reason || was.Phase != status.Phase {
		warning := status.Phase == v1alpha1.SavepointFailed || meta.IsStatusConditionTrue(status.Conditions, conditionFailing)
		p.announce(p.savepoint, warning, now.Reason, now.Message)
	}
}
