//go:build linux

package operator

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func TestAStuckJobIsNotReadyUntilItCheckpointsAgain(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally", r.Gated, func(spec *kubetest.Spec) { spec.Checkpoint.ProgressDeadline = "5s" })
	job.Running()
	open := r.ShutGate()
	job.Says(v1alpha1.ConditionReady, "NoProgress", `step "tally"`)
	job.Until("it has restarted", func(status *v1alpha1.StreamJobStatus) bool {
		if meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) {
			t.Fatal("the job is ready without a checkpoint")
		}
		return status.Restarts > 0
	})
	open()
	job.Running()
	job.StopAndCheck()
}

func TestAForkIntoARunningJobsOutputGetsAnEvent(t *testing.T) {
	r := newRig(t)
	origin := r.Tally("tally")
	location := origin.Running().Location
	r.Tally("fork", kubetest.Flags("-out", origin.Output()), func(spec *kubetest.Spec) {
		spec.Restore.URL = v1alpha1.StorageURL(location)
	})
	if message := r.Announced("fork", "SharedOutput"); !strings.Contains(message, origin.Output()) {
		t.Errorf("the Event says %q", message)
	}
}
