package checkpoint

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

func eachKind(t *testing.T, test func(t *testing.T, f *Folder)) {
	bucket := testenv.MinIO(t)
	for kind, root := range map[string]string{"memory": "memory://" + t.TempDir(), "file": t.TempDir(), "s3": bucket.URL} {
		t.Run(kind, func(t *testing.T) { test(t, open(t, JobURL(root, "default", "job"), bucket.Config)) })
	}
	t.Run("create-only", func(t *testing.T) {
		oss := testenv.MinIO(t).AsOSS(t)
		test(t, open(t, JobURL(oss.URL, "default", "job"), oss.Config))
	})
}

func TestAJobResumesItsNewestCheckpoint(t *testing.T) {
	eachKind(t, func(t *testing.T, f *Folder) {
		first := start(t, f, Claim{Retain: 2})
		first.wantState("")
		for _, text := range []string{"a", "b", "c"} {
			first.checkpoint(text)
		}
		first.prepare("never committed")
		wantRetained(t, f, 2, 3)

		second := start(t, f, Claim{})
		second.wantState("c")
		if second.Attempt() != 2 || second.NextID() != 4 || second.Restored() != (control.Restored{Checkpoint: 3}) ||
			second.JobUID() == "" || second.JobUID() != first.JobUID() || second.Manifest().Step("out").Sink == nil {
			t.Errorf("attempt %d of %q restored %+v, and goes on at %d", second.Attempt(), second.JobUID(), second.Restored(), second.NextID())
		}
		stale := second.prepare("d")
		stale.ID = 3
		testenv.WantError(t, second.Commit(t.Context(), stale), "cannot follow")
	})
}

func TestAZombieCommitsNothing(t *testing.T) {
	a := Claim{Cluster: "east", UID: "a"}
	for name, tc := range map[string]struct {
		zombie, successor Claim
		reason            control.Reason
	}{
		"laptop":         {Claim{}, Claim{}, control.ReasonFenced},
		"same job":       {a, a, control.ReasonSuperseded},
		"re-created job": {a, Claim{Cluster: "east", UID: "b"}, control.ReasonFenced},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			zombie := start(t, f, tc.zombie)
			zombie.checkpoint("a")
			successor := start(t, f, tc.successor)
			successor.wantState("a")
			for _, err := range []error{zombie.Commit(t.Context(), zombie.prepare("b")), zombie.Pin(t.Context(), 1, "s"), zombie.Unpin(t.Context(), "s")} {
				wantFailure(t, err, tc.reason, "fenced")
				if !errors.Is(err, ErrFenced) {
					t.Errorf("%v is not ErrFenced", err)
				}
			}
			wantLatest(t, f, "a")
			if displaced := slices.Contains(successor.FormerUIDs(), zombie.JobUID()); displaced != (tc.zombie.UID != tc.successor.UID) {
				t.Errorf("former owners: %q", successor.FormerUIDs())
			}
		})
	}
}

// onceBeforeSwap returns a view of f, and a way to have something happen just before its next swap of the head.
func onceBeforeSwap(t *testing.T, f *Folder) (*Folder, *func() error) {
	var action func() error
	return hooked(t, f, func(call, name string) error {
		if call != "Swap" || name != headName && !strings.HasPrefix(name, chainPrefix) || action == nil {
			return nil
		}
		now := action
		action = nil
		return now()
	}), &action
}

func TestAZombieThatWakesJustBeforeItsSwapIsFenced(t *testing.T) {
	eachKind(t, func(t *testing.T, f *Folder) {
		view, action := onceBeforeSwap(t, f)
		zombie := start(t, view, Claim{})
		zombie.checkpoint("a")
		*action = func() error { start(t, f, Claim{}); return nil }
		if err := zombie.Commit(t.Context(), zombie.prepare("b")); !errors.Is(err, ErrFenced) {
			t.Errorf("got %v", err)
		}
		wantLatest(t, f, "a")
	})
}

func TestAClaimRestoresWhatWasCommittedDuringIt(t *testing.T) {
	f := newFolder(t)
	incumbent := start(t, f, Claim{})
	incumbent.checkpoint("a")
	view, action := onceBeforeSwap(t, f)
	*action = func() error { incumbent.checkpoint("b"); return nil }
	start(t, view, Claim{}).wantState("b")
}

func TestConcurrentClaimsGetAnAttemptEach(t *testing.T) {
	eachKind(t, func(t *testing.T, f *Folder) {
		attempts := make([]uint64, 4)
		var group sync.WaitGroup
		for i := range attempts {
			group.Go(func() {
				if h, err := f.Claim(t.Context(), Claim{UID: "a"}); err != nil {
					t.Error(err)
				} else {
					attempts[i] = h.Attempt()
				}
			})
		}
		group.Wait()
		if slices.Sort(attempts); !slices.Equal(attempts, []uint64{1, 2, 3, 4}) {
			t.Errorf("attempts: %v", attempts)
		}
	})
}

func TestRollback(t *testing.T) {
	f := newFolder(t)
	start(t, f, Claim{Revision: "new", Retain: 3}).checkpoint("long ago")
	start(t, f, Claim{Revision: "old", Retain: 3}).checkpoint("a")
	rollBack := Claim{Revision: "old", RollBackFrom: "new"}

	failed := start(t, f, Claim{Revision: "new"})
	start(t, f, rollBack).wantState("a")
	if err := failed.Commit(t.Context(), failed.prepare("too late")); !errors.Is(err, ErrFenced) {
		t.Errorf("got %v", err)
	}

	view, action := onceBeforeSwap(t, f)
	slow := start(t, f, Claim{Revision: "new"})
	*action = func() error { slow.checkpoint("just in time"); return nil }
	_, err := view.Claim(t.Context(), rollBack)
	wantFailure(t, err, control.ReasonRollbackRefused, "new")
	slow.checkpoint("still running")
}

func isHeadWrite(r *http.Request) bool {
	return r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, headName)
}

// The client repeats a write whose reply is lost, and the server refuses the repeat.
func TestARefusalOfOurOwnWriteIsSuccess(t *testing.T) {
	var writes atomic.Int64
	b := testenv.MinIO(t).Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if isHeadWrite(r) && writes.Add(1)%2 == 1 {
			testenv.LoseReply(r, server)
		}
		server.ServeHTTP(w, r)
	})
	f := open(t, b.URL, b.Config)
	j := start(t, f, Claim{})
	j.checkpoint("a")
	if wantLatest(t, f, "a"); j.Attempt() != 1 || writes.Load() != 4 {
		t.Errorf("attempt %d, after %d writes", j.Attempt(), writes.Load())
	}
}

func TestAnUndecidedCommitKeepsItsFilesUntilItIsSettled(t *testing.T) {
	for name, lands := range map[string]bool{"it lands late": true, "it never lands": false} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			view, action := onceBeforeSwap(t, f)
			j := start(t, view, Claim{Retain: 2})
			j.checkpoint("a")
			undecided := j.prepare("b")
			*action = func() error { return errCrash }
			testenv.WantError(t, j.Commit(t.Context(), undecided), "crashed")
			j.sweep()
			stateOf(t, f, undecided)
			if lands {
				delayed := *j.Head
				*action = func() error { return delayed.Commit(t.Context(), undecided) }
			}

			j.checkpoint("c")
			if lands {
				wantRetained(t, f, 2, 3)
			} else {
				wantRetained(t, f, 1, 3)
			}
			if exists(t, f, keyedFile(undecided).Name) != lands {
				t.Errorf("the folder holds %q", names(t, f))
			}
		})
	}
}

func TestTheHeadNeverNamesAManifestThatFailedToUpload(t *testing.T) {
	f := newFolder(t)
	j := start(t, hooked(t, f, func(_, name string) error {
		if originOf(name).kind == manifestObject {
			return errCrash
		}
		return nil
	}), Claim{})
	testenv.WantError(t, j.Commit(t.Context(), j.prepare("a")), "crashed")
	wantRetained(t, f)
}

func TestAnAttemptDoesNotBringBackADeletedHead(t *testing.T) {
	eachKind(t, func(t *testing.T, f *Folder) {
		j := start(t, f, Claim{})
		testenv.Check(t, f.store.Delete(t.Context(), headName))
		wantFailure(t, j.Commit(t.Context(), j.prepare("a")), control.ReasonDamagedState, headName)
	})
}

// Each request in a row adds to the pause of a rescale.
func TestRequestsOfARescale(t *testing.T) {
	var requests atomic.Int64
	b := testenv.MinIO(t).Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		requests.Add(1)
		server.ServeHTTP(w, r)
	})
	j := start(t, open(t, b.URL, b.Config), Claim{UID: "a"})
	m := j.prepare("a")
	requests.Store(0)
	testenv.Check(t, j.Commit(t.Context(), m))
	commit := requests.Swap(0)
	_, err := j.folder.Claim(t.Context(), Claim{UID: "a"})
	testenv.Check(t, err)
	if claim := requests.Load(); commit != 4 || claim != 2 {
		t.Errorf("a commit took %d requests and a claim %d, want 4 (three of them at once) and 2", commit, claim)
	}
}

func TestMemoryRefusesALargeSnapshot(t *testing.T) {
	large := strings.Repeat("x", 3<<20)
	commit := func(root string) error {
		j := start(t, open(t, JobURL(root, "default", "job"), objstore.Config{}), Claim{})
		m := j.prepare(large).Committed()
		m.Steps[0].Parts[0].Operator["more"] = []File{j.upload(large)}
		return j.Commit(t.Context(), m)
	}
	testenv.WantError(t, commit("memory://"+t.TempDir()), "5.0 MiB limit", "maxSize")
	testenv.Check(t, commit("memory://"+t.TempDir()+"?maxSize=7Mi"))
	_, err := OpenFolder("memory://?limit=7Mi", objstore.Config{})
	testenv.WantError(t, err, "?maxSize=64Mi")
}
