//go:build linux

package operator

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func TestARecreatedJobOutlivesItsSavepoint(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally")
	job.Writes("v1")
	restoring := func(name string, generation int64) func(*kubetest.Spec) {
		return func(spec *kubetest.Spec) {
			spec.Restore = v1alpha1.RestoreSpec{SavepointRef: &v1alpha1.LocalRef{Name: name}, Generation: generation}
		}
	}
	job.Save("saved", v1alpha1.DeletionPolicyRetain)
	location := r.Savepoint("saved", v1alpha1.SavepointCompleted).Status.Location
	job.Edit(kubetest.Suspended(true))
	heir := r.Tally("heir", restoring("saved", 1))
	heir.Says(v1alpha1.ConditionRestored, "Restored", location)
	heir.Running()
	recreate := func(generation int64) {
		heir.Edit(kubetest.Suspended(true)) // nothing here collects the pods of a deleted job
		heir.Ready(v1alpha1.JobSuspended)
		r.Kubectl("delete", "streamjob/heir")
		r.Tally("heir", restoring("saved", generation))
	}
	r.Kubectl("delete", "savepoint/saved")

	recreate(2)
	if status := heir.Says(v1alpha1.ConditionReady, "SavepointNotFound", "saved"); status.Phase != v1alpha1.JobPending || status.LastCheckpoint != nil {
		t.Errorf("a job that needs its Savepoint has the status %+v", status)
	}
	r.Await("the waiting job's pods to go", func() bool { return len(heir.Pods()) == 0 })

	recreate(1)
	heir.Says(v1alpha1.ConditionRestored, "Resumed", "its own checkpoint")
	heir.Running()

	// The attempt that was refused has not used up its generation.
	heir.Edit(func(spec *kubetest.Spec) {
		spec.Restore = v1alpha1.RestoreSpec{URL: v1alpha1.StorageURL(location), Generation: 2}
	})
	heir.Says(v1alpha1.ConditionRestored, "Restored", location)
}

func TestAnUpgradeTakesUpACorrectedSecret(t *testing.T) {
	r := newRig(t)
	job := r.Tally("tally")
	job.Running()
	r.Create(r.Credentials("next", "mistyped"))
	job.Edit(kubetest.Flags("-version=v2"), func(spec *kubetest.Spec) { spec.Checkpoint.Storage.CredentialsSecretRef.Name = "next" })
	job.Says(v1alpha1.ConditionReady, "StorageError", "carries on")
	r.Must(r.Client.Update(t.Context(), r.Credentials("next", r.Storage.SecretAccessKey)))
	job.Writes("v2")
	job.StopAndCheck()
}

func TestARolledBackUpgradeCanBeTriedAgain(t *testing.T) {
	r := newRig(t)
	job := r.Job("copy")
	createPipeline(job, 1, `sources: [{name: in, generator: {}, rateLimit: 1}], sinks: [{name: out, from: [in], stdout: {}}]`)
	job.Running()
	job.Edit(func(spec *kubetest.Spec) {
		var more v1alpha1.PipelineSource
		r.Must(yaml.UnmarshalStrict([]byte(`{name: more, file: {path: "`+r.Root+`/in/a.jsonl"}}`), &more))
		spec.Pipeline.Sources = append(spec.Pipeline.Sources, more)
		spec.Pipeline.Sinks[0].From = []v1alpha1.StreamName{"in", "more"}
	})
	job.Says(v1alpha1.ConditionRolledBack, "", "change an annotation in spec.worker.podTemplate")

	r.Put(r.Root+"/in", "a.jsonl", []byte("{}\n"))
	job.Edit(func(spec *kubetest.Spec) {
		spec.Worker.PodTemplate = &runtime.RawExtension{Raw: []byte(`{"metadata": {"annotations": {"retry": "1"}}}`)}
	})
	job.Running()
}
