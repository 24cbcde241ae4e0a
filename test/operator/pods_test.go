//go:build linux

package operator

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func TestLabelsReachPods(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally", func(spec *kubetest.Spec) {
		spec.Worker.PodTemplate = &runtime.RawExtension{Raw: []byte(`{"metadata": {"labels": {"tier": "pod"}}}`)}
	})
	was := job.Running()
	wantLabels := func(selector string) {
		t.Helper()
		wanted, err := labels.Parse(selector)
		r.Must(err)
		r.Await("all pods to have "+selector, func() bool {
			pods := job.Pods()
			lacks := func(pod corev1.Pod) bool { return !wanted.Matches(labels.Set(pod.Labels)) }
			return len(pods) > 0 && !slices.ContainsFunc(pods, lacks)
		})
	}
	r.Kubectl("label", "pod", was.Workers[0], "theirs=yes")
	r.Kubectl("label", "streamjob/tally", "team=a", "cost=7", "tier=job", v1alpha1.JobLabel+"=other")
	wantLabels("team=a,cost=7,tier=pod,theirs=yes")
	r.Kubectl("label", "streamjob/tally", "--overwrite", "team=b", "cost-", "tier-")
	wantLabels("team=b,!cost,tier=pod,theirs=yes")
	wantNoRestart(job, was)

	job.Edit(kubetest.Pods(2))
	job.Running()
	wantLabels("team=b")
}

func TestTheDeletionPolicyRestartsNothing(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally")
	was := job.Running()
	setPolicy := func(policy v1alpha1.DeletionPolicy) {
		job.Edit(func(spec *kubetest.Spec) { spec.Checkpoint.DeletionPolicy = policy })
	}
	if finalizers := job.Get().Finalizers; len(finalizers) > 0 {
		t.Errorf("by default the job has the finalizers %v", finalizers)
	}
	setPolicy(v1alpha1.DeletionPolicyDelete)
	r.Await("a finalizer", func() bool { return len(job.Get().Finalizers) == 1 })
	wantNoRestart(job, was)

	r.Tally("fork", kubetest.Suspended(true), func(spec *kubetest.Spec) { spec.Restore.URL = v1alpha1.StorageURL(was.Location) })
	r.Job("fork").Ready(v1alpha1.JobSuspended)
	r.Kubectl("delete", "streamjob/tally", "--wait=false")
	job.Says(v1alpha1.ConditionReady, "DeletionDelayed", "fork")
	setPolicy(v1alpha1.DeletionPolicyRetain)
	r.Await("the job to go", func() bool { return !r.Find("tally", &v1alpha1.StreamJob{}) })
	if len(r.List(was.Location)) == 0 {
		t.Error("the checkpoints are gone")
	}
}

// The policy does what OpenShift's restricted-v2 does about users, and answers in its words.
func TestPodsStartWhereTheClusterChoosesTheUser(t *testing.T) {
	r := newRig(t)
	r.Apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
    - expression: "!has(object.spec.securityContext.runAsUser) && !has(object.spec.securityContext.fsGroup)"
      message: unable to validate against any security context constraint
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, r.Namespace))
	r.Await("the policy to apply", func() bool {
		out, _ := r.TryKubectl(`{apiVersion: v1, kind: Pod, metadata: {name: probe}, spec: {
  securityContext: {runAsUser: 1, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
  containers: [{name: a, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}`,
			"create", "--dry-run=server", "--filename=-")
		return strings.Contains(out, "security context constraint")
	})
	r.Tally("tally").Running()
}

// probe returns what a pod answers to its readiness probe, or zero.
func probe(pod corev1.Pod) int {
	response, err := http.Get(fmt.Sprintf("http://%s:%d/readyz", pod.Status.PodIP, control.HTTPPort))
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestOnlyAPodThatHasRestoredIsReady(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally", r.Gated, kubetest.NoTimedCheckpoints)
	job.Ready(v1alpha1.JobRunning)
	wantAnswers := func(want ...int) {
		t.Helper()
		r.Await(fmt.Sprint("the probes to answer ", want), func() bool {
			return slices.EqualFunc(job.Pods(), want, func(pod corev1.Pod, code int) bool {
				return pod.Status.PodIP != "" && probe(pod) == code
			})
		})
	}
	open := r.ShutGate()
	job.Edit(kubetest.Pods(2))
	job.Says(v1alpha1.ConditionReady, "Checkpointing", "")
	wantAnswers(http.StatusOK, http.StatusServiceUnavailable)
	open()
	wantAnswers(http.StatusOK, http.StatusOK)
}

func TestAJobThatKeepsFailingHoldsUpNoDrain(t *testing.T) {
	r := newRig(t)
	trap := r.Root + "/trap"
	job := r.Tally("tally", kubetest.Pods(2), kubetest.Flags("-trap", trap), func(spec *kubetest.Spec) {
		spec.Restart.MaxBackoff = "100ms"
	})
	wantBudget := func(available int) {
		t.Helper()
		r.Await(fmt.Sprint("the budget to insist on ", available), func() bool {
			var budget policyv1.PodDisruptionBudget
			return r.Find("weir-"+job.Name, &budget) && budget.Spec.MinAvailable.IntValue() == available
		})
	}
	wantBudget(1)
	r.Put(trap, "sprung", []byte("sprung"))
	wantBudget(0)
	r.Must(r.Folder(trap).Delete(t.Context(), "sprung"))
	wantBudget(1)
}

func TestAWorkerDiesTogetherWithTheOperator(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally", kubetest.Pods(2))
	var lead string
	now := job.RestartsAfter(func(workers []string) {
		lead = workers[0]
		kill(r.operator)
		r.node.signal(lead, syscall.SIGSTOP)
		r.restartOperator()
	})
	if slices.Contains(now.Workers, lead) {
		t.Errorf("the job runs on %v", now.Workers)
	}
	job.Writes("v1")
	job.StopAndCheck()
}
