package objstore_test

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/objstore/storetest"
	"github.com/weirstream/weir/internal/testenv"
)

func TestMistakesAreExplained(t *testing.T) {
	b := testenv.MinIO(t)
	wrongSecret, wrongKey, noRegion := b.Config, b.Config, b.Config
	wrongSecret.SecretAccessKey = "hush-hush"
	wrongKey.AccessKeyID = "hush-hush"
	noRegion.Region = ""
	wrongSecretNoRegion := wrongSecret
	wrongSecretNoRegion.Region = ""
	for _, tc := range []struct {
		url  string
		cfg  objstore.Config
		want string
	}{
		{b.URL, wrongSecret, "rejected the credentials"},
		{b.URL, wrongSecretNoRegion, "rejected the credentials"},
		{b.URL, wrongKey, "rejected the credentials"},
		{"s3://no-such", b.Config, `the bucket "no-such" does not exist`},
		{"s3://no-such", noRegion, `the bucket "no-such" does not exist`},
	} {
		for call, err := range storetest.EveryCall(t.Context(), open(t, tc.url, tc.cfg), "a") {
			if text := fmt.Sprint(err); !strings.Contains(text, tc.want) || strings.Contains(text, "hush") || strings.Contains(text, "\n") ||
				errors.Is(err, objstore.ErrNotFound) || errors.Is(err, objstore.ErrUnavailable) {
				t.Errorf("%s: got %v, want %q", call, err, tc.want)
			}
		}
	}
}

func TestBadSettingsAreRefusedAtOpen(t *testing.T) {
	with := func(endpoint, secret, caFile string) objstore.Config {
		return objstore.Config{Endpoint: endpoint, AccessKeyID: "a", SecretAccessKey: secret, CAFile: caFile}
	}
	good := with("http://127.0.0.1:9000", "hush", "")
	for _, tc := range []struct {
		url  string
		cfg  objstore.Config
		want string
	}{
		{"", good, "empty"},
		{"ftp://host", good, `"ftp://" is not supported; use a local path, file://, s3://, az://, gs:// or hdfs://`},
		{"gs://bucket", good, `import _ "github.com/weirstream/weir/connectors/gcs"`},
		{"abfss://container@account.dfs.core.windows.net/a", good, "write az://container/path"},
		{"s3a://bucket", good, "write s3:// in its place"},
		{"s3://", good, "not a bucket's name"},
		{"s3://key:hush@bucket/a", good, "s3://bucket/path"},
		{"s3://bucket/a/../../b", good, `".." element`},
		{"s3://bucket", with("http://key:hush@127.0.0.1", "hush", ""), "holds credentials"},
		{"s3://bucket", with("ftp://127.0.0.1/a", "hush", ""), "http://host:port"},
		{"s3://bucket", with(good.Endpoint, "", ""), "needs both"},
		{"s3://bucket", with(good.Endpoint, "hush", filepath.Join(t.TempDir(), "none")), "CA bundle"},
	} {
		if _, err := objstore.Open(tc.url, tc.cfg); !strings.Contains(fmt.Sprint(err), tc.want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("Open(%q): got %v, want %q", tc.url, err, tc.want)
		}
	}
}

func TestOutagesAreUnavailable(t *testing.T) {
	objstore.SetPatience(t, 50*time.Millisecond)
	b := testenv.MinIO(t)
	// Nothing listens on the near end of a connection, and no other server can take that port meanwhile.
	conn := testenv.Must(net.Dial("tcp", strings.TrimPrefix(b.Config.Endpoint, "http://")))(t)
	defer conn.Close()
	refusing := b
	refusing.Config.Endpoint = "http://" + conn.LocalAddr().String()
	var group sync.WaitGroup
	for name, b := range map[string]testenv.Bucket{
		"refusing": refusing,
		"stalled":  b.Through(t, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }),
		"overloaded": b.Through(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}),
	} {
		s := open(t, b.URL, b.Config)
		group.Go(func() {
			if _, _, err := s.Load(t.Context(), "a"); !errors.Is(err, objstore.ErrUnavailable) || !strings.Contains(err.Error(), b.Config.Endpoint) {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
	group.Wait()
}

// cutWriter passes on a number of bytes, and then drops the connection.
type cutWriter struct {
	http.ResponseWriter
	left int
}

func (w *cutWriter) Write(p []byte) (int, error) {
	if len(p) <= w.left {
		w.left -= len(p)
		return w.ResponseWriter.Write(p)
	}
	_, _ = w.ResponseWriter.Write(p[:w.left])
	w.ResponseWriter.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}

func TestCutBodiesResumeOnlyTheSameObject(t *testing.T) {
	b := testenv.MinIO(t)
	direct := open(t, b.URL, b.Config)
	cutting := b.Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(&cutWriter{w, 4}, r)
	})
	s := open(t, b.URL, cutting.Config)
	const alphabet = "abcdefghijklmnopqrstuvwxyz"
	storetest.Put(t, direct, "a", alphabet)
	if whole, part := storetest.Get(t, s, "a", 0, objstore.ToEnd), storetest.Get(t, s, "a", 3, 10); whole != alphabet || part != alphabet[3:13] {
		t.Errorf("got %q and %q", whole, part)
	}

	body, err := s.Get(t.Context(), "a", 0, objstore.ToEnd)
	testenv.Check(t, err)
	defer body.Close()
	storetest.Put(t, direct, "a", strings.ToUpper(alphabet))
	if data, err := io.ReadAll(body); !errors.Is(err, objstore.ErrConflict) {
		t.Errorf("across a replacement: %q, %v", data, err)
	}
}

func TestStoresShareConnectionsAndCopyOnTheServer(t *testing.T) {
	var gets atomic.Int64
	var clients sync.Map
	b := testenv.MinIO(t).Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodGet {
			gets.Add(1)
		}
		clients.Store(r.RemoteAddr, true)
		server.ServeHTTP(w, r)
	})
	const stores = 10
	storetest.Put(t, open(t, b.URL+"/0", b.Config), "a", "content")
	for i := range stores {
		to, from := open(t, fmt.Sprint(b.URL, "/", i+1), b.Config), open(t, fmt.Sprint(b.URL, "/", i), b.Config)
		testenv.Check(t, to.Copy(t.Context(), "a", from, "a"))
	}
	connections := 0
	for range clients.Range {
		connections++
	}
	if gets.Load() != 0 || connections >= stores {
		t.Errorf("%d copies made %d downloads and %d connections", stores, gets.Load(), connections)
	}
}

func TestPrivateAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Now(), strings.NewReader("content"))
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	cfg := objstore.Config{Endpoint: server.URL, Region: "r", AccessKeyID: "a", SecretAccessKey: "b"}
	if _, _, err := open(t, "s3://bucket", cfg).Load(t.Context(), "a"); !strings.Contains(fmt.Sprint(err), "AWS_CA_BUNDLE") {
		t.Errorf("without the authority: %v", err)
	}
	cfg.CAFile = filepath.Join(t.TempDir(), "ca.crt")
	testenv.Check(t, os.WriteFile(cfg.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	if got := storetest.Get(t, open(t, "s3://bucket", cfg), "a", 0, objstore.ToEnd); got != "content" {
		t.Errorf("got %q", got)
	}
}
