//go:build e2e

package e2e

import (
	"slices"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

// The tests of this file disturb the operator, so none of them is parallel.

const operatorNamespace = "--namespace=weir-system"

func awaitOperator(s *kubetest.Space) {
	s.T.Helper()
	s.Kubectl("rollout", "status", operatorNamespace, "deployment/weir-operator", "--timeout=3m")
}

// killOperator ends every replica, and waits until a new one leads.
func killOperator(s *kubetest.Space) {
	s.T.Helper()
	leaders := func() int32 {
		var lease coordinationv1.Lease
		s.Must(s.Client.Get(s.T.Context(), client.ObjectKey{Namespace: "weir-system", Name: "weir-operator"}, &lease))
		return *lease.Spec.LeaseTransitions
	}
	before := leaders()
	s.Must(s.Client.DeleteAllOf(s.T.Context(), &corev1.Pod{}, client.InNamespace("weir-system"), client.GracePeriodSeconds(0)))
	s.Await("another leader", func() bool { return leaders() > before })
}

func TestOperatorKilledMidway(t *testing.T) {
	s := cluster.Space(t)
	job := s.Tally("tally", s.Gated, kubetest.NoTimedCheckpoints)
	job.Ready(v1alpha1.JobRunning)

	open := s.ShutGate()
	job.Edit(kubetest.Pods(2))
	job.Says(v1alpha1.ConditionReady, "Checkpointing", "")
	killOperator(s)
	open()
	if status := job.Running(); status.Parallelism != 2 || status.Restarts != 0 || status.LastRescale == nil {
		t.Errorf("after the rescale the status is %+v", status)
	}

	open = s.ShutGate()
	job.Save("midway", v1alpha1.DeletionPolicyRetain)
	s.Savepoint("midway", v1alpha1.SavepointInProgress)
	killOperator(s)
	open()
	s.WantInBucket(s.Savepoint("midway", v1alpha1.SavepointCompleted))
	if status := job.Running(); status.Restarts != 0 {
		t.Errorf("the job restarted %d times", status.Restarts)
	}
	job.StopAndCheck()
}

func TestJobsOutliveTheOperator(t *testing.T) {
	s := cluster.Space(t)
	job := s.Tally("tally", kubetest.Pods(2))
	was := job.Running()

	// The steps of docs/platform.md.
	s.Kubectl("delete", operatorNamespace, "--kustomize=../../config/manager", "--cascade=foreground")
	s.Kubectl("delete", operatorNamespace, "--kustomize=../../config/rbac")
	stale := job.Get().Status.LastCheckpoint.ID
	for range 3 {
		job.Writes("v1")
	}

	s.Kubectl("apply", operatorNamespace, "--server-side", "--kustomize=../../config/default")
	now := job.Until("news of checkpoints", func(status *v1alpha1.StreamJobStatus) bool { return status.LastCheckpoint.ID >= stale+3 })
	if now.Restarts != 0 || !slices.Equal(now.Workers, was.Workers) || !kubetest.Says(now.Conditions, v1alpha1.ConditionRestored, "Empty", "") {
		t.Errorf("the job was deployed again: its status went from\n%+v to\n%+v", was, now)
	}
	job.StopAndCheck()
}
