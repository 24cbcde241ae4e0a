//go:build e2e

package e2e

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func image(name string) func(*kubetest.Spec) { return func(spec *kubetest.Spec) { spec.Image = name } }

// wantUndisturbed checks that a job runs on as it did, although it is not as its spec asks.
func wantUndisturbed(job kubetest.Job, was *v1alpha1.StreamJobStatus, version string) {
	job.T.Helper()
	job.Writes(version)
	now := job.Get().Status
	if now.Phase != v1alpha1.JobRunning || !meta.IsStatusConditionTrue(now.Conditions, v1alpha1.ConditionRunning) ||
		meta.IsStatusConditionTrue(now.Conditions, v1alpha1.ConditionReady) || now.Restarts != was.Restarts || !slices.Equal(now.Workers, was.Workers) {
		job.T.Errorf("the status went from\n%+v to\n%+v", was, now)
	}
}

func TestUpgrades(t *testing.T) {
	t.Parallel()
	s := cluster.Space(t)
	job := s.Tally("tally", kubetest.Pods(2))
	job.Running()
	job.Writes("v1")

	job.Edit(image(kubetest.NextTallyImage), kubetest.Flags("-version=v2"), func(spec *kubetest.Spec) {
		spec.State.Backend, spec.Upgrade.Savepoint = "Heap", new(true)
	})
	good := job.Running()
	job.Writes("v2")
	if savepoints := s.Savepoints(); len(savepoints) != 1 || savepoints[0].Status.Phase != v1alpha1.SavepointCompleted || good.Restarts != 0 {
		t.Errorf("after an upgrade there are %d restarts and the savepoints %+v", good.Restarts, savepoints)
	}

	t.Log("an image that does not exist")
	job.Edit(image("localhost/no-such-image:1"), func(spec *kubetest.Spec) { spec.Upgrade.Savepoint = nil })
	job.Says(v1alpha1.ConditionReady, "ImagePullFailed", "no-such-image")
	wantUndisturbed(job, good, "v2")

	t.Log("one that exits at once")
	job.Edit(image(kubetest.NextTallyImage), kubetest.Flags("-no-such-flag"))
	job.Says(v1alpha1.ConditionReady, "CrashLoopBackOff", "exited with status 2")
	wantUndisturbed(job, good, "v2")

	t.Log("an incompatible type of state")
	job.Edit(kubetest.Flags("-text-state"))
	job.Says(v1alpha1.ConditionStalled, "IncompatibleState", `"seen"`)
	s.WantKstatus("StreamJob", "tally", kstatus.FailedStatus)
	wantUndisturbed(job, good, "v2")

	t.Log("one that fails on its first record")
	job.Edit(kubetest.Flags("-version=v3", "-panic"), kubetest.NoTimedCheckpoints)
	job.Says(v1alpha1.ConditionRolledBack, "StepFailed", "version v3 is broken")
	job.Says(v1alpha1.ConditionStalled, "StepFailed", "version v3 is broken")
	job.Writes("v2")

	t.Log("reverting the spec restarts nothing")
	rolledBack := job.Get().Status
	job.Edit(kubetest.Flags("-version=v2"), func(spec *kubetest.Spec) { spec.Checkpoint = s.Checkpointing() })
	if now := job.Running(); now.Restarts != rolledBack.Restarts || meta.FindStatusCondition(now.Conditions, v1alpha1.ConditionRolledBack) != nil {
		t.Errorf("the status went from\n%+v to\n%+v", rolledBack, now)
	}
	s.Await("the failed versions' pods to go", func() bool { return len(job.Pods()) == 2 })
	job.StopAndCheck()
}

func TestUnschedulablePods(t *testing.T) {
	t.Parallel()
	s := cluster.Space(t)
	// A rule that no node can meet twice, so that the job gets one pod a node however large the cluster is.
	var nodes corev1.NodeList
	s.Must(s.Client.List(t.Context(), &nodes))
	job := s.Tally("tally", func(spec *kubetest.Spec) {
		spec.Worker.PodTemplate = &runtime.RawExtension{Raw: []byte(`{"spec": {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution":
			[{"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"weirstream.io/job": "tally"}}}]}}}}`)}
	})
	was := job.Running()

	job.Edit(kubetest.Pods(int32(len(nodes.Items) + 1)))
	if status := job.Says(v1alpha1.ConditionReady, "Unschedulable", "carries on"); status.Parallelism != 1 {
		t.Errorf("status.parallelism is %d, but the job runs on one pod", status.Parallelism)
	}
	s.WantKstatus("StreamJob", "tally", kstatus.InProgressStatus)
	wantUndisturbed(job, was, "v1")

	t.Log("the job comes back at its old size when it loses its pod meanwhile")
	s.Kubectl("delete", "pod", was.Workers[0], "--wait=false")
	job.Until("a restart", func(status *v1alpha1.StreamJobStatus) bool {
		return status.Restarts == 1 && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionRunning)
	})
	was = job.Says(v1alpha1.ConditionReady, "Unschedulable", "carries on")

	job.Edit(kubetest.Pods(1), func(spec *kubetest.Spec) {
		spec.Worker.PodTemplate = nil
		spec.Worker.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10000")}
	})
	job.Says(v1alpha1.ConditionReady, "Unschedulable", "Insufficient cpu")
	wantUndisturbed(job, was, "v1")
	job.StopAndCheck()
}

func TestRecreateWithinAQuota(t *testing.T) {
	t.Parallel()
	s := cluster.Space(t)
	s.Kubectl("create", "quota", "tight", "--hard=pods=2")
	job := s.Tally("tally", kubetest.Pods(2))
	was := job.Running()
	job.Edit(image(kubetest.NextTallyImage), kubetest.Flags("-version=v2"))
	job.Says(v1alpha1.ConditionReady, "PodRefused", "exceeded quota")
	wantUndisturbed(job, was, "v1")

	job.Edit(func(spec *kubetest.Spec) { spec.Upgrade.Strategy = v1alpha1.UpgradeRecreate })
	job.Writes("v2")
	if status := job.Running(); status.Restarts != 0 {
		t.Errorf("the upgrade made %d restarts", status.Restarts)
	}

	t.Log("an image that does not exist")
	job.Edit(image("localhost/no-such-image:1"))
	job.Says(v1alpha1.ConditionRolledBack, "ImagePullFailed", "no-such-image")
	job.Says(v1alpha1.ConditionStalled, "ImagePullFailed", "The previous version runs")
	job.Writes("v2")
	job.StopAndCheck()
}
