package checkpoint

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/internal/warning"
)

func TestCheckpointsCompleteWhereQuotedETagsAreRefused(t *testing.T) {
	b := testenv.MinIO(t).RefusingQuotedETags(t)
	f := open(t, b.URL, b.Config)
	start(t, f, Claim{}).checkpoint("a")
	start(t, f, Claim{}).wantState("a")
}

func TestStoreThatRefusesEveryIfMatchIsRefusedAtTheStart(t *testing.T) {
	b := testenv.MinIO(t).Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Header.Get("If-Match") != "" {
			testenv.Refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
			return
		}
		server.ServeHTTP(w, r)
	})
	f := open(t, b.URL, b.Config)
	_, err := f.Claim(t.Context(), Claim{})
	wantFailure(t, err, control.ReasonInvalidJob, "whose condition holds", "Google")
	if left := names(t, f); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}

func TestVersionedBucketWorksAndIsWarnedOf(t *testing.T) {
	log := warning.Open(func(warning.Warning) {})
	defer log.Close()
	for b, versioned := range map[testenv.Bucket]bool{testenv.MinIO(t): false, testenv.LockedMinIO(t): true} {
		f := open(t, b.URL, b.Config)
		start(t, f, Claim{}).checkpoint("a")
		start(t, f, Claim{}).wantState("a")
		warned := slices.ContainsFunc(log.Latest(), func(w warning.Warning) bool {
			return strings.Contains(w.Message, f.URL()+" keeps versions")
		})
		if warned != versioned {
			t.Errorf("versioned is %t, and the warnings are %v", versioned, log.Latest())
		}
	}
}
