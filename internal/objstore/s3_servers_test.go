package objstore_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/objstore/storetest"
	"github.com/weirstream/weir/internal/testenv"
)

func TestSwapWhereQuotedETagsAreRefused(t *testing.T) {
	b := testenv.MinIO(t).RefusingQuotedETags(t)
	s := open(t, b.URL, b.Config)
	first := testenv.Must(s.Swap(t.Context(), "a", objstore.Absent, []byte("first")))(t)
	second := testenv.Must(s.Swap(t.Context(), "a", first, []byte("second")))(t)
	if _, err := s.Swap(t.Context(), "a", first, []byte("stale")); !errors.Is(err, objstore.ErrConflict) {
		t.Errorf("an old version: %v", err)
	}
	testenv.Must(s.Swap(t.Context(), "a", second, []byte("third")))(t)
}

func TestConflictSendsNoBareETag(t *testing.T) {
	b := testenv.MinIO(t).Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if etag := r.Header.Get("If-Match"); etag != "" && !strings.HasPrefix(etag, `"`) {
			t.Errorf("sent If-Match: %s", etag)
		}
		server.ServeHTTP(w, r)
	})
	s := open(t, b.URL, b.Config)
	first := testenv.Must(s.Swap(t.Context(), "a", objstore.Absent, []byte("first")))(t)
	storetest.Put(t, s, "a", "another writer's")
	if _, err := s.Swap(t.Context(), "a", first, []byte("stale")); !errors.Is(err, objstore.ErrConflict) {
		t.Error(err)
	}
}

// throttling returns a store whose server refuses the requests that match, more often than the client tries by itself.
func throttling(t *testing.T, b testenv.Bucket, matches func(*http.Request) bool) objstore.Store {
	var refused atomic.Int64
	const refusals = 5
	t.Cleanup(func() {
		if refused.Load() <= refusals {
			t.Errorf("only %d requests matched", refused.Load())
		}
	})
	b = b.Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if matches(r) && refused.Add(1) <= refusals {
			testenv.Refuse(w, http.StatusServiceUnavailable, "SlowDown")
			return
		}
		server.ServeHTTP(w, r)
	})
	return open(t, b.URL, b.Config)
}

func TestEveryCallOutlastsAShortSlowDown(t *testing.T) {
	b, ctx := testenv.MinIO(t), t.Context()
	direct, local := open(t, b.URL, b.Config), open(t, t.TempDir(), objstore.Config{})
	storetest.Put(t, direct, "a", "content")
	storetest.Put(t, local, "a", "content")
	var group sync.WaitGroup
	try := func(name, method string, call func(objstore.Store) error) {
		s := throttling(t, b, func(r *http.Request) bool { return r.Method == method })
		group.Go(func() {
			if err := call(s); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
	try("put", http.MethodPut, func(s objstore.Store) error { return s.Put(ctx, "put", strings.NewReader("content"), 7) })
	try("copy", http.MethodPut, func(s objstore.Store) error { return s.Copy(ctx, "copy", s, "a") })
	try("upload", http.MethodPut, func(s objstore.Store) error { return s.Copy(ctx, "upload", local, "a") })
	try("delete", http.MethodPost, func(s objstore.Store) error { return s.Delete(ctx, "none") })
	try("swap", http.MethodPut, func(s objstore.Store) error {
		_, err := s.Swap(ctx, "swap", objstore.Absent, []byte("content"))
		return err
	})
	try("read", http.MethodGet, func(s objstore.Store) error {
		_, _, err := s.Load(ctx, "a")
		return err
	})
	try("stat", http.MethodHead, func(s objstore.Store) error {
		_, err := s.Stat(ctx, "a")
		return err
	})
	group.Wait()
	for _, name := range []string{"put", "copy", "upload", "swap"} {
		if got := storetest.Get(t, direct, name, 0, objstore.ToEnd); got != "content" {
			t.Errorf("%s wrote %q", name, got)
		}
	}
}

func TestThrottledListingGoesOnWhereItWas(t *testing.T) {
	b := testenv.MinIO(t)
	direct := open(t, b.URL, b.Config)
	var want, got []string
	for i := range 1010 { // a page holds 1,000
		want = append(want, fmt.Sprintf("%04d", i))
		storetest.Put(t, direct, want[i], "")
	}
	s := throttling(t, b, func(r *http.Request) bool {
		return r.URL.Query().Has("continuation-token") || r.URL.Query().Has("start-after")
	})
	for info, err := range s.List(t.Context(), "") {
		testenv.Check(t, err)
		got = append(got, info.Name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("listed %d names, want the %d in order", len(got), len(want))
	}
}

func TestLongSlowDownIsWaitedForOnce(t *testing.T) {
	objstore.SetPatience(t, 50*time.Millisecond)
	var requests atomic.Int64
	b := testenv.MinIO(t).Through(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		requests.Add(1)
		testenv.Refuse(w, http.StatusServiceUnavailable, "SlowDown")
	})
	s := open(t, b.URL, b.Config)
	for call := range 2 {
		requests.Store(0)
		if _, _, err := s.Load(t.Context(), "a"); !errors.Is(err, objstore.ErrUnavailable) {
			t.Errorf("call %d: %v", call, err)
		}
	}
	if got := requests.Load(); got > 4 {
		t.Errorf("the second call made %d requests", got)
	}
}

// MinIO takes a locked object without a checksum, so the proxy adds Amazon's rule.
func TestEveryWriteCarriesAChecksumForObjectLock(t *testing.T) {
	b := testenv.LockedMinIO(t).Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut && r.Header.Get("X-Amz-Copy-Source") == "" && r.Header.Get("Content-Md5") == "" {
			testenv.Refuse(w, http.StatusBadRequest, "InvalidRequest")
			return
		}
		server.ServeHTTP(w, r)
	})
	s, local := open(t, b.URL, b.Config), open(t, t.TempDir(), objstore.Config{})
	testenv.Must(s.Swap(t.Context(), "head", objstore.Absent, []byte("first")))(t)
	for _, size := range []int{0, 10, 6 << 20} {
		content := strings.Repeat("x", size)
		storetest.Put(t, s, "put", content)
		storetest.Put(t, local, "a", content)
		testenv.Check(t, s.Copy(t.Context(), "uploaded", local, "a"))
		if got := storetest.Get(t, s, "uploaded", 0, objstore.ToEnd); got != content {
			t.Errorf("%d bytes came back as %d", size, len(got))
		}
	}
	testenv.Check(t, s.Delete(t.Context(), "put"))
	if _, err := s.Stat(t.Context(), "put"); !errors.Is(err, objstore.ErrNotFound) {
		t.Errorf("after deleting: %v", err)
	}
}
