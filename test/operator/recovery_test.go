//go:build linux

package operator

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func TestWorkersCrashAndVanish(t *testing.T) {
	r := newRig(t)
	job := r.Tally(strings.Repeat("long.name", 7), kubetest.Pods(2))
	was := job.Running()

	now := job.RestartsAfter(func(workers []string) { r.node.signal(workers[0], syscall.SIGKILL) })
	if !slices.Equal(now.Workers, was.Workers) || now.LastFailure.Reason != "WorkerLost" {
		t.Errorf("after a container's crash the status is %+v", now)
	}
	// A stopped process keeps its connections open, like a pod on a lost node.
	now = job.RestartsAfter(func(workers []string) { r.node.signal(workers[1], syscall.SIGSTOP) })
	if now.Workers[0] != was.Workers[0] || now.Workers[1] == was.Workers[1] {
		t.Errorf("the workers went from %v to %v", was.Workers, now.Workers)
	}
	job.Writes("v1")
	job.StopAndCheck()
}

func TestRestartLimit(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally", kubetest.Flags("-panic"), func(spec *kubetest.Spec) { spec.Restart = v1alpha1.RestartSpec{Backoff: "100ms", Limit: new(int32(2))} })
	if status := job.Says(v1alpha1.ConditionStalled, "RestartLimit", "is broken"); status.Phase != v1alpha1.JobFailed || status.Restarts != 2 {
		t.Errorf("the job is %s after %d restarts", status.Phase, status.Restarts)
	}
	r.WantKstatus("StreamJob", "tally", kstatus.FailedStatus)
	job.Edit(kubetest.Flags())
	if status := job.Running(); meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionStalled) != nil {
		t.Errorf("the job runs and is stalled: %v", status.Conditions)
	}
}

func TestRefusedPodsAreExplained(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally", func(spec *kubetest.Spec) {
		spec.Worker.PodTemplate = &runtime.RawExtension{Raw: []byte(`{"spec": {"hostPID": true}}`)}
	})
	job.Says(v1alpha1.ConditionReady, "PodRefused", "hostPID")
	job.Edit(func(spec *kubetest.Spec) { spec.Worker.PodTemplate = nil })
	job.Running()
}

func TestAnotherClustersFolder(t *testing.T) {
	r := newRig(t)
	claimFromAfar := func(uid string) {
		folder, err := checkpoint.OpenFolder(checkpoint.JobURL(string(r.Checkpointing().Storage.URL), r.Namespace, "tally"), r.Storage)
		r.Must(err)
		_, err = folder.Claim(t.Context(), checkpoint.Claim{Cluster: "afar", UID: uid, Sequence: 1, Retain: 1, Restore: jobconfig.Restore{TakeOver: true}})
		r.Must(err)
	}
	claimFromAfar("first")
	job := r.Tally("tally")
	job.Says(v1alpha1.ConditionStalled, "ForeignOwner", "takeOver")
	job.Edit(func(spec *kubetest.Spec) { spec.Restore.TakeOver = true })
	job.Running()

	claimFromAfar("second")
	if status := job.Says(v1alpha1.ConditionStalled, "Fenced", "afar"); status.Phase != v1alpha1.JobFailed {
		t.Errorf("a fenced job is %s", status.Phase)
	}
}

func TestRestoreAppliesOnce(t *testing.T) {
	r := newRig(t)
	first := r.Tally("first")
	heir := r.Tally("heir", func(spec *kubetest.Spec) { spec.Restore.SavepointRef = &v1alpha1.LocalRef{Name: "saved"} })
	heir.Says(v1alpha1.ConditionReady, "SavepointNotFound", "saved")
	first.Writes("v1")
	first.Save("saved", v1alpha1.DeletionPolicyRetain)
	heir.Says(v1alpha1.ConditionRestored, "Restored", r.Savepoint("saved", v1alpha1.SavepointCompleted).Status.Location)
	first.Edit(kubetest.Suspended(true))
	crash := func(workers []string) { r.node.signal(workers[0], syscall.SIGKILL) }
	wantResumed := func(status *v1alpha1.StreamJobStatus) {
		t.Helper()
		if !kubetest.Says(status.Conditions, v1alpha1.ConditionRestored, "Resumed", "its own checkpoint") {
			t.Errorf("the job did not resume: %v", status.Conditions)
		}
	}
	r.Kubectl("delete", "savepoint/saved")
	wantResumed(heir.RestartsAfter(crash))

	attempt := heir.Get().Status.Ledger
	heir.Edit(func(spec *kubetest.Spec) { spec.Restore = v1alpha1.RestoreSpec{Empty: true} })
	if status := heir.Says(v1alpha1.ConditionRestored, "RestoreIgnored", "generation"); sequence(r.Space, status.Ledger) != sequence(r.Space, attempt) {
		t.Error("an edit that was ignored restarted the job")
	}

	heir.Edit(func(spec *kubetest.Spec) { spec.Restore.Generation = 1 })
	heir.Says(v1alpha1.ConditionRestored, "Empty", "")
	wantResumed(heir.RestartsAfter(crash))
}

func TestStateSurvivesAFailedUpgradeThatRestores(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally", func(spec *kubetest.Spec) { spec.Checkpoint.Retain = 1 })
	job.Running()
	job.Writes("v1")
	// A version that panics at its first record could still checkpoint before that record comes.
	job.Edit(kubetest.NoTimedCheckpoints, kubetest.Flags("-panic"), func(spec *kubetest.Spec) { spec.Restore = v1alpha1.RestoreSpec{Empty: true, Generation: 1} })
	r.Announced("tally", "NotRolledBack")
	failing := job.Until("a second restart", func(status *v1alpha1.StreamJobStatus) bool { return status.Restarts >= 2 })
	if meta.FindStatusCondition(failing.Conditions, v1alpha1.ConditionRolledBack) != nil {
		t.Fatalf("the old version runs without its state: %v", failing.Conditions)
	}

	job.Edit(kubetest.Flags("-version=v2"), func(spec *kubetest.Spec) {
		spec.Checkpoint, spec.Restore = r.Checkpointing(), v1alpha1.RestoreSpec{Checkpoint: failing.LastCheckpoint.ID, Generation: 2}
	})
	job.Writes("v2")
	job.StopAndCheck()
}

func TestDroppedStateIsAnnounced(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally")
	job.Running()
	job.Writes("v1")
	job.Edit(kubetest.Flags("-text-state"))
	job.Says(v1alpha1.ConditionStalled, "IncompatibleState", "dropState")

	job.Edit(func(spec *kubetest.Spec) { spec.Restore.DropState = []string{"taly"} })
	job.Says(v1alpha1.ConditionStalled, "IncompatibleState", `"taly", but no such step is stored`)

	job.Edit(func(spec *kubetest.Spec) { spec.Restore.DropState = []string{"tally"} })
	const words = `It dropped the state of "tally", as`
	if status := job.Running(); !kubetest.Says(status.Conditions, v1alpha1.ConditionRestored, "Resumed", words) {
		t.Errorf("the conditions are %v", status.Conditions)
	}
	if message := r.Announced("tally", "StateDropped"); !strings.Contains(message, words) {
		t.Errorf("the Event says %q", message)
	}
	job.Edit(func(spec *kubetest.Spec) { spec.Restore.DropState = nil })
	job.Says(v1alpha1.ConditionRestored, "Resumed", `It dropped the state of "tally".`)
}

func TestNoEmptyStartByAccident(t *testing.T) {
	r := newRig(t)
	r.Tally("mistyped", func(spec *kubetest.Spec) { spec.Restore.Required = true }).Says(v1alpha1.ConditionStalled, "StateRequired", "mistyped")

	job := r.Tally("tally")
	job.Running()
	job.Edit(func(spec *kubetest.Spec) { spec.Checkpoint.Storage.URL += "-moved" })
	if status := job.Says(v1alpha1.ConditionStalled, "InvalidSpec", "left behind"); status.Phase != v1alpha1.JobRunning {
		t.Errorf("the job is %s", status.Phase)
	}

	job.Edit(kubetest.Suspended(true), func(spec *kubetest.Spec) { spec.Checkpoint = r.Checkpointing() })
	folder := r.Folder(job.Ready(v1alpha1.JobSuspended).Location)
	for _, object := range r.List(folder.URL()) {
		r.Must(folder.Delete(t.Context(), object.Name))
	}
	job.Edit(kubetest.Suspended(false))
	job.Says(v1alpha1.ConditionStalled, "StateRequired", "spec.restore.empty")
	job.Edit(func(spec *kubetest.Spec) { spec.Restore = v1alpha1.RestoreSpec{Empty: true, Generation: 1} })
	job.Running()
}
