package checkpoint

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/testenv"
)

func TestASavepointStandsAlone(t *testing.T) {
	eachKind(t, func(t *testing.T, f *Folder) {
		m := start(t, f, Claim{}).checkpoint("a")
		dir := t.TempDir()
		var copied int64
		testenv.Check(t, f.Savepoint(t.Context(), m, open(t, filepath.Join(dir, "here"), f.config), "id", func(n int64) { copied = n }))
		testenv.Check(t, f.store.Delete(t.Context(), names(t, f)...))
		testenv.Check(t, os.Rename(filepath.Join(dir, "here"), filepath.Join(dir, "there")))

		saved := wantLatest(t, open(t, filepath.Join(dir, "there"), f.config), "a")
		if saved.Origin != f.URL() || copied != m.Size() {
			t.Errorf("saved %+v of %+v, copying %d bytes", saved, m, copied)
		}
	})
}

func TestNoStateFilePassesThroughTheWorker(t *testing.T) {
	b := testenv.MinIO(t).Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/data/") {
			t.Errorf("downloaded %s", r.URL.Path)
		}
		server.ServeHTTP(w, r)
	})
	f, savepoint := open(t, b.URL+"/job", b.Config), open(t, b.URL+"/savepoint", b.Config)
	testenv.Check(t, f.Savepoint(t.Context(), start(t, f, Claim{}).checkpoint("a"), savepoint, "id", nil))
	var c Claim
	c.Restore.URL = savepoint.URL()
	if restored := start(t, open(t, b.URL+"/other", b.Config), c); restored.Manifest() == nil {
		t.Error("nothing was restored")
	}
}

func TestASavepointIsWholeOrIncompleteAfterAnyCrash(t *testing.T) {
	f := newFolder(t)
	j := start(t, f, Claim{Retain: 2})
	first, second := j.checkpoint("a"), j.checkpoint("b")
	for changes := int64(0); ; changes++ {
		dest := newFolder(t)
		crash := f.Savepoint(t.Context(), first, crashAfter(t, dest, changes), "id", nil)
		want := "a"
		if _, err := dest.Latest(t.Context()); err != nil {
			wantFailure(t, err, control.ReasonStateRequired)
			want = "b"
		}
		testenv.Check(t, f.Savepoint(t.Context(), second, dest, "id", nil))
		if wantLatest(t, dest, want); len(names(t, dest)) != 3 {
			t.Errorf("after a crash at change %d, the savepoint holds %q", changes, names(t, dest))
		}
		if !errors.Is(crash, errCrash) {
			testenv.Check(t, crash)
			return
		}
	}
}

func TestTheFirstOfTwoWritersMakesTheSavepoint(t *testing.T) {
	f, dest := newFolder(t), newFolder(t)
	j := start(t, f, Claim{Retain: 2})
	first, second := j.checkpoint("a"), j.checkpoint("b")
	slow := hooked(t, dest, func(call, _ string) error {
		if call == "Swap" {
			return f.Savepoint(t.Context(), second, dest, "id", nil)
		}
		return nil
	})
	testenv.Check(t, f.Savepoint(t.Context(), first, slow, "id", nil))
	wantLatest(t, dest, "b")
}

func TestSaveLatestFollowsARunningJob(t *testing.T) {
	f, dest := newFolder(t), newFolder(t)
	j := start(t, f, Claim{})
	j.checkpoint("swept")
	var once sync.Once
	testenv.Check(t, f.SaveLatest(t.Context(), hooked(t, dest, func(call, _ string) error {
		if call == "Copy" {
			once.Do(func() { j.checkpoint("newer") })
		}
		return nil
	}), "id"))
	wantLatest(t, dest, "newer")
}

// occupied returns folders that are not savepoints.
func occupied(t *testing.T) []*Folder {
	job, headless, documents := newFolder(t), newFolder(t), newFolder(t)
	start(t, job, Claim{}).checkpoint("a")
	start(t, headless, Claim{}).checkpoint("a")
	testenv.Check(t, headless.store.Delete(t.Context(), headName))
	testenv.Check(t, documents.put(t.Context(), "data/1/thesis.txt", nil))
	return []*Folder{job, headless, documents}
}

func TestASavepointOverwritesNothing(t *testing.T) {
	f := newFolder(t)
	m := start(t, f, Claim{}).checkpoint("a")
	for _, dest := range append(occupied(t), savepointOf(t, "another")) {
		wantFailure(t, f.Savepoint(t.Context(), m, crashAfter(t, dest, 0), "mine", nil), control.ReasonInvalidJob, "choose an empty folder")
	}
}

func TestNoJobRunsInASavepoint(t *testing.T) {
	_, err := crashAfter(t, savepointOf(t, "a"), 0).Claim(t.Context(), Claim{})
	wantFailure(t, err, control.ReasonInvalidJob, "is a savepoint")
}

func TestOnlyASavepointIsDeleted(t *testing.T) {
	unfinished := newFolder(t)
	testenv.WantError(t, savepointOf(t, "a").SaveLatest(t.Context(), crashAfter(t, unfinished, 1), "another"), "crashed")
	for _, f := range append(occupied(t), savepointOf(t, "another"), unfinished) {
		testenv.WantError(t, crashAfter(t, f, 0).DeleteSavepoint(t.Context(), "mine"), "nothing was deleted")
	}
	f := savepointOf(t, "a")
	testenv.Check(t, f.put(t.Context(), "notes.txt", nil))
	harms["cut"](t, f, savepointName)
	if testenv.Check(t, f.DeleteSavepoint(t.Context(), "")); len(names(t, f)) != 1 || !exists(t, f, "notes.txt") {
		t.Errorf("left %q", names(t, f))
	}
}

func TestAnInterruptedDeleteCanBeRepeated(t *testing.T) {
	for changes := int64(0); ; changes++ {
		f := savepointOf(t, "a")
		crash := crashAfter(t, f, changes).DeleteSavepoint(t.Context(), "id")
		if m, err := f.Latest(t.Context()); err == nil {
			stateOf(t, f, m)
		} else {
			wantFailure(t, err, control.ReasonStateRequired)
		}
		if testenv.Check(t, f.DeleteSavepoint(t.Context(), "id")); len(names(t, f)) > 0 {
			t.Errorf("after a crash at change %d, left %q", changes, names(t, f))
		}
		if !errors.Is(crash, errCrash) {
			testenv.Check(t, crash)
			return
		}
	}
}
