//go:build e2e

package e2e

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func TestSavepointOfSuspendedJob(t *testing.T) {
	t.Parallel()
	s := cluster.Space(t)
	job := s.Tally("tally")
	job.Writes("v1")
	before := job.StopAndCheck()
	s.WantKstatus("StreamJob", "tally", kstatus.CurrentStatus)
	job.Save("stopped", v1alpha1.DeletionPolicyDelete)
	location := s.Savepoint("stopped", v1alpha1.SavepointCompleted).Status.Location

	heir := s.Tally("heir", kubetest.Suspended(true), func(spec *kubetest.Spec) { spec.Restore.SavepointRef = &v1alpha1.LocalRef{Name: "stopped"} })
	heir.Ready(v1alpha1.JobSuspended)
	s.Kubectl("delete", "streamjob/tally", "savepoint/stopped", "--wait=false")
	s.Await("the deletion to wait for the heir", func() bool {
		var savepoint v1alpha1.Savepoint
		return s.Find("stopped", &savepoint) && kubetest.Says(savepoint.Status.Conditions, v1alpha1.ConditionReady, "DeletionDelayed", "heir")
	})

	heir.Edit(kubetest.Suspended(false), kubetest.Pods(2))
	s.Await("the Savepoint to go", func() bool { return !s.Find("stopped", &v1alpha1.Savepoint{}) })
	if left := s.List(location); len(left) > 0 {
		t.Errorf("the savepoint's folder still holds %v", left)
	}
	heir.Edit(kubetest.Pods(1))
	heir.Running()
	heir.Writes("v1")
	heir.StopAndCheck(before...)
}

func TestScheduledSavepoints(t *testing.T) {
	t.Parallel()
	s := cluster.Space(t)
	job := s.Tally("tally", s.Gated, func(spec *kubetest.Spec) {
		spec.Savepoints = &v1alpha1.SavepointSchedule{Schedule: "@every 8s", Retain: 1}
	})
	completed := func() []v1alpha1.Savepoint {
		return slices.DeleteFunc(s.Savepoints(), func(each v1alpha1.Savepoint) bool { return each.Status.Phase != v1alpha1.SavepointCompleted })
	}
	var first v1alpha1.Savepoint
	s.Await("a scheduled savepoint", func() bool {
		found := completed()
		if len(found) > 0 {
			first = found[0]
		}
		return len(found) > 0
	})
	s.Await("it to make way for a newer one", func() bool { return !s.Find(first.Name, &v1alpha1.Savepoint{}) })
	if left := s.List(first.Status.Location); len(left) > 0 || len(completed()) == 0 {
		t.Errorf("its folder holds %v, and %d savepoints are left", left, len(completed()))
	}

	t.Log("a job that is deleted in the middle of a savepoint")
	job.Edit(func(spec *kubetest.Spec) { spec.Savepoints = nil })
	job.Running()
	open := s.ShutGate()
	job.Save("last", v1alpha1.DeletionPolicyDelete)
	s.Savepoint("last", v1alpha1.SavepointInProgress)
	s.Kubectl("delete", "streamjob/tally")
	open()
	s.WantInBucket(s.Savepoint("last", v1alpha1.SavepointCompleted))

	t.Log("finalizers do not hold the namespace")
	s.Kubectl("delete", "namespace", s.Namespace, "--wait=false")
	s.Await("the namespace to go", func() bool { return !s.Find(s.Namespace, &corev1.Namespace{}) })
}
