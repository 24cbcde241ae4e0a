package controllers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	metaapply "k8s.io/client-go/applyconfigurations/meta/v1"
	policyapply "k8s.io/client-go/applyconfigurations/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/podspec"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/internal/rollout"
)

// hopelessFailures is the number in a row after which a job that is down no longer holds up drains.
const hopelessFailures = 3

// certificate describes the one in a job's Secret, which the operator may write but not read.
type certificate struct {
	Authority string    `json:"authority"`
	RenewAt   time.Time `json:"renewAt"`
	// TrustedBy is when running workers will have it, if it replaced one from another authority.
	TrustedBy time.Time `json:"trustedBy,omitzero"`
}

// createPods gives each new pod the lowest free number, so that a stale cache makes none twice.
func (p *jobPass) createPods(ctx context.Context, wanted map[string]int, avoid []string) error {
	p.refused = rollout.Problem{}
	if len(wanted) == 0 {
		return nil
	}
	err := p.keepCertificate(ctx, true)
	for id, count := range wanted {
		r := p.frozen[id]
		for number := 0; count > 0 && err == nil; number++ {
			name := fmt.Sprintf("%s-%s-%d", p.job.Name, r.Template(), number)
			if slices.ContainsFunc(p.pods, func(pod corev1.Pod) bool { return pod.Name == name }) {
				continue
			}
			err = p.createPod(ctx, name, r, avoid)
			count--
		}
	}
	if refusal(err) {
		p.refused = rollout.Problem{Reason: "PodRefused", Message: "The API server refuses the job's pods: " + err.Error()}
		return nil
	}
	return err
}

func (p *jobPass) createPod(ctx context.Context, name string, r *revision.Revision, avoid []string) error {
	template := r.Pod.DeepCopy()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: p.podLabels(r), Annotations: template.Annotations},
		Spec:       template.Spec,
	}
	podspec.Avoid(&pod.Spec, avoid)
	err := p.create(ctx, p.job, pod)
	// OpenShift gives each namespace a range of users, and picks one for a pod that names none.
	if refusal(err) && strings.Contains(err.Error(), "security context constraint") {
		podspec.LeaveUserOpen(&pod.Spec)
		err = p.create(ctx, p.job, pod)
	}
	return err
}

// overstaying reports whether a deleted pod has outlasted its grace period, whose end is its deletion stamp.
func overstaying(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && pod.DeletionTimestamp.Time.Before(time.Now())
}

func (p *jobPass) deletePods(ctx context.Context, names []string) error {
	for i := range p.pods {
		if pod := &p.pods[i]; slices.Contains(names, pod.Name) {
			// Names are used again, so the cache's pod may not be today's.
			err := p.client.Delete(ctx, pod, client.Preconditions{UID: &pod.UID})
			if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
				return err
			}
		}
	}
	return nil
}

// keepCertificate renews the job's certificate when it is due. Workers read it anew for each
// handshake, so none restarts. For new pods it also puts back a Secret that someone has deleted.
func (p *jobPass) keepCertificate(ctx context.Context, newPods bool) error {
	was, authority := p.ledger.Certificate, p.authority.Fingerprint()
	due := was.Authority != authority || p.now.After(was.RenewAt)
	if !newPods && (!due || len(p.pods) == 0) {
		return nil
	}
	data, err := p.authority.Issue(string(p.job.UID), p.now.Add(p.options.CertificateLifetime))
	if err != nil {
		return err
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: podspec.TLSSecretName(p.job.UID), Labels: map[string]string{v1alpha1.JobLabel: p.job.Name}},
		Type:       corev1.SecretTypeTLS,
		Data:       data,
	}
	if err := p.own(p.job, secret); err != nil {
		return err
	}
	err = p.client.Create(ctx, secret)
	if apierrors.IsAlreadyExists(err) {
		if !due {
			return nil
		}
		// Not a patch: that answers with the stored Secret, so the right to patch is the right to read.
		err = p.client.Update(ctx, secret)
	}
	if err != nil {
		return err
	}
	p.ledger.Certificate = certificate{Authority: authority, RenewAt: p.now.Add(p.options.CertificateLifetime / 2)}
	if was.Authority != "" && was.Authority != authority {
		p.ledger.Certificate.TrustedBy = p.now.Add(rollout.SecretSyncTime)
	}
	return nil
}

// guardPods lets drains take one of the job's pods at a time. The budget is a plain number, because
// maxUnavailable would count from spec.parallelism, which is not the size of an autoscaled job.
func (p *jobPass) guardPods(ctx context.Context) error {
	size := len(p.ledger.Attempt.Pods)
	switch {
	case !p.ledger.Attempt.FinishedAt.IsZero() || p.status.Phase == v1alpha1.JobFailed:
		size = 1 // pods that are only kept for their logs
	case !p.ledger.Attempt.Checkpointed && p.ledger.Failures >= hopelessFailures:
		size = 1 // a new pod would never restore, and so never be ready
	case !p.ledger.Attempt.Running():
		return nil
	}
	if size == p.guarded {
		return nil
	}
	budget := policyapply.PodDisruptionBudget("weir-"+p.job.Name, p.job.Namespace).
		WithLabels(map[string]string{v1alpha1.JobLabel: p.job.Name}).
		WithOwnerReferences(metaapply.OwnerReference().
			WithAPIVersion(v1alpha1.GroupVersion.String()).WithKind("StreamJob").WithName(p.job.Name).WithUID(p.job.UID).WithController(true)).
		WithSpec(policyapply.PodDisruptionBudgetSpec().
			WithSelector(metaapply.LabelSelector().WithMatchLabels(map[string]string{v1alpha1.JobLabel: p.job.Name})).
			WithMinAvailable(intstr.FromInt(size - 1)).
			WithUnhealthyPodEvictionPolicy(policyv1.AlwaysAllow))
	if err := p.client.Apply(ctx, budget, client.ForceOwnership); err != nil {
		return err
	}
	p.guarded = size
	return nil
}
