package controllers

import (
	"testing"

	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/internal/control"
)

func TestOnlyATargetThatNeverRanIsReplacedUnasked(t *testing.T) {
	ran := &control.Restored{}
	attempt := func(revision string, end control.Reason) rollout.Attempt {
		return rollout.Attempt{Sequence: 1, Revision: revision, Ended: rollout.Problem{Reason: string(end)}}
	}
	rejected := rollout.Rejection{Problem: rollout.Problem{Reason: "StepFailed"}, Revision: "new"}
	for name, c := range map[string]struct {
		ledger rollout.Ledger
		want   bool
	}{
		"it has no pods yet":              {rollout.Ledger{}, true},
		"it cannot reach its storage":     {rollout.Ledger{Attempt: attempt("new", control.ReasonStorage)}, true},
		"it is restoring":                 {rollout.Ledger{Attempt: attempt("new", "")}, false},
		"it was lost unheard":             {rollout.Ledger{Attempt: attempt("new", control.ReasonWorkerLost)}, false},
		"it runs, with no checkpoint":     {rollout.Ledger{Restored: ran, Attempt: attempt("new", "")}, false},
		"it is suspended":                 {rollout.Ledger{Restored: ran, Good: "new"}, false},
		"an upgrade waits for its pods":   {rollout.Ledger{Restored: ran, Good: "old", Attempt: attempt("old", "")}, true},
		"an upgrade is about to deploy":   {rollout.Ledger{Restored: ran, Good: "old", Trial: "new", Attempt: attempt("old", "")}, false},
		"an upgrade has been turned down": {rollout.Ledger{Restored: ran, Good: "old", Rejected: rejected, Attempt: attempt("old", "")}, false},
	} {
		c.ledger.Target = "new"
		pass := jobPass{jobMemory: &jobMemory{ledger: ledger{Ledger: c.ledger}}}
		if got := pass.targetNeverRan(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
