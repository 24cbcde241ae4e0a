//go:build stores

package stores

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	_ "github.com/weirstream/weir/connectors/azure"
	_ "github.com/weirstream/weir/connectors/gcs"
	_ "github.com/weirstream/weir/connectors/hdfs"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/objstore/storetest"
	"github.com/weirstream/weir/internal/testenv"
)

var (
	all      = []string{"azure", "gcs", "hdfs"}
	overHTTP = all[:2]
)

func open(t *testing.T, b testenv.Bucket) objstore.Store {
	t.Helper()
	return testenv.Must(objstore.Open(b.URL, b.Config))(t)
}

func each(t *testing.T, servers []string, test func(*testing.T, testenv.Bucket)) {
	t.Parallel()
	for _, server := range servers {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			test(t, testenv.Store(t, server))
		})
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	kinds := map[string]storetest.Maker{}
	for _, server := range append([]string{"s3"}, all...) {
		kinds[server] = func(t *testing.T) objstore.Store {
			b := testenv.Store(t, server)
			b.URL += "/a root/"
			return open(t, b)
		}
	}
	storetest.Run(t, kinds)
}

func TestListingOfSeveralPages(t *testing.T) {
	t.Parallel()
	// Azure's pages hold 5,000, so a proxy asks for smaller ones, which a shared access signature allows.
	azure := withSAS(testenv.Store(t, "azure"), "rwdl", time.Hour).Through(t,
		func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.URL.Query().Get("comp") == "list" {
				r.URL.RawQuery += "&maxresults=7"
			}
			server.ServeHTTP(w, r)
		})
	for b, count := range map[testenv.Bucket]int{azure: 20, testenv.Store(t, "gcs"): 1010, testenv.Store(t, "hdfs"): 1010} {
		s := open(t, b)
		var want []string
		var group errgroup.Group
		group.SetLimit(8)
		for i := range count {
			name := fmt.Sprintf("%04d", i)
			want = append(want, name)
			group.Go(func() error { return s.Put(t.Context(), name, strings.NewReader(""), 0) })
		}
		testenv.Check(t, group.Wait())
		if got := storetest.List(t, s, ""); !slices.Equal(got, want) {
			t.Errorf("%s listed %d names, want the %d in order", b.URL, len(got), count)
		}
	}
}

func withSAS(b testenv.Bucket, permissions string, life time.Duration) testenv.Bucket {
	b.Config.Azure.Key, b.Config.Azure.SASToken = "", "?"+testenv.AzureSAS(permissions, life)
	return b
}

func TestAzureTakesEachKindOfStaticCredentials(t *testing.T) {
	t.Parallel()
	b := testenv.Store(t, "azure")
	connected := b
	connected.Config.Azure = objstore.AzureConfig{ConnectionString: fmt.Sprintf(
		"DefaultEndpointsProtocol=http;AccountName=weirtest;AccountKey=%s;BlobEndpoint=%s;",
		b.Config.Azure.Key, b.Config.Azure.Endpoint)}
	for _, b := range []testenv.Bucket{connected, withSAS(b, "rwdlc", time.Hour)} {
		for call, err := range storetest.EveryCall(t.Context(), open(t, b), "a") {
			if err != nil && !errors.Is(err, objstore.ErrNotFound) {
				t.Errorf("%s: %v", call, err)
			}
		}
	}
}

func TestMistakesAreExplained(t *testing.T) {
	t.Parallel()
	azure, gcs, hdfs := testenv.Store(t, "azure"), testenv.Store(t, "gcs"), testenv.Store(t, "hdfs")
	wrongKey, anonymous, noContainer, noBucket := azure, azure, azure, gcs
	wrongKey.Config.Azure.Key, anonymous.Config.Azure.Key = base64.StdEncoding.EncodeToString([]byte("hush")), ""
	noContainer.URL, noBucket.URL = "az://no-such", "gs://no-such"
	wantExplained := func(call string, err error, want string) {
		t.Helper()
		text := fmt.Sprint(err)
		mistaken := errors.Is(err, objstore.ErrNotFound) || errors.Is(err, objstore.ErrUnavailable)
		if mistaken || !strings.Contains(text, want) || strings.Contains(text, "sig=") || strings.Contains(text, "\n") {
			t.Errorf("%s: got %v, want %q", call, err, want)
		}
	}
	for b, want := range map[testenv.Bucket]string{
		wrongKey:                            "check the account's key",
		anonymous:                           "without credentials",
		withSAS(azure, "rwdlc", -time.Hour): "has not expired",
		noContainer:                         `the container "no-such" does not exist`,
		noBucket:                            `the bucket "no-such" does not exist`,
	} {
		for call, err := range storetest.EveryCall(t.Context(), open(t, b), "a") {
			wantExplained(call, err, want)
		}
	}

	storetest.Put(t, open(t, hdfs), "file", "")
	stranger := hdfs
	stranger.Config.HDFS.User = "stranger"
	write := func(b testenv.Bucket, name string) error {
		return open(t, b).Put(t.Context(), name, strings.NewReader("x"), 1)
	}
	wantExplained("another user", write(stranger, "a"), `denied access to the user "stranger"`)
	wantExplained("below a file", write(hdfs, "file/a"), "a part of that path is a file")
	wantExplained("a colon", write(hdfs, "12:30"), "no ':'")
}

// deadAddress is the near end of a connection, where nothing listens and no other server can.
func deadAddress(t *testing.T, b testenv.Bucket) string {
	conn := testenv.Must(net.Dial("tcp", b.Address()))(t)
	t.Cleanup(func() { _ = conn.Close() })
	return conn.LocalAddr().String()
}

func TestAnOutageIsUnavailable(t *testing.T) {
	each(t, all, func(t *testing.T, b testenv.Bucket) {
		dead := deadAddress(t, b)
		_, _, err := open(t, b.At(t, dead)).Load(t.Context(), "a")
		if !errors.Is(err, objstore.ErrUnavailable) || !strings.Contains(err.Error(), dead) {
			t.Error(err)
		}
	})
}

func TestHDFSByItsAddressAndPastANameNodeThatIsDown(t *testing.T) {
	t.Parallel()
	b := testenv.Store(t, "hdfs")
	direct := b
	direct.URL, direct.Config.HDFS.ConfDir = strings.Replace(b.URL, "weir-test", b.Address(), 1), ""
	storetest.Put(t, open(t, direct), "a", "content")
	// The client tries the addresses in the order of their spelling.
	live := strings.Replace(b.Address(), "127.0.0.1", "localhost", 1)
	if got := storetest.Get(t, open(t, b.At(t, deadAddress(t, b), live)), "a", 0, objstore.ToEnd); got != "content" {
		t.Errorf("got %q", got)
	}
}

func TestEveryCallOutlastsAShortSlowDown(t *testing.T) {
	each(t, overHTTP, func(t *testing.T, b testenv.Bucket) {
		var requests atomic.Int64
		s := open(t, b.Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if requests.Add(1)%3 != 0 {
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			server.ServeHTTP(w, r)
		}))
		local := open(t, testenv.Bucket{URL: t.TempDir()})
		storetest.Put(t, local, "a", "content")
		testenv.Check(t, s.Copy(t.Context(), "a", local, "a"))
		for call, err := range storetest.EveryCall(t.Context(), s, "a") {
			if err != nil {
				t.Errorf("%s: %v", call, err)
			}
		}
	})
}

func TestACopyStaysOnTheServer(t *testing.T) {
	each(t, overHTTP, func(t *testing.T, b testenv.Bucket) {
		var sent atomic.Int64
		var source atomic.Pointer[string]
		s := open(t, b.Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			sent.Add(r.ContentLength)
			if url := r.Header.Get("X-Ms-Copy-Source"); url != "" {
				source.Store(&url)
			}
			server.ServeHTTP(w, r)
		}))
		content := strings.Repeat("x", 1000)
		storetest.Put(t, open(t, b), "a b+", content)
		testenv.Check(t, s.Copy(t.Context(), "copy", s, "a b+"))
		if got := storetest.Get(t, s, "copy", 0, objstore.ToEnd); got != content || sent.Load() > 100 {
			t.Errorf("the copy has %d bytes, and %d were sent", len(got), sent.Load())
		}
		// Azure reads the source as any client would, which Azurite leaves out.
		if url := source.Load(); url != nil {
			reply := testenv.Must(http.Get(*url))(t) //nolint:bodyclose // the next line does
			defer reply.Body.Close()
			if reply.StatusCode != http.StatusOK {
				t.Errorf("the copy's source answers %s", reply.Status)
			}
		}
	})
}

func TestAzureDownloadsWhatItMayNotCopy(t *testing.T) {
	t.Parallel()
	s := open(t, testenv.Store(t, "azure").Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Header.Get("X-Ms-Copy-Source") != "" {
			testenv.Refuse(w, http.StatusForbidden, "CannotVerifyCopySource")
			return
		}
		server.ServeHTTP(w, r)
	}))
	storetest.Put(t, s, "a", "content")
	testenv.Check(t, s.Copy(t.Context(), "copy", s, "a"))
	if got := storetest.Get(t, s, "copy", 0, objstore.ToEnd); got != "content" {
		t.Errorf("got %q", got)
	}
}

// mebibytes holds in each byte the number of its mebibyte.
type mebibytes struct{}

func (mebibytes) ReadAt(p []byte, offset int64) (int, error) {
	for i := range p {
		p[i] = byte((offset + int64(i)) >> 20 % 251)
	}
	return len(p), nil
}

func TestAzureWritesALargeBlobInBlocks(t *testing.T) {
	t.Parallel()
	s := open(t, testenv.Store(t, "azure"))
	const size = 256<<20 + 3
	testenv.Check(t, s.Put(t.Context(), "large", mebibytes{}, size))
	want := testenv.Must(io.ReadAll(io.NewSectionReader(mebibytes{}, size-6, 6)))(t)
	if got := storetest.Get(t, s, "large", size-6, objstore.ToEnd); got != string(want) {
		t.Errorf("it ends in %q, want %q", got, want)
	}
	testenv.Check(t, s.Delete(t.Context(), "large"))
}
