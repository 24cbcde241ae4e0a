package checkpoint

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/testenv"
)

func restoring(r jobconfig.Restore) Claim { return Claim{Revision: "ours", Retain: 3, Restore: r} }

func TestARestoredJobOwnsItsState(t *testing.T) {
	savepoint, f := savepointOf(t, "saved"), newFolder(t)
	before := snapshot(t, savepoint)
	claim := restoring(jobconfig.Restore{URL: savepoint.URL()})
	j := start(t, f, claim)
	if m := j.Manifest(); j.Restored() != (control.Restored{Checkpoint: 2, URL: savepoint.URL()}) || m.Finished || m.Revision != "" || j.NextID() != 3 {
		t.Errorf("restored %+v as %+v", j.Restored(), m)
	}
	if snapshot(t, savepoint) != before {
		t.Error("the savepoint has changed")
	}
	testenv.Check(t, savepoint.DeleteSavepoint(t.Context(), ""))

	claim.RollBackFrom = "ours" // the copy is no checkpoint of that revision
	j = start(t, f, claim)
	j.wantState("saved")
	j.checkpoint("newer")
	j = start(t, f, restoring(claim.Restore))
	if j.wantState("newer"); j.Restored() != (control.Restored{Checkpoint: 3}) {
		t.Errorf("restored %+v", j.Restored())
	}
}

func TestAnotherJobsFolderIsOnlyRead(t *testing.T) {
	theirs := newFolder(t)
	other := start(t, theirs, Claim{Cluster: "east", UID: "a"})
	other.checkpoint("theirs")
	before := snapshot(t, theirs)
	j := start(t, newFolder(t), restoring(jobconfig.Restore{URL: theirs.URL()}))
	if j.wantState("theirs"); snapshot(t, theirs) != before {
		t.Error("the restore touches the other job's folder")
	}
	other.checkpoint("not fenced")
}

func TestARestoreFollowsARunningJobsCleanup(t *testing.T) {
	theirs := newFolder(t)
	other := start(t, theirs, Claim{})
	other.checkpoint("swept")
	var once sync.Once
	f := hooked(t, newFolder(t), func(call, _ string) error {
		if call == "Copy" {
			once.Do(func() { other.checkpoint("newer") })
		}
		return nil
	})
	start(t, f, restoring(jobconfig.Restore{URL: theirs.URL()})).wantState("newer")
}

func TestARestoreCopiesAgainAfterLosingItsAttemptNumber(t *testing.T) {
	f := newFolder(t)
	start(t, f, Claim{}).checkpoint("a")
	view, action := onceBeforeSwap(t, f)
	*action = func() error { start(t, f, Claim{}).checkpoint("sweeps the copies"); return nil }
	start(t, view, restoring(jobconfig.Restore{URL: savepointOf(t, "saved").URL(), Generation: 1})).wantState("saved")
}

// crashAfter returns a view of f that fails every change after the first few.
func crashAfter(t *testing.T, f *Folder, changes int64) *Folder {
	var count atomic.Int64
	return hooked(t, f, func(_, _ string) error {
		if count.Add(1) > changes {
			return errCrash
		}
		return nil
	})
}

func TestACrashAtAnyStepOfARestoreIsHarmless(t *testing.T) {
	claim := restoring(jobconfig.Restore{URL: savepointOf(t, "saved").URL(), Generation: 1})
	for _, own := range []string{"", "own"} {
		for changes := int64(0); ; changes++ {
			f := newFolder(t)
			if own != "" {
				start(t, f, Claim{}).checkpoint(own)
			}
			_, err := crashAfter(t, f, changes).Claim(t.Context(), claim)
			if !errors.Is(err, errCrash) {
				if testenv.Check(t, err); changes < 4 {
					t.Errorf("a restore made only %d changes", changes)
				}
				break
			}
			start(t, f, Claim{}).wantState(own)
			start(t, f, claim).wantState("saved")
		}
	}
}

func TestIDsRiseAcrossRestores(t *testing.T) {
	f := newFolder(t)
	j := start(t, f, Claim{})
	for range 5 {
		j.checkpoint("a")
	}
	j = start(t, f, restoring(jobconfig.Restore{URL: savepointOf(t, "saved").URL(), Generation: 1}))
	if j.Manifest().ID != 6 || j.Restored().Checkpoint != 2 || j.Restored().Generation != 1 {
		t.Errorf("restored %+v as %d", j.Restored(), j.Manifest().ID)
	}
	if j = start(t, f, restoring(jobconfig.Restore{Empty: true, Now: true})); j.NextID() != 7 {
		t.Errorf("an empty start goes on at %d", j.NextID())
	}
}

func TestAnEmptyStartHappensOnce(t *testing.T) {
	f := newFolder(t)
	start(t, f, Claim{}).checkpoint("poisoned")
	empty := restoring(jobconfig.Restore{Empty: true, Generation: 1})
	start(t, f, empty).wantState("")
	j := start(t, f, empty)
	j.wantState("")
	j.checkpoint("clean")
	start(t, f, empty).wantState("clean")
	if j = start(t, f, restoring(jobconfig.Restore{URL: "memory://edited", Generation: 1})); !j.Restored().Ignored {
		t.Errorf("restored %+v", j.Restored())
	}
}

func TestGoingBackLosesNoPendingOutput(t *testing.T) {
	f := newFolder(t)
	j := start(t, f, Claim{Retain: 3})
	for _, text := range []string{"a", "b", "c"} {
		j.checkpoint(text)
	}
	wantToken := func(j job, want string) {
		t.Helper()
		if got := string(j.Manifest().Step("out").Sink.Ready[0]); got != want {
			t.Errorf("the sink is to commit %q, want %q", got, want)
		}
	}
	back := restoring(jobconfig.Restore{Checkpoint: 1, Generation: 1})
	for range 2 { // the second time it resumes what the first recorded
		j = start(t, f, back)
		j.wantState("a")
		wantToken(j, "c")
	}
	wantRetained(t, f, 1, 2, 3, 4)

	j.checkpoint("damaged")
	current, _ := j.record.current()
	testenv.Check(t, f.store.Delete(t.Context(), current.Manifest))
	j = start(t, f, restoring(jobconfig.Restore{Checkpoint: 4, Generation: 2}))
	j.wantState("a")
	wantToken(j, "c")
}

func TestAFinishedJobStaysFinished(t *testing.T) {
	f := newFolder(t)
	j := start(t, f, Claim{})
	m := j.prepare("a")
	m.Finished = true
	testenv.Check(t, j.Commit(t.Context(), m))
	for _, r := range []jobconfig.Restore{{}, {URL: f.URL(), Now: true}} {
		if j = start(t, f, restoring(r)); !j.Restored().Finished || j.Manifest().Step("out").Sink == nil {
			t.Errorf("with %+v: restored %+v", r, j.Restored())
		}
	}
}

func TestPeekAndRefusedClaimsWriteNothing(t *testing.T) {
	savepoint, f := savepointOf(t, "saved"), newFolder(t)
	start(t, f, Claim{}).checkpoint("own")
	for _, tc := range []struct {
		restore jobconfig.Restore
		want    string
	}{{jobconfig.Restore{}, "own"}, {jobconfig.Restore{URL: savepoint.URL(), Now: true}, "saved"}, {jobconfig.Restore{Empty: true, Now: true}, ""}} {
		readOnly, claim := crashAfter(t, f, 0), restoring(tc.restore)
		peeked, holder, err := readOnly.Peek(t.Context(), claim)
		if testenv.Check(t, err); stateOf(t, holder, peeked) != tc.want {
			t.Errorf("with %+v: peeked at %+v", tc.restore, peeked)
		}
		refusal := errors.New("incompatible")
		claim.Accept = func(m *Manifest, applied bool) error {
			if stateOf(t, holder, m) != tc.want || applied != tc.restore.Now {
				t.Errorf("with %+v: Accept(%+v, %v)", tc.restore, m, applied)
			}
			return refusal
		}
		if _, err := readOnly.Claim(t.Context(), claim); !errors.Is(err, refusal) {
			t.Errorf("with %+v: got %v", tc.restore, err)
		}
	}
}

func TestAWrongURLNeverStartsEmpty(t *testing.T) {
	root := newFolder(t)
	start(t, open(t, JobURL(root.URL(), "default", "job"), root.config), Claim{}).checkpoint("a")
	unused := newFolder(t)
	start(t, unused, Claim{})
	for url, want := range map[string]string{
		root.URL() + "/typo": "holds no savepoint",
		root.URL():           root.URL() + "/default/job",
		unused.URL():         "has not completed a checkpoint",
	} {
		_, err := crashAfter(t, newFolder(t), 0).Claim(t.Context(), restoring(jobconfig.Restore{URL: url}))
		wantFailure(t, err, control.ReasonStateRequired, want)
	}
}
