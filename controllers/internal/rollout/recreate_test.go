package rollout

import (
	"testing"
	"time"

	"github.com/weirstream/weir/internal/control"
)

func recreating(s *scene) { s.Policy.Recreate = true }

func TestRecreate(t *testing.T) {
	asked := func() *scene { return running().edit(recreating).target("new") }
	stopped := func() *scene { return asked().step().held().step() }
	cleared := func() *scene { return stopped().remove("a0", "a1").step() }
	deployed := func() *scene { return cleared().add("b0", "b1").step() }
	blocked := func(reason string) *scene { return cleared().block(reason, "b0", "b1") }
	givenUp := func() *scene { return blocked("ImagePullFailed").after(hopelessTime).step() }
	failed := func() *scene { return deployed().fail(control.ReasonIncompatibleState) }
	terminating := func(pod *Pod) { pod.Deleted = true }
	overstaying := func(pod *Pod) { pod.Overstaying = true }
	rules{
		"it checkpoints before any pod is made": {asked(), "hold; Upgrading/Checkpointing progressing"},
		"after a savepoint if wanted": {
			asked().edit(func(s *scene) { s.Policy.SavepointFirst = true }), "save; Upgrading/TakingSavepoint progressing",
		},
		"then the old pods go": {asked().step().held(), "delete [a0 a1]; Upgrading/StoppingPods progressing"},
		"all of them":          {stopped().remove("a0").with("a1", terminating), "Upgrading/StoppingPods progressing"},
		"but for one on a lost node": {
			stopped().remove("a0").with("a1", terminating).with("a1", silent).with("a1", overstaying),
			"create 2 new; avoid [n1]; Upgrading/StartingPods progressing",
		},
		"and the new ones come":      {stopped().remove("a0", "a1"), "create 2 new; Upgrading/StartingPods progressing"},
		"they run on trial":          {cleared().add("b0", "b1"), "deploy new [b0 b1]; Upgrading/Restoring progressing"},
		"until their checkpoint":     {deployed().run().checkpoint(), "Running/Running ready"},
		"settings alone keep pods":   {running().edit(recreating).target("retuned"), "prepare; Upgrading/Preparing progressing"},
		"and so does a rescale":      {running().edit(recreating).scale(3), "create 1 old; Rescaling/StartingPods progressing"},
		"a job that is down goes on": {asked().remove("a1"), "delete [a0]; Upgrading/StoppingPods progressing"},
		"it takes over from a surge that is stuck": {
			running().target("new").add("b0").step().edit(recreating).step().held().step().remove("a0", "a1"),
			"create 1 new; Upgrading/StartingPods progressing",
		},
		"a revert brings the old pods back": {
			cleared().target("old").add("a0", "a1"), "deploy old [a0 a1]; Upgrading/Restoring progressing",
		},

		"a failure removes the new pods first": {failed(), "delete [b0 b1]; Recovering/StoppingPods progressing"},
		"then it rolls back": {
			failed().step().remove("b0", "b1").step().add("a0", "a1"),
			"deploy old [a0 a1]; unless new checkpointed; Recovering/IncompatibleState troubled",
		},
		"a bad image gets a moment": {blocked("ImagePullFailed"), "Upgrading/ImagePullFailed troubled"},
		"and is given up":           {givenUp(), "delete [b0 b1]; Recovering/ImagePullFailed troubled"},
		"for the old version": {
			givenUp().remove("b0", "b1").add("a0", "a1").step().run(), "Running/ImagePullFailed stalled",
		},
		"a full cluster may grow": {blocked("Unschedulable").after(time.Minute), "Upgrading/Unschedulable troubled"},
		"until the timeout": {
			blocked("Unschedulable").after(time.Hour).step(), "delete [b0 b1]; Recovering/Unschedulable troubled",
		},
		"without autoRollback it stays down": {
			blocked("ImagePullFailed").edit(func(s *scene) { s.Policy.AutoRollback = false }).after(time.Hour).step(),
			"Upgrading/ImagePullFailed stalled",
		},
	}.check(t)

	if plan := deployed().plan; plan.Restart || plan.Failure.Exists() {
		t.Errorf("a planned stop counts as a failure: %+v", plan)
	}
}
