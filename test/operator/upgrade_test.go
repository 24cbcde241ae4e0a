//go:build linux

package operator

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

// countPods returns a function that says how many pods the namespace has had at most since then.
func countPods(s *kubetest.Space) (most func() int) {
	events, err := s.Client.Watch(s.T.Context(), &corev1.PodList{}, client.InNamespace(s.Namespace))
	s.Must(err)
	peak := make(chan int, 1)
	go func() {
		now, highest := 0, 0
		for event := range events.ResultChan() {
			now += map[watch.EventType]int{watch.Added: 1, watch.Deleted: -1}[event.Type]
			highest = max(highest, now)
		}
		peak <- highest
	}()
	return func() int {
		events.Stop()
		return <-peak
	}
}

func TestRecreateNeverHasTwoSetsOfPods(t *testing.T) {
	r := newRig(t)
	mostPods := countPods(r.Space)
	job := r.Tally("tally", kubetest.Pods(2), func(spec *kubetest.Spec) { spec.Upgrade.Strategy = v1alpha1.UpgradeRecreate })
	job.Writes("v1")

	job.Edit(kubetest.Flags("-version=v2"))
	job.Writes("v2")
	if status := job.Running(); status.Restarts != 0 || status.LastFailure != nil {
		t.Errorf("after an upgrade the status is %+v", status)
	}

	job.Edit(kubetest.Flags("-text-state"))
	job.Says(v1alpha1.ConditionRolledBack, "IncompatibleState", `"seen"`)
	job.Says(v1alpha1.ConditionStalled, "IncompatibleState", "The previous version runs")
	job.Writes("v2")
	job.Edit(kubetest.Flags("-version=v2"))
	job.StopAndCheck()
	if most := mostPods(); most != 2 {
		t.Errorf("the job had %d pods at once", most)
	}
}

// failLate upgrades a job to a version that commits output, and then fails. It returns what mends that version.
func failLate(r *rig, job kubetest.Job, flags ...string) (mend func()) {
	trap := r.Root + "/trap"
	job.Running()
	job.Edit(kubetest.Flags(append(flags, "-version=v2", "-trap", trap)...), func(spec *kubetest.Spec) {
		spec.Upgrade.StableFor, spec.Restart.MaxBackoff, spec.Restore.DropState = "1h", "1s", nil
	})
	job.Says(v1alpha1.ConditionReady, "Stabilizing", "spec.upgrade.stableFor")
	job.Writes("v2")
	r.Put(trap, "sprung", []byte("sprung"))
	return func() { r.Must(r.Folder(trap).Delete(r.T.Context(), "sprung")) }
}

func TestTheOldVersionTakesOverFromOneThatFailsLate(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally", kubetest.Pods(2))
	failLate(r, job)
	job.Says(v1alpha1.ConditionRolledBack, "StepFailed", "the trap has sprung")
	r.restartOperator()
	job.Says(v1alpha1.ConditionStalled, "StepFailed", "The previous version runs")
	job.Writes("v1")

	job.Edit(kubetest.Flags("-version=v3"), func(spec *kubetest.Spec) { spec.Upgrade.StableFor = "2s" })
	job.Running()
	job.Writes("v3")
	job.StopAndCheck() // so nothing that v2 had committed was written again
}

func TestTheOldVersionDropsNoStateToTakeOver(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally", func(spec *kubetest.Spec) { spec.Restore.DropState = []string{"extra"} })
	mend := failLate(r, job, "-extra-step")
	if message := r.Announced("tally", "NotRolledBack"); !strings.Contains(message, `"extra"`) {
		t.Errorf("the Event says %q", message)
	}
	mend()
	job.Writes("v2")
	if status := job.Running(); meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionRolledBack) != nil {
		t.Errorf("the conditions are %v", status.Conditions)
	}
	job.StopAndCheck()
}
