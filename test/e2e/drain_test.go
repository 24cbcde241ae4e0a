//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
	"github.com/weirstream/weir/test/internal/tally/tallied"
)

// awaitBudget waits until the disruption budget of a job of two pods lets one go.
func awaitBudget(job kubetest.Job) {
	job.T.Helper()
	job.Await("the disruption budget to allow one eviction", func() bool {
		var budget policyv1.PodDisruptionBudget
		return job.Find("weir-"+job.Name, &budget) && budget.Spec.MinAvailable.IntValue() == 1 && budget.Status.DisruptionsAllowed == 1
	})
}

func resumedFrom(job kubetest.Job, status *v1alpha1.StreamJobStatus) (checkpoint int) {
	job.T.Helper()
	restored := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionRestored).Message
	if _, err := fmt.Sscanf(restored, "The job resumed from its own checkpoint %d.", &checkpoint); err != nil {
		job.T.Fatalf("the job did not resume: %s", restored)
	}
	return checkpoint
}

// wantNothingReplayed disturbs a job that has no timed checkpoints, and checks that it comes back from a new one.
func wantNothingReplayed(job kubetest.Job, disturb func(workers []string)) *v1alpha1.StreamJobStatus {
	job.T.Helper()
	awaitBudget(job)
	before := resumedFrom(job, job.Running())
	now := job.RestartsAfter(disturb)
	if after := resumedFrom(job, now); after <= before {
		job.T.Errorf("the job had resumed from checkpoint %d, and now from %d", before, after)
	}
	job.Must(tallied.Check(job.Rows()))
	return now
}

func TestEvictionReplaysNothing(t *testing.T) {
	t.Parallel()
	s := cluster.Space(t)
	job := s.Tally("tally", kubetest.NoTimedCheckpoints)
	job.Ready(v1alpha1.JobRunning)
	s.Kubectl("scale", "streamjob/tally", "--replicas=2")

	for _, worker := range []int{1, 0} {
		wantNothingReplayed(job, func(workers []string) {
			var pod corev1.Pod
			s.Find(workers[worker], &pod)
			s.Await("the eviction to be accepted", func() bool {
				err := s.Client.SubResource("eviction").Create(t.Context(), &pod, &policyv1.Eviction{})
				if !apierrors.IsTooManyRequests(err) {
					s.Must(err)
				}
				return err == nil
			})
		})
	}
	if status := job.Get().Status; status.Restarts != 2 {
		t.Errorf("two evictions made %d restarts", status.Restarts)
	}
	job.StopAndCheck()
}

// TestHPAScalesAndADrainGetsThrough cordons a node, so it is not parallel.
func TestHPAScalesAndADrainGetsThrough(t *testing.T) {
	s := cluster.Space(t)
	job := s.Tally("drained", kubetest.NoTimedCheckpoints)
	job.Ready(v1alpha1.JobRunning)
	// An autoscaler needs no metrics to raise its target to minReplicas.
	s.Apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: drained},
  spec: {minReplicas: 2, maxReplicas: 2, scaleTargetRef: {apiVersion: weirstream.io/v1alpha1, kind: StreamJob, name: drained}}}`)
	job.Until("a second pod", func(status *v1alpha1.StreamJobStatus) bool { return status.Parallelism == 2 })

	now := wantNothingReplayed(job, func([]string) {
		node := job.Pods()[0].Spec.NodeName
		defer s.Kubectl("uncordon", node)
		t.Log(s.Kubectl("drain", node, "--pod-selector="+v1alpha1.JobLabel+"=drained", "--delete-emptydir-data", "--timeout=3m"))
	})
	if now.Parallelism != 2 {
		t.Errorf("after the drain the job runs on %d pods", now.Parallelism)
	}
	job.StopAndCheck()
}
