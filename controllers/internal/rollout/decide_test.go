package rollout

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/control"
)

func fresh() *scene {
	s := running()
	s.ledger, s.Pods = Ledger{Target: "old"}, nil
	return s
}

func invalid(s *scene) { s.Invalid = Problem{Reason: "InvalidSpec"} }

func restarted(pod *Pod) { pod.Status = &control.Status{Phase: control.Idle} }

func draining(pod *Pod) { pod.Deleted, pod.Status.Draining = true, true }

func TestStarting(t *testing.T) {
	rules{
		"pods come first":                {fresh(), "create 2 old; Pending/StartingPods progressing"},
		"it deploys once all answer":     {fresh().add("a0", "a1"), "deploy old [a0 a1]; Starting/Restoring progressing"},
		"it is ready when it runs":       {fresh().add("a0", "a1").step().run(), "Running/Running ready"},
		"a blocked pod says why":         {fresh().add("a0").block("Unschedulable", "a1"), "Pending/Unschedulable troubled"},
		"one blocked for long is stuck":  {fresh().block("ImagePullFailed", "a0", "a1").step().after(time.Hour), "Pending/ImagePullFailed stalled"},
		"a refused pod says why":         {fresh().edit(func(s *scene) { s.Refused.Reason = "PodRefused" }), "create 2 old; Pending/PodRefused troubled"},
		"an invalid spec starts no pod":  {fresh().edit(invalid), "Failed/InvalidSpec stalled"},
		"nor does one that awaits state": {fresh().edit(func(s *scene) { s.Awaiting.Reason = "SavepointPending" }), "Pending/SavepointPending troubled"},
		"an invalid edit stops nothing":  {running().edit(invalid), "Running/InvalidSpec stalled"},
		"a spare pod goes":               {running().add("a2"), "delete [a2]; Running/Running ready"},
	}.check(t)
}

func TestStartingWithoutTheSavepoint(t *testing.T) {
	trying := func() *scene {
		s := fresh()
		s.Revisions["old"] = Revision{Template: "a", MaxWorkers: 2, Missing: Problem{Reason: "SavepointNotFound"}}
		return s.add("a0", "a1").step()
	}
	rules{
		"the job's own state may do":     {trying().run(), "Running/Running ready"},
		"if not, it waits without pods":  {trying().fail(control.ReasonStateRequired), "delete [a0 a1]; Pending/SavepointNotFound troubled"},
		"unless the spec has moved on":   {trying().fail(control.ReasonStateRequired).target("retuned"), "deploy retuned [a0 a1]; Starting/Restoring progressing"},
		"an outage settles nothing":      {trying().fail(control.ReasonStorage), "deploy old [a0 a1]; Recovering/StorageError troubled"},
		"state that is lost later fails": {trying().run().checkpoint().step().fail(control.ReasonStateRequired), "Failed/StateRequired stalled"},
	}.check(t)
}

func TestAnInvalidSpecSaysThatItKeepsAJobDown(t *testing.T) {
	s := running().edit(invalid).suspend(true).step().held().step().remove("a0", "a1").step()
	if report := s.plan.Report; report.Phase != v1alpha1.JobSuspended || !strings.Contains(report.Message, "will not resume until") {
		t.Errorf("suspended, it reports %+v", report)
	}
	if plan := s.suspend(false).step().plan; plan.Create != nil || !strings.Contains(plan.Report.Message, "neither starts nor resumes until") {
		t.Errorf("resumed, it plans %v and reports %+v", plan.Create, plan.Report)
	}
}

func TestCandidatesThatCannotReachStorageAreReplaced(t *testing.T) {
	failing := func(s *scene) *scene {
		for range recycleEvery - 1 {
			s.step().prepared(control.ReasonStorage).step().after(moveRetry)
		}
		return s.step().prepared(control.ReasonStorage)
	}
	upgrade := func() *scene { return failing(running().target("new").add("b0", "b1")) }
	rules{
		"at every fifth try":         {upgrade(), "delete [b0 b1]; Running/StorageError troubled"},
		"the cause stays in view":    {upgrade().step().remove("b0", "b1"), "create 2 new; Running/StorageError troubled"},
		"the new ones go ahead":      {upgrade().step().remove("b0", "b1").add("b2", "b3").after(moveRetry).holding().held(), "deploy new [b2 b3]; Upgrading/Restoring progressing"},
		"pods that run the job stay": {failing(running().scale(3).add("a2")), "delete [a2]; Running/StorageError troubled"},
	}.check(t)
}

func TestRecovering(t *testing.T) {
	crashing := func() *scene {
		return running().fail(control.ReasonStepFailed).step().fail(control.ReasonStepFailed).step()
	}
	limited := func(s *scene) { s.Policy.Limit = new(1) }
	wrongPassword := fresh().add("a0", "a1").step()
	for range recycleEvery - 1 {
		wrongPassword.fail(control.ReasonStorage).step().after(slowRetry).step()
	}
	rules{
		"a lost pod is replaced":                 {running().remove("a1"), "create 1 old; Recovering/PodDeleted troubled"},
		"the others keep their places":           {running().remove("a0").step().add("a2"), "deploy old [a2 a1]; Recovering/PodDeleted troubled"},
		"a restarted container is used again":    {running().with("a1", restarted), "deploy old [a0 a1]; Recovering/WorkerLost troubled"},
		"one that is being deployed is not lost": {running().with("a1", restarted).with("a1", func(p *Pod) { p.Deploying = true }), "Running/Running ready"},
		"a broken connection alone is no loss":   {running().with("a1", func(p *Pod) { p.Live = false }), "Running/Running ready"},
		"a silent pod is replaced": {
			running().with("a1", func(p *Pod) { p.Live, p.Silent = false, true }), "create 1 old; avoid [n1]; delete [a1]; Recovering/WorkerLost troubled"},
		"the kubelet's backoff is not waited for": {
			running().with("a1", func(p *Pod) { p.Live, p.Down, p.CrashLooping = false, true, true }), "create 1 old; delete [a1]; Recovering/WorkerLost troubled"},
		"hearsay of a lost peer waits for the cause": {running().fail(control.ReasonWorkerLost), "Running/Running ready"},
		"but not for long": {
			running().fail(control.ReasonWorkerLost).step().after(doubtTime), "deploy old [a0 a1]; Recovering/WorkerLost troubled"},
		"the first restart comes at once":      {running().fail(control.ReasonStepFailed), "deploy old [a0 a1]; Recovering/StepFailed troubled"},
		"the second waits":                     {crashing(), "Recovering/StepFailed troubled"},
		"for the backoff":                      {crashing().after(time.Second), "deploy old [a0 a1]; Recovering/StepFailed troubled"},
		"a job that kept failing is not ready": {crashing().after(time.Second).step().run(), "Recovering/StepFailed troubled"},
		"until it checkpoints":                 {crashing().after(time.Second).step().run().checkpoint(), "Running/Running ready"},
		"an edit needs no backoff and no hold": {crashing().target("retuned"), "deploy retuned [a0 a1]; Upgrading/Restoring progressing"},
		"the limit stops it": {
			running().edit(limited).fail(control.ReasonStepFailed).step().fail(control.ReasonStepFailed).step().after(time.Hour), "Failed/RestartLimit stalled"},
		"storage errors do not count toward it": {
			running().edit(limited).fail(control.ReasonStorage).step().fail(control.ReasonStorage).step().after(time.Second), "deploy old [a0 a1]; Recovering/StorageError troubled"},
		"new pods try corrected credentials": {wrongPassword.fail(control.ReasonStorage), "create 2 old; delete [a0 a1]; Recovering/StorageError troubled"},
		"a fenced job stays down":            {running().fail(control.ReasonFenced).step().after(time.Hour), "Failed/Fenced stalled"},
		"a missing file is looked for again": {
			running().fail(control.ReasonInvalidJob).step().after(slowRetry), "deploy old [a0 a1]; Failed/InvalidJob stalled"},
		"and the job is well when it is there": {running().fail(control.ReasonInvalidJob).step().after(slowRetry).step().run(), "Running/Running ready"},
	}.check(t)
}

func TestAStuckJobRestartsAndIsNotReadyBeforeItCheckpoints(t *testing.T) {
	stuck := func() *scene {
		return running().with("a0", func(p *Pod) {
			p.Status.Phase, p.Status.Failure = control.Failed, &control.Failure{Reason: control.ReasonStepFailed, Stuck: true}
		})
	}
	rules{
		"it restarts":           {stuck(), "deploy old [a0 a1]; Recovering/NoProgress troubled"},
		"running is not enough": {stuck().step().run().step().after(time.Hour), "Recovering/NoProgress troubled"},
		"a checkpoint is":       {stuck().step().run().checkpoint(), "Running/Running ready"},
	}.check(t)
}

func TestEviction(t *testing.T) {
	rules{
		"the replacement starts at once":   {running().with("a1", draining), "create 1 old; Recovering/Draining progressing"},
		"the last checkpoint is let be":    {running().with("a1", draining).add("a2"), "Recovering/Draining progressing"},
		"it moves when the job holds":      {running().with("a1", draining).add("a2").held(), "deploy old [a0 a2]; Recovering/Restoring progressing"},
		"it is no reason to roll back":     {running().upgraded().run().remove("b1").step().add("b2"), "deploy new [b0 b2]; Recovering/PodDeleted troubled"},
		"a blocked rescale does not stall": {running().scale(4).block("Unschedulable", "a3", "a4").remove("a1").add("a2"), "deploy old [a0 a2]; Recovering/PodDeleted troubled"},
	}.check(t)
}

func TestRescaling(t *testing.T) {
	growing := func() *scene { return running().scale(4).add("a2", "a3") }
	grown := func() *scene { return growing().holding().held().step().run().checkpoint().step() }
	rules{
		"pods start before the job pauses": {running().scale(4), "create 2 old; Rescaling/StartingPods progressing"},
		"a full cluster leaves it running": {running().scale(4).add("a2").block("Unschedulable", "a3"), "Running/Unschedulable troubled"},
		"they fetch their state first":     {growing(), "prepare; Rescaling/Preparing progressing"},
		"then it holds":                    {growing().step().prepared(""), "hold; Rescaling/Checkpointing progressing"},
		"pods stay with their key groups":  {growing().holding().held(), "deploy old [a0 a2 a1 a3]; Rescaling/Restoring progressing"},
		"also when shrinking":              {grown().scale(2).holding().held(), "deploy old [a0 a1]; delete [a2 a3]; Rescaling/Restoring progressing"},
		"a rescale called off wakes":       {growing().holding().held().scale(2), "delete [a2 a3]; Running/Running ready"},
		"so does one that loses a pod":     {growing().holding().held().remove("a3"), "create 1 old; Rescaling/StartingPods progressing"},
		"a failed checkpoint is retried":   {growing().holding().release().step().after(moveRetry), "hold; Running/CheckpointFailed troubled"},
		"for as long as it takes":          {growing().holding().failHolds(10), "prepare; Running/CheckpointFailed troubled"},
	}.check(t)

	s := growing().holding().held().after(40 * time.Millisecond).step().after(200 * time.Millisecond).run().step()
	if got, want := s.plan.Rescale, (Rescale{From: 2, To: 4, Pause: 241 * time.Millisecond}); got == nil || *got != want {
		t.Errorf("the rescale is reported as %+v, want %+v", got, want)
	}
}

func TestUpgrading(t *testing.T) {
	started := func() *scene { return running().target("new").add("b0", "b1") }
	saving := func() *scene { return started().edit(func(s *scene) { s.Policy.SavepointFirst = true }).holding() }
	savepoint := func(phase v1alpha1.SavepointPhase) func(*scene) {
		return func(s *scene) {
			s.UpgradeSavepoint = &v1alpha1.Savepoint{Status: v1alpha1.SavepointStatus{Phase: phase}}
		}
	}
	restoring := func() *scene {
		return running().target("restoring").add("b0", "b1").holding().held().step().remove("a0", "a1")
	}
	rolledBack := func() *scene { return running().upgraded().fail(control.ReasonStepFailed).step() }
	rules{
		"new pods start beside the old":        {running().target("new"), "create 2 new; Upgrading/StartingPods progressing"},
		"settings alone need none":             {running().target("retuned"), "prepare; Upgrading/Preparing progressing"},
		"a bad image leaves it running":        {running().target("new").block("ImagePullFailed", "b0", "b1"), "Running/ImagePullFailed troubled"},
		"and the old version still recovers":   {running().target("new").block("ImagePullFailed", "b0", "b1").with("a1", restarted), "deploy old [a0 a1]; Recovering/WorkerLost troubled"},
		"incompatible state is refused":        {started().step().prepared(control.ReasonIncompatibleState).step(), "delete [b0 b1]; Running/IncompatibleState stalled"},
		"unreadable state is tried again":      {started().step().prepared(control.ReasonStorage).step().after(moveRetry), "prepare; Running/StorageError troubled"},
		"and is not deployed by a recovery":    {started().step().prepared(control.ReasonStorage).step().with("a1", restarted), "deploy old [a0 a1]; Recovering/WorkerLost troubled"},
		"a savepoint comes first if wanted":    {saving(), "save; Upgrading/TakingSavepoint progressing"},
		"one that fails blocks the upgrade":    {saving().edit(savepoint(v1alpha1.SavepointFailed)), "prepare; Running/SavepointFailed troubled"},
		"one that completes lets it go on":     {saving().edit(savepoint(v1alpha1.SavepointCompleted)), "hold; Upgrading/Checkpointing progressing"},
		"checkpoints that keep failing do not": {started().holding().failHolds(maxHolds), "deploy new [b0 b1]; Upgrading/Restoring progressing"},
		"old pods stay for the trial":          {running().upgraded().run(), "Upgrading/AwaitingCheckpoint progressing"},
		"a checkpoint ends it":                 {running().upgraded().run().checkpoint(), "delete [a0 a1]; Running/Running ready"},
		"a failure before that rolls back": {
			running().upgraded().fail(control.ReasonStepFailed), "deploy old [a0 a1]; unless new checkpointed; delete [b0 b1]; Recovering/StepFailed troubled"},
		"so does a hang": {
			running().upgraded().run().after(time.Hour), "deploy old [a0 a1]; unless new checkpointed; delete [b0 b1]; Recovering/UpgradeTimeout troubled"},
		"a storage error does not": {running().upgraded().fail(control.ReasonStorage), "deploy new [b0 b1]; Recovering/StorageError troubled"},
		"nor a failure after it": {
			running().upgraded().run().checkpoint().fail(control.ReasonStepFailed), "deploy new [b0 b1]; delete [a0 a1]; Recovering/StepFailed troubled"},
		"nor any without autoRollback": {
			running().edit(func(s *scene) { s.Policy.AutoRollback = false }).upgraded().fail(control.ReasonStepFailed), "deploy new [b0 b1]; delete [a0 a1]; Recovering/StepFailed troubled"},
		"nor one after a restore":             {restoring().fail(control.ReasonStepFailed), "deploy restoring [b0 b1]; Recovering/StepFailed troubled"},
		"nor a hang after one":                {restoring().run().after(time.Hour), "Upgrading/AwaitingCheckpoint progressing"},
		"a rollback calls for a person":       {rolledBack().remove("b0", "b1").run(), "Running/StepFailed stalled"},
		"scaling does not try it again":       {rolledBack().remove("b0", "b1").run().scale(3), "create 1 old; Rescaling/StartingPods progressing"},
		"reverting the spec restarts nothing": {rolledBack().remove("b0", "b1").run().target("old"), "Running/Running ready"},
		"a refused rollback goes forward":     {rolledBack().fail(control.ReasonRollbackRefused), "deploy new [b0 b1]; delete [a0 a1]; Upgrading/Restoring progressing"},
	}.check(t)

	if s := started().holding(); s.ledger.Trial != "new" {
		t.Error("the trial is not in the ledger by the time of the hold, so storing it would lengthen the pause")
	}
}

func TestStopping(t *testing.T) {
	suspended := func() *scene { return running().suspend(true).step().held().step().remove("a0", "a1") }
	finished := func() *scene { return running().lead(func(lead *control.Status) { lead.Phase = control.Finished }) }
	rules{
		"suspending takes a checkpoint": {running().suspend(true), "hold; Running/Suspending progressing"},
		"after any savepoint":           {running().suspend(true).edit(func(s *scene) { s.Saving = true }), "Running/TakingSavepoint progressing"},
		"then the pods go":              {running().suspend(true).step().held(), "delete [a0 a1]; Suspended/StoppingPods progressing"},
		"even if none can be had":       {running().suspend(true).step().failHolds(maxHolds), "delete [a0 a1]; Suspended/StoppingPods progressing"},
		"a failed job just stops":       {running().fail(control.ReasonFenced).suspend(true), "delete [a0 a1]; Suspended/StoppingPods progressing"},
		"it is done when they are gone": {suspended(), "Suspended/Suspended ready"},
		"resuming brings them back":     {suspended().suspend(false), "create 2 old; Pending/StartingPods progressing"},
		"a finished job needs no pods":  {finished(), "delete [a0 a1]; Finished/Finished ready"},
		"whatever its parallelism":      {finished().step().remove("a0", "a1").scale(3), "Finished/Finished ready"},
		"until its spec changes":        {finished().step().remove("a0", "a1").target("new"), "create 2 new; Pending/StartingPods progressing"},
	}.check(t)
}

func TestOperatorRestart(t *testing.T) {
	unheard := func(pod *Pod) { pod.Status, pod.Live = nil, false }
	// amnesia runs a step whose ledger is never stored.
	amnesia := func(s *scene) *scene {
		stored := s.ledger
		s.step().ledger = stored
		return s
	}
	upgrading := func() *scene { return amnesia(running().target("new").add("b0", "b1").holding().held()) }
	rules{
		"it does nothing until it has heard": {running().with("a1", unheard).scale(1), "undecided"},
		"or has waited long enough": {
			running().with("a1", unheard).with("a1", func(p *Pod) { p.Silent, p.Overdue = true, true }), "create 1 old; avoid [n1]; delete [a1]; Recovering/WorkerLost troubled"},
		"a deployment that it forgot is repeated": {upgrading().fail(control.ReasonFenced), "deploy new [b0 b1]; Upgrading/Restoring progressing"},
		"or guarded against, if its pods are lost too": {
			upgrading().remove("b0", "b1").block("Unschedulable", "b2", "b3").with("a0", restarted), "deploy old [a0 a1]; unless new checkpointed; Recovering/WorkerLost troubled"},
	}.check(t)

	s := amnesia(running().fail(control.ReasonStepFailed))
	forgotten := s.plan.Ledger.Sequence
	if s.remove("a0", "a1").add("a2", "a3").step(); !s.plan.Deploy || s.ledger.Sequence <= forgotten {
		t.Errorf("after losing the operator and every pod, the sequence is %d; it was %d", s.ledger.Sequence, forgotten)
	}
}

func TestSuccessorsKeepTheirPlaces(t *testing.T) {
	for before := 1; before <= 12; before++ {
		for after := before; after <= 12; after++ {
			var places []int
			for worker := range before {
				places = append(places, successor(worker, before, after))
			}
			if len(slices.Compact(slices.Clone(places))) != before || !slices.IsSorted(places) || places[before-1] >= after {
				t.Errorf("from %d to %d workers the pods go to %v", before, after, places)
			}
		}
	}
}
