package rollout

import (
	"testing"

	"github.com/weirstream/weir/internal/control"
)

func TestChangedSecrets(t *testing.T) {
	changed := func(pod *Pod) { pod.Status.SecretsChanged = true }
	one := func() *scene { return running().with("a0", changed) }
	both := func() *scene { return one().with("a1", changed) }
	forgetful := both()
	forgetful.Revisions["old"] = Revision{Template: "a", MaxWorkers: 2}
	rules{
		"it waits until all pods have them": {one(), "Running/Running ready"},
		"or for as long as that can take":   {one().step().after(SecretSyncTime), "prepare; Upgrading/SecretsChanged progressing"},
		"the workers try them first":        {both(), "prepare; Upgrading/SecretsChanged progressing"},
		"one without a key stops nothing":   {both().step().prepared(control.ReasonInvalidJob), "Running/InvalidJob troubled"},
		"the same pods go on from a hold":   {both().holding().held(), "deploy old [a0 a1]; Upgrading/Restoring progressing"},
		"once":                              {both().holding().held().step().run(), "Running/Running ready"},
		"a job without storage keeps state": {forgetful, "Running/Running ready"},
	}.check(t)

	if both().holding().held().step().plan.Restart {
		t.Error("taking up a Secret counts as a restart")
	}
}
