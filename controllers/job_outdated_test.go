package controllers

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/testenv"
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

// passOverRunningJob returns a pass over a job that has checkpointed under the default URL s3://old.
func passOverRunningJob(t *testing.T) *jobPass {
	p := &jobPass{jobReconciler: &jobReconciler{}, jobMemory: &jobMemory{}, job: &v1alpha1.StreamJob{}}
	p.job.Namespace, p.job.Name, p.job.Spec.Image = "shop", "a", "app:1"
	p.defaults.settings.Checkpoint.Storage.URL = "s3://old"
	good := testenv.Must(p.draft())(t)
	p.frozen = map[string]*revision.Revision{good.ID: good}
	p.ledger.Good, p.ledger.Target = good.ID, good.ID
	return p
}

func TestAJobOnAFormerDefaultURLIsOutdatedButNotUpdated(t *testing.T) {
	for url, want := range map[v1alpha1.StorageURL]string{"s3://new": "StorageChanged", "s3://old": "", "s3://old/": ""} {
		p := passOverRunningJob(t)
		p.defaults.settings.Checkpoint.Storage.URL = url
		testenv.Check(t, p.measureLag())
		p.describeLag()
		outdated := meta.IsStatusConditionTrue(p.status.Conditions, v1alpha1.ConditionOutdated)
		if p.lag.Reason != want || outdated != (want != "") || p.renewable() {
			t.Errorf("%s: got %+v and %v", url, p.lag, p.status.Conditions)
		}
	}
}

func TestAFailedUpdateIsNotBlamedOnTheSpec(t *testing.T) {
	for update, ours := range map[string]bool{"next": true, "": false} {
		p := passOverRunningJob(t)
		p.frozen["next"] = p.frozen[p.ledger.Good]
		failure := rollout.Problem{Reason: "StepFailed", Message: "it broke"}
		p.ledger.Target, p.ledger.Update = "next", update
		p.ledger.Rejected = rollout.Rejection{Problem: failure, Revision: "next", RolledBack: true}
		plan := rollout.Plan{Ledger: p.ledger.Ledger}
		plan.Report.Health, plan.Report.Reason, plan.Report.Message = rollout.Stalled, failure.Reason, failure.Message
		p.describe(plan, nil)
		for _, kind := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionRolledBack} {
			message := meta.FindStatusCondition(p.status.Conditions, kind).Message
			if strings.Contains(message, "update to the image app:1") != ours || !strings.Contains(message, "it broke") {
				t.Errorf("with the update %q, %s says %q", update, kind, message)
			}
		}
	}
}
