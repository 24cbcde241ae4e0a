package faults_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/faults"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/rig"
	"github.com/weirstream/weir/test/internal/workload"
)

func (tr *trial) records(step int) (total int64) {
	if _, job := tr.Lead(); step < len(job.Steps) {
		for _, task := range job.Steps[step].Tasks {
			total += task.Records
		}
	}
	return total
}

func TestSIGTERMCheckpointsSoThatNothingIsReplayed(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, 1, 2)
	tr.Job.Checkpoint.Interval = time.Hour
	testenv.Check(t, tr.Hold())
	before, err := tr.ledger.ReadBooks(t.Context(), tr.bucket.Config)
	testenv.Check(t, err)
	tr.Deploy()
	testenv.Check(t, tr.Await("records flow", func(control.Phase, control.LeadStatus) bool { return tr.records(0) > 500 }))

	tr.Workers[1].Signal(syscall.SIGTERM)
	tr.Until("the worker exits and is missed", func() bool { phase, _ := tr.Lead(); return phase == control.Failed })
	after, err := tr.ledger.ReadBooks(t.Context(), tr.bucket.Config)
	testenv.Check(t, err)
	if read, committed := tr.records(0), len(after.Entries)-len(before.Entries); int64(committed) < read {
		t.Errorf("%d records were read, but only %d committed", read, committed)
	}
	testenv.Check(t, tr.audit())
}

func TestHoldExpiresWhenNoAttemptFollows(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, 1, 2)
	tr.Wish(control.Wishes{Hold: "rescale", HoldFor: 300 * time.Millisecond})
	testenv.Check(t, tr.Await("the hold expires", func(phase control.Phase, job control.LeadStatus) bool {
		return job.ReleasedHold == "rescale" && phase == control.Running
	}))
	read := tr.records(0)
	testenv.Check(t, tr.Await("records flow again", func(control.Phase, control.LeadStatus) bool { return tr.records(0) > read+500 }))
	testenv.Check(t, tr.audit())
}

func TestOutageFailsCheckpointsAndHeals(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, 1, 2)
	// The sinks' folder stays up: without it they cannot prepare, which restarts the job.
	tr.Storage.Plan(func(request *http.Request) rig.Mischief {
		if strings.Contains(request.URL.Path, "/checkpoints/") {
			return rig.ServerError
		}
		return rig.None
	})
	testenv.Check(t, tr.Await("checkpoints fail", func(_ control.Phase, job control.LeadStatus) bool {
		return job.FailedCheckpoints >= 2 && job.CheckpointError != ""
	}))
	tr.Storage.Plan(nil)
	testenv.Check(t, tr.Await("they succeed again", func(_ control.Phase, job control.LeadStatus) bool { return job.CheckpointError == "" }))
	testenv.Check(t, tr.audit())
}

func TestStatusSaysWhileStorageIsAway(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, 1, 1)
	tr.Storage.Plan(func(request *http.Request) rig.Mischief {
		if strings.Contains(request.URL.Path, "/checkpoints/") {
			return rig.Throttle
		}
		return rig.None
	})
	testenv.Check(t, tr.Await("it says so", func(_ control.Phase, job control.LeadStatus) bool {
		return strings.Contains(job.StorageError, tr.folder())
	}))
	tr.Storage.Plan(nil)
	testenv.Check(t, tr.Await("it is over", func(_ control.Phase, job control.LeadStatus) bool { return job.StorageError == "" }))
}

func TestDeletedStateFilesAreUploadedAgainByEveryWorker(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, 1, 2)
	testenv.Check(t, tr.Hold())
	store := testenv.Must(objstore.Open(tr.folder(), tr.bucket.Config))(t)
	for object, err := range store.List(t.Context(), "data/") {
		testenv.Check(t, errors.Join(err, store.Delete(t.Context(), object.Name)))
	}
	tr.Wish(control.Wishes{})
	testenv.Check(t, tr.AwaitCheckpoints(1))
	for index := range tr.Workers {
		tr.Replace(index, false)
	}
	tr.Reap()
	tr.Deploy()
	testenv.Check(t, tr.audit())
}

// The file sink's commit can be repeated for ever, so only its requests show that a zombie has tried.
func TestALeadThatIsPausedAfterItsSwapCommitsNothingWhenItWakes(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, 1, 1)
	receipts := fmt.Sprintf("/%d/done/", tr.Workers[0].Status().Attempt)
	zombie := tr.Workers[0]
	tr.springOnce(faults.AfterHead, "stop")
	tr.recover()
	var committed atomic.Bool
	tr.Storage.Plan(func(request *http.Request) rig.Mischief {
		if strings.HasSuffix(request.URL.Query().Get("prefix"), receipts) {
			committed.Store(true)
		}
		return rig.None
	})
	zombie.Signal(syscall.SIGCONT)
	tr.Until("the zombie gives up", func() bool { return zombie.Status().Phase == control.Failed })
	if committed.Load() {
		t.Error("the zombie has called its sinks' Commit")
	}
}

func TestJobFromASavepointWritesExactlyTheRest(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, 1, 2)
	url := tr.bucket.URL + "/savepoint"
	testenv.Check(t, tr.Hold())
	hold, wish := tr.Workers[0].Status().Lead.Hold, control.SavepointWish{ID: "one", URL: url}
	tr.Wish(control.Wishes{Hold: hold, HoldFor: time.Hour, Savepoints: []control.SavepointWish{wish}})
	saved := func(_ control.Phase, job control.LeadStatus) bool { return job.Savepoints[wish.ID].Done }
	testenv.Check(t, tr.Await("the savepoint is done", saved))
	_, first := tr.Lead()

	// The same wish in a later attempt takes no second savepoint.
	tr.Run(workload.Spec{Ledger: &workload.Ledger{Rate: 2000, Output: tr.bucket.URL + "/elsewhere"}})
	tr.Deploy()
	tr.recover()
	tr.Wish(control.Wishes{Savepoints: []control.SavepointWish{wish}})
	testenv.Check(t, tr.Await("the savepoint is found", saved))
	if _, second := tr.Lead(); second.Savepoints[wish.ID].CheckpointID != first.Savepoints[wish.ID].CheckpointID {
		t.Errorf("the savepoint changed from %+v to %+v", first.Savepoints, second.Savepoints)
	}
	tr.Close()

	tr.Rig = tr.newRig(3)
	tr.Job.Name, tr.Job.Restore.URL = "successor", url
	tr.Deploy()
	tr.recover()
	folder, err := checkpoint.OpenFolder(url, tr.bucket.Config)
	testenv.Check(t, err)
	testenv.Check(t, folder.DeleteSavepoint(t.Context(), wish.ID))
	for index := range tr.Workers {
		tr.Replace(index, false)
	}
	tr.Reap()
	tr.Deploy()
	tr.recover()
	testenv.Check(t, tr.audit())
}

func TestPreparationRefusesStateThatDoesNotFitAndDisturbsNothing(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, 1, 1)
	tr.Run(workload.Spec{Bulk: &workload.Bulk{Keys: 1}})
	testenv.Check(t, tr.Prepare(1))
	failure := tr.Workers[0].Status().Prepared.Failure
	if failure == nil || failure.Reason != control.ReasonIncompatibleState || !strings.Contains(failure.Message, `"transfers"`) {
		t.Errorf("the preparation ended with %+v, want the step transfers refused", failure)
	}
	testenv.Check(t, errors.Join(tr.AwaitCheckpoints(2), tr.audit()))
}
