//go:build iceberg

package iceberg

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

var jars = flag.String("jars", "", "the folder that hack/iceberg.sh prints")

// shared is the catalog of all tests whose tables are on disk.
var shared *url.URL

func TestMain(m *testing.M) {
	flag.Parse()
	dir, err := os.MkdirTemp("", "weir-iceberg-")
	stop := func() {}
	if err == nil {
		shared, stop, err = startCatalog(dir)
	}
	code := 1
	if err == nil {
		code = m.Run()
		stop()
	} else {
		fmt.Fprintln(os.Stderr, "cannot start the catalog; run `make test-iceberg`:", err)
	}
	_ = os.RemoveAll(dir) // It is in the system's temporary folder.
	os.Exit(code)
}

func startCatalog(dir string, properties ...string) (_ *url.URL, stop func(), err error) {
	java := exec.Command("java", append([]string{
		"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=off",
		"-cp", filepath.Join(*jars, "*"), "testdata/Lake.java", dir,
	}, properties...)...)
	java.Stderr, java.Env = os.Stderr, []string{"AWS_EC2_METADATA_DISABLED=true", "LC_ALL=C.UTF-8"}
	input, err := java.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	output, err := java.StdoutPipe()
	if err == nil {
		err = java.Start()
	}
	if err != nil {
		return nil, nil, err
	}
	stop = func() { _, _ = input.Close(), java.Wait() } // It ends with its input.
	port, err := bufio.NewReader(output).ReadString('\n')
	return &url.URL{Scheme: "http", Host: "127.0.0.1:" + strings.TrimSpace(port)}, stop, err
}

// A lake is one test's table. Jobs reach its catalog at url, through a proxy.
type lake struct {
	testing.TB
	catalog        *url.URL
	url, namespace string
	meddler        atomic.Pointer[meddler]
}

// A meddler stands between a job and the catalog.
type meddler func(w http.ResponseWriter, r *http.Request, catalog http.Handler)

func newLake(t testing.TB) *lake { return lakeAt(t, shared) }

func lakeAt(t testing.TB, catalog *url.URL) *lake {
	l := &lake{TB: t, catalog: catalog, namespace: "n" + strings.ToLower(rand.Text()[:8])}
	forward := httputil.NewSingleHostReverseProxy(catalog)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if meddle := l.meddler.Load(); meddle != nil {
			(*meddle)(w, r, forward)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	l.url = proxy.URL
	return l
}

// onSnapshots meddles with the requests that add one.
func (l *lake) onSnapshots(meddle meddler) {
	l.meddler.Store(new(meddler(func(w http.ResponseWriter, r *http.Request, catalog http.Handler) {
		body, _ := io.ReadAll(r.Body) // A job that was killed sends less.
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte("add-snapshot")) {
			meddle(w, r, catalog)
		} else {
			catalog.ServeHTTP(w, r)
		}
	})))
}

// onNextSnapshot meddles once.
func (l *lake) onNextSnapshot(meddle meddler) {
	l.onSnapshots(func(w http.ResponseWriter, r *http.Request, catalog http.Handler) {
		l.meddler.Store(nil)
		meddle(w, r, catalog)
	})
}

func (l *lake) table() string { return l.namespace + ".t" }

func (l *lake) check(err error) {
	l.Helper()
	testenv.Check(l, err)
}

// call asks the catalog itself. It is a POST if it has a body.
func (l *lake) call(path, body string, answer any) error {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(l.Context(), method, l.catalog.String()+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %.2000s", path, response.Status, data)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(answer)
}

// create makes the table of columns such as "id long required", and of further members of the request.
func (l *lake) create(members string, columns ...string) {
	l.Helper()
	var fields []string
	for i, column := range columns {
		words := strings.Fields(column)
		fields = append(fields, fmt.Sprintf(`{"id":%d,"name":%q,"type":%q,"required":%t}`, i+1, words[0], words[1], len(words) > 2))
	}
	l.check(l.call("/v1/namespaces", fmt.Sprintf(`{"namespace":[%q]}`, l.namespace), new(any)))
	request := fmt.Sprintf(`{%s "name":"t","schema":{"type":"struct","fields":[%s]}}`, members, strings.Join(fields, ","))
	l.check(l.call("/v1/namespaces/"+l.namespace+"/tables", request, new(any)))
}

// do has Apache's code act on the table, and returns its answer's elements as JSON, sorted.
func (l *lake) do(what, argument string) (lines []string) {
	l.Helper()
	var answer []json.RawMessage
	l.check(l.call(fmt.Sprintf("/lake/%s?table=%s&argument=%s", what, l.table(), argument), "", &answer))
	for _, element := range answer {
		lines = append(lines, string(element))
	}
	slices.Sort(lines)
	return lines
}

func (l *lake) wantRows(want ...string) {
	l.Helper()
	slices.Sort(want)
	if got := l.do("rows", ""); !slices.Equal(got, want) {
		l.Fatalf("the table has\n%.4000s\nwant\n%.4000s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// audit fails unless Apache's code finds the same partitions and statistics as the manifests have.
func (l *lake) audit() {
	l.Helper()
	if faults := l.do("audit", ""); len(faults) > 0 {
		l.Fatal(strings.Join(faults, "\n"))
	}
}

type snapshot struct {
	ID      json.Number `json:"snapshot-id"`
	Summary map[string]string
}

type metadata struct {
	Location  string
	Snapshots []snapshot
}

func (l *lake) metadata() metadata {
	l.Helper()
	var loaded struct{ Metadata metadata }
	l.check(l.call("/v1/namespaces/"+l.namespace+"/tables/t", "", &loaded))
	return loaded.Metadata
}

func (l *lake) wantSnapshots(want int) {
	l.Helper()
	if got := len(l.metadata().Snapshots); got != want {
		l.Fatalf("the table has %d snapshots, want %d", got, want)
	}
}

// files lists those in the table's folder on disk that match a pattern.
func (l *lake) files(pattern string) []string {
	return testenv.Must(filepath.Glob(strings.TrimPrefix(l.metadata().Location, "file:") + "/" + pattern))(l)
}
