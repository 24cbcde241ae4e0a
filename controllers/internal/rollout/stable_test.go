package rollout

import (
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/control"
)

func TestStableFor(t *testing.T) {
	patient := func() *scene { return running().edit(func(s *scene) { s.Policy.StableFor = time.Hour }) }
	proven := func(s *scene) *scene { return s.run().checkpoint().step().remove("a0", "a1") }
	watched := func() *scene { return proven(patient().upgraded()) }
	failed := func() *scene { return watched().fail(control.ReasonStepFailed) }
	// The failed version runs again while the pods of the one before start.
	returning := func() *scene { return failed().step().run().add("a2", "a3") }
	returned := func() *scene { return returning().holding().held().step() }
	crashed := func(pod *Pod) { pod.Live, pod.Down, pod.Exit = false, true, "ran out of memory" }
	restoring := patient()
	restoring.Revisions["new"] = Revision{Template: "b", MaxWorkers: 2, RestoreGeneration: 1, ReplacesState: true}
	dropping := patient().upgraded().lead(func(lead *control.Status) { lead.Lead.Restored.Dropped = `"count"` })
	const staysNew = "deploy new [b0 b1]; Recovering/StepFailed troubled"
	rules{
		"the trial goes on, without the old pods": {
			patient().upgraded().run().checkpoint(), "delete [a0 a1]; Upgrading/Stabilizing progressing",
		},
		"until the time is up":           {watched().after(time.Hour), "Running/Running ready"},
		"or the setting is taken out":    {watched().edit(func(s *scene) { s.Policy.StableFor = 0 }), "Running/Running ready"},
		"a failure asks for the old one": {failed(), "deploy new [b0 b1]; create 2 old; Recovering/StepFailed troubled"},
		"which checks the newest state":  {returning(), "prepare; Upgrading/Preparing progressing"},
		"and resumes it, unguarded": {
			returning().holding().held(), "deploy old [a2 a3]; Upgrading/Restoring progressing",
		},
		"at once if the new one is down": {
			returning().fail(control.ReasonStepFailed), "deploy old [a2 a3]; Recovering/StepFailed troubled",
		},
		"that calls for a person": {returned().run().checkpoint(), "delete [b0 b1]; Running/StepFailed stalled"},
		"also after the time":     {returned().run().after(time.Minute).checkpoint().step().after(time.Hour), "delete [b0 b1]; Running/StepFailed stalled"},
		"state that it refuses keeps the new one": {
			returning().step().prepared(control.ReasonIncompatibleState).step(), "delete [a2 a3]; Running/Running ready",
		},
		"and so does its own failure": {
			returned().fail(control.ReasonIncompatibleState),
			"deploy new [b0 b1]; unless old checkpointed; delete [a2 a3]; Upgrading/Restoring progressing",
		},
		"a crash counts": {watched().with("b1", crashed), "create 2 old; Recovering/WorkerLost troubled"},
		"also when the kubelet tells late": {
			watched().with("b1", func(pod *Pod) { pod.Live = false }).fail(control.ReasonWorkerLost).step().
				after(doubtTime).step().with("b1", crashed),
			"create 2 old; Recovering/WorkerLost troubled",
		},
		"a lost node does not": {
			watched().with("b1", silent), "create 1 new; avoid [n1]; delete [b1]; Recovering/WorkerLost troubled",
		},
		"nor an eviction":     {watched().remove("b1"), "create 1 new; Recovering/PodDeleted troubled"},
		"nor a storage error": {watched().fail(control.ReasonStorage), "deploy new [b0 b1]; Recovering/StorageError troubled"},
		"nor a late failure":  {watched().after(time.Hour).fail(control.ReasonStepFailed), staysNew},

		"there is no way back over a restore": {proven(restoring.upgraded()).fail(control.ReasonStepFailed), staysNew},
		"nor over dropped state":              {proven(dropping).fail(control.ReasonStepFailed), staysNew},
		"under Recreate the new pods go first": {
			failed().edit(recreating), "delete [b0 b1]; Recovering/StoppingPods progressing",
		},
	}.check(t)

	if needed := watched().ledger.Needed(); !slices.Contains(needed, "old") {
		t.Errorf("only %v are kept", needed)
	}
	warnings := returned().fail(control.ReasonIncompatibleState).step().plan.Warnings
	if len(warnings) != 1 || warnings[0].Reason != "NotRolledBack" {
		t.Errorf("a return that fails gives the warnings %v", warnings)
	}
}
