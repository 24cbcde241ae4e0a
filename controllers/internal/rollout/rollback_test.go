package rollout

import (
	"slices"
	"testing"

	"github.com/weirstream/weir/internal/control"
)

// In these scenes "new" dies without a word of whether it has checkpointed, and the spec moves on to "newer".
func TestRollbackAcrossSeveralTrials(t *testing.T) {
	secondTrial := func(s *scene) *scene {
		s.Revisions["newer"] = s.Revisions["new"]
		return s.upgraded().run().fail(control.ReasonStorage).target("newer").step()
	}
	rolledBack := func() *scene { return secondTrial(running()).fail(control.ReasonStepFailed).step() }
	refused := func() *scene { return rolledBack().fail(control.ReasonRollbackRefused) }
	olderRelease := running().lead(func(lead *control.Status) { lead.GuardsEarlier = false }).step()
	rules{
		"the guard names both": {
			secondTrial(running()).fail(control.ReasonStepFailed),
			"deploy old [a0 a1]; unless newer checkpointed; or [new]; delete [b0 b1]; Recovering/StepFailed troubled",
		},
		"a refusal leads to the first trial": {
			refused(), "deploy new [b0 b1]; unless newer checkpointed; delete [a0 a1]; Recovering/RollbackRefused troubled",
		},
		"and another to the second": {
			refused().step().fail(control.ReasonRollbackRefused),
			"deploy newer [b0 b1]; delete [a0 a1]; Upgrading/Restoring progressing",
		},
		"workers that can guard against only one get no rollback": {
			secondTrial(olderRelease).fail(control.ReasonStepFailed),
			"deploy newer [b0 b1]; delete [a0 a1]; Recovering/StepFailed troubled",
		},
	}.check(t)

	if needed := rolledBack().ledger.Needed(); !slices.Contains(needed, "new") {
		t.Errorf("only %v are kept", needed)
	}
	for name, s := range map[string]*scene{
		"a rollback that runs": rolledBack().run().step(),
		"a checkpoint":         secondTrial(running()).run().checkpoint().step(),
	} {
		if s.ledger.Trial != "" || len(s.ledger.Earlier) > 0 {
			t.Errorf("%s leaves the trials %q and %v", name, s.ledger.Trial, s.ledger.Earlier)
		}
	}
}
