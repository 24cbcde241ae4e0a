package checkpoint

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/testenv"
)

func TestACheckpointCountsOnlyOnceItsLostFileIsBack(t *testing.T) {
	eachKind(t, func(t *testing.T, f *Folder) {
		j := start(t, f, Claim{})
		j.checkpoint("before")
		m := j.prepare("after")
		file := keyedFile(m)
		testenv.Check(t, f.store.Delete(t.Context(), file.Name))
		lost, ok := errors.AsType[*LostError](j.Commit(t.Context(), m))
		if !ok || !slices.Equal(lost.Names, []string{file.Name}) {
			t.Fatalf("the commit found %v lost, want %s", lost, file.Name)
		}
		wantLatest(t, f, "before")
		wantFailure(t, f.CheckFiles(t.Context(), m), control.ReasonDamagedState, file.Name)

		f.MarkLost(lost.Names)
		wantFailure(t, j.files.Replace(t.Context(), file, strings.NewReader("wrong")), control.ReasonDamagedState, file.Name)
		testenv.Check(t, j.files.Replace(t.Context(), file, strings.NewReader("after")))
		m.ID = j.NextID()
		testenv.Check(t, j.Commit(t.Context(), m))
		wantLatest(t, f, "after")
	})
}

func TestACheckpointAndItsCleanupShareOneListingOfTheStateFiles(t *testing.T) {
	var looks atomic.Int64
	b := testenv.MinIO(t).Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodHead || strings.HasSuffix(r.URL.Query().Get("prefix"), dataPrefix) {
			looks.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	j := start(t, open(t, b.URL, b.Config), Claim{})
	old := keyedFile(j.checkpoint("a"))
	looks.Store(0)
	j.checkpoint("b")
	if looks.Load() != 1 || exists(t, j.folder, old.Name) {
		t.Errorf("it looked for state files %d times, want once and the old ones deleted", looks.Load())
	}
}
