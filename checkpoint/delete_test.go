package checkpoint

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

// usedFolders returns the folders of two jobs with the uid "gone", of which one has a chain for its head.
func usedFolders(t *testing.T) []job {
	plain, chained := newFolder(t), newFolder(t)
	testenv.Must(chained.beginChain(t.Context(), storedHead{version: objstore.Absent}))(t)
	jobs := []job{start(t, plain, Claim{UID: "gone", Retain: 2}), start(t, chained, Claim{UID: "gone", Retain: 2})}
	for _, j := range jobs {
		j.checkpoint("first")
		j.checkpoint("second")
	}
	return jobs
}

func TestDeletingAJobLeavesOtherFilesAndStopsItsAttempts(t *testing.T) {
	for _, j := range usedFolders(t) {
		testenv.Check(t, j.folder.put(t.Context(), "notes.txt", []byte("mine")))
		late := j.prepare("late")
		testenv.Check(t, reopen(t, j.folder).DeleteJob(t.Context(), ""))
		if left := names(t, j.folder); !slices.Equal(left, []string{"notes.txt"}) {
			t.Errorf("the folder still holds %v", left)
		}
		if err := j.Commit(t.Context(), late); err == nil || exists(t, j.folder, headName) {
			t.Errorf("an attempt from before the deletion has committed: %v", err)
		}
	}
}

func TestDeletingAJobRefusesWhatIsNotMeant(t *testing.T) {
	running := usedFolders(t)[0]
	m := running.prepare("third")
	m.NextDue = time.Now().Add(time.Hour)
	testenv.Check(t, running.Commit(t.Context(), m))
	url := running.folder.URL()
	root := open(t, url[:strings.LastIndex(url, "/")], objstore.Config{})

	for want, refused := range map[string]struct {
		folder *Folder
		uid    string
	}{
		"may still run":             {running.folder, ""},
		"belongs to":                {running.folder, "another"},
		"is not a job's folder":     {root, ""},
		"is a savepoint and not a ": {savepointOf(t, "saved"), ""},
	} {
		before := snapshot(t, refused.folder)
		testenv.WantError(t, refused.folder.DeleteJob(t.Context(), refused.uid), want, "nothing was deleted")
		if after := snapshot(t, refused.folder); after != before {
			t.Errorf("%s, and yet the folder went from\n%sto\n%s", want, before, after)
		}
	}
	for range 2 {
		testenv.Check(t, running.folder.DeleteJob(t.Context(), "gone"))
	}
}

func TestDeletingAJobWithADamagedHead(t *testing.T) {
	f := usedFolders(t)[0].folder
	rewrite(t, f, headName, func(head []byte) []byte { return head[:len(head)/2] })
	testenv.WantError(t, f.DeleteJob(t.Context(), "gone"), headName)
	testenv.Check(t, f.DeleteJob(t.Context(), ""))
	if left := names(t, f); len(left) > 0 {
		t.Errorf("the folder still holds %v", left)
	}
}

// interruptDeletion runs act in place of the deletion's change with that number, and reports whether it got so far.
func interruptDeletion(t *testing.T, f *Folder, change int, act func() error) (reached bool) {
	err := hooked(t, f, func(string, string) error {
		if change--; change >= 0 {
			return nil
		}
		reached = true
		return act()
	}).DeleteJob(t.Context(), "gone")
	if !errors.Is(err, errCrash) {
		testenv.Check(t, err)
	}
	return reached
}

func TestAnInterruptedDeletionOfAJobLeavesNoHalfState(t *testing.T) {
	crash := func() error { return errCrash }
	for change, reached := 1, true; reached; change++ {
		reached = false
		for _, j := range usedFolders(t) {
			reached = interruptDeletion(t, j.folder, change, crash) || reached
			testenv.Check(t, reopen(t, j.folder).DeleteJob(t.Context(), "gone"))
			if left := names(t, j.folder); len(left) > 0 {
				t.Errorf("after a crash at change %d and a second try, the folder holds %v", change, left)
			}
		}
		for _, j := range usedFolders(t) {
			interruptDeletion(t, j.folder, change, crash)
			start(t, j.folder, Claim{UID: "next"}).wantState("")
		}
	}
}

func TestAJobThatStartsDuringADeletionKeepsItsState(t *testing.T) {
	for _, j := range usedFolders(t) {
		started := false
		interruptDeletion(t, j.folder, 1, func() error {
			if !started {
				started = true
				start(t, j.folder, Claim{UID: "next"}).checkpoint("new")
			}
			return nil
		})
		wantLatest(t, j.folder, "new")
	}
}
