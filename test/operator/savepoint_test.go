//go:build linux

package operator

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func TestASlowSavepointIsTakenOnce(t *testing.T) {
	r := newRig(t)
	job := r.Job("tally")
	job.Save("slow", v1alpha1.DeletionPolicyRetain)
	r.Savepoint("slow", v1alpha1.SavepointPending)
	open := r.ShutGate()
	r.Tally("tally", r.Gated, kubetest.NoTimedCheckpoints)

	// Each change makes another reconcile, and the cache of the one before stale.
	savepoint, pokes := &v1alpha1.Savepoint{}, 0
	poke := func() v1alpha1.SavepointPhase {
		r.Find("slow", savepoint)
		pokes++
		r.Must(r.Client.Patch(t.Context(), savepoint, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"annotations": {"poke": "%d"}}}`, pokes))))
		return savepoint.Status.Phase
	}
	r.Await("the savepoint to begin", func() bool { return poke() == v1alpha1.SavepointInProgress })
	for range 10 {
		poke()
	}
	open()
	r.Await("the savepoint", func() bool { return poke() == v1alpha1.SavepointCompleted })
	saved := savepoint.Status
	if saved.CheckpointID != 1 {
		t.Errorf("the savepoint is of checkpoint %d, though nothing else takes one", saved.CheckpointID)
	}
	folders := r.Root + "/checkpoints/" + r.Namespace + "/_savepoints"
	for _, object := range r.List(folders) {
		if !strings.HasPrefix(folders+"/"+object.Name, saved.Location+"/") {
			t.Errorf("%s is outside %s", object.Name, saved.Location)
		}
	}

	r.Kubectl("delete", "streamjob/tally")
	for range 10 {
		if phase := poke(); phase != v1alpha1.SavepointCompleted || savepoint.Status.CheckpointID != saved.CheckpointID {
			t.Fatalf("the status went from\n%+v to\n%+v", saved, savepoint.Status)
		}
	}
}

func TestSuspendingWaitsForASavepoint(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally", r.Gated)
	job.Writes("v1")
	open := r.ShutGate()
	job.Save("last", v1alpha1.DeletionPolicyRetain)
	r.Savepoint("last", v1alpha1.SavepointInProgress)
	job.Edit(kubetest.Suspended(true))
	job.Says(v1alpha1.ConditionReady, "TakingSavepoint", "before suspending")
	open()
	r.WantInBucket(r.Savepoint("last", v1alpha1.SavepointCompleted))
	job.StopAndCheck()
}

func TestSavepointsThatCannotBe(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally")
	was := job.Running()
	r.Create(object(r.Space, "Savepoint", "lost", `jobRef: {name: tally}, url: "s3://no-such-bucket/lost", deletionPolicy: Delete`))
	r.Tally("forgetful", func(spec *kubetest.Spec) { spec.Checkpoint.Storage.URL = "" }).Save("nothing", v1alpha1.DeletionPolicyRetain)
	r.Job("forgetful").Says(v1alpha1.ConditionCheckpointing, "NotKept", "spec.checkpoint.storage.url")

	for name, words := range map[string]string{"lost": "no-such-bucket", "nothing": "keeps no checkpoints"} {
		if failed := r.Savepoint(name, v1alpha1.SavepointFailed); !kubetest.Says(failed.Status.Conditions, v1alpha1.ConditionStalled, "", words) {
			t.Errorf("Savepoint %s says %v", name, failed.Status.Conditions)
		}
		r.WantKstatus("Savepoint", name, kstatus.FailedStatus)
	}
	r.Kubectl("delete", "savepoints", "--all", "--timeout=3m")
	if now := job.Running(); sequence(r.Space, now.Ledger) != sequence(r.Space, was.Ledger) {
		t.Error("a failed savepoint restarted its job")
	}
}
