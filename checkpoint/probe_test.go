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

// ignoring returns the bucket as a server that does not know a header would serve it.
func ignoring(t *testing.T, b testenv.Bucket, header string) testenv.Bucket {
	direct := open(t, b.URL, b.Config)
	return b.Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Header.Get(header) == "" {
			server.ServeHTTP(w, r)
			return
		}
		// The header is signed, so the proxy cannot just drop it.
		if err := direct.put(r.Context(), strings.SplitN(r.URL.Path, "/", 3)[2], []byte("unconditional")); err != nil {
			t.Error(err)
		}
	})
}

// refusing returns the bucket behind a server that gives one answer to every request with any of the headers.
func refusing(t *testing.T, b testenv.Bucket, status int, code string, headers ...string) testenv.Bucket {
	return b.Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if slices.ContainsFunc(headers, func(header string) bool { return r.Header.Get(header) != "" }) {
			testenv.Refuse(w, status, code)
			return
		}
		server.ServeHTTP(w, r)
	})
}

func TestAStoreThatCannotCreateOnceIsRefused(t *testing.T) {
	for name, b := range map[string]testenv.Bucket{
		"ignores it": ignoring(t, testenv.MinIO(t), "If-None-Match"),
		"lacks it":   refusing(t, testenv.MinIO(t), http.StatusNotImplemented, "NotImplemented", "If-Match", "If-None-Match"),
	} {
		f := open(t, b.URL, b.Config)
		_, err := f.Claim(t.Context(), Claim{})
		wantFailure(t, err, control.ReasonInvalidJob, "ignores conditional writes", "gs://")
		if left := names(t, f); len(left) > 0 {
			t.Errorf("%s: left %q", name, left)
		}
	}
}

func TestTheProbeChoosesTheKindOfHead(t *testing.T) {
	for name, tc := range map[string]struct {
		testenv.Bucket
		chained bool
	}{
		"honours If-Match": {testenv.MinIO(t), false},
		"ignores If-Match": {ignoring(t, testenv.MinIO(t), "If-Match"), true},
		"refuses If-Match": {refusing(t, testenv.MinIO(t), http.StatusPreconditionFailed, "PreconditionFailed", "If-Match"), true},
		"is like OSS":      {testenv.MinIO(t).AsOSS(t), true},
	} {
		f := open(t, tc.URL, tc.Config)
		start(t, f, Claim{}).checkpoint("a")
		start(t, f, Claim{}).wantState("a")
		if chained := exists(t, f, linkName(1)); chained != tc.chained {
			t.Errorf("a store that %s holds %q", name, names(t, f))
		}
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
