package pipeline

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weirstream/weir/table/tabletest"
)

// calling starts a service, and a job whose call step has the settings. URL in them stands for the service's.
func calling(t *testing.T, source, settings string, handler http.HandlerFunc) *tabletest.Harness {
	service := httptest.NewServer(handler)
	t.Cleanup(service.Close)
	return start(t, fmt.Sprintf(`
sources: [{name: in, file: {path: a}%s}]
steps: [{name: ask, call: {%s}}]
sinks: [{name: out, stdout: {}}, {name: bad, from: [ask.errors], stdout: {}}]`, source, strings.ReplaceAll(settings, "URL", service.URL)))
}

func TestACallAddsItsReplyInOrder(t *testing.T) {
	settings := `url: '"URL/" + urlEncode(k) + "?q=" + urlEncode(k)', body: "{k: k}", headers: {X-Key: k}, as: got`
	h := calling(t, "", settings, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch key := r.URL.Query().Get("q"); {
		case key == "none":
			http.NotFound(w, r)
		case key == "text":
			fmt.Fprint(w, "007")
		case r.Method == http.MethodPost && r.URL.Path == "/"+key && r.Header.Get("X-Key") == key:
			fmt.Fprintf(w, "%s", body)
		}
	})
	h.Push("in", `{"k":"a b/&?"}`, `{"k":"none"}`, `{}`, `{"k":"text"}`)
	want := []string{`{"k":"a b/&?","got":{"k":"a b/&?"}}`, `{"k":"none","got":null}`, `{"got":null}`, `{"k":"text","got":"007"}`}
	if got := h.Take("out"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACallRetriesOnlyWhatMayPass(t *testing.T) {
	var tries atomic.Int32
	h := calling(t, "", `url: '"URL/" + k', headers: {X-Note: note}, retries: 1`, func(w http.ResponseWriter, r *http.Request) {
		switch try := tries.Add(1); {
		case r.URL.Path == "/refused":
			http.Error(w, "not for you", http.StatusForbidden)
		case try == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			fmt.Fprint(w, "[1]")
		}
	})
	h.Push("in", `{"k":"flaky"}`, `{"k":"refused"}`, `{"k":"x","note":"a\r\nX-Other: b"}`)
	wantNext(t, h, `{"k":"flaky","ask":[1]}`)
	bad := strings.Join(h.Take("bad"), "\n")
	for _, want := range []string{"403 Forbidden", "not for you", `{\"k\":\"refused\"}`, "X-Note would hold a line break"} {
		if !strings.Contains(bad, want) {
			t.Errorf("the bad records lack %s:\n%s", want, bad)
		}
	}
	if tries.Load() != 3 {
		t.Errorf("the service was asked %d times, want 3", tries.Load())
	}
}

func counting() http.HandlerFunc {
	var calls atomic.Int32
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "call ", calls.Add(1)) }
}

func TestACacheSparesCalls(t *testing.T) {
	h := calling(t, "", `url: '"URL/" + k', cache: {ttl: 1h, size: 1}`, counting())
	h.Push("in", `{"k":"a"}`, `{"k":"a"}`, `{"k":"b"}`, `{"k":"a"}`)
	wantNext(t, h, `{"k":"a","ask":"call 1"}`, `{"k":"a","ask":"call 1"}`, `{"k":"b","ask":"call 2"}`, `{"k":"a","ask":"call 3"}`)
}

func TestARemovalHasTheReplyOfItsAddition(t *testing.T) {
	h := calling(t, isTable, `url: '"URL"'`, counting())
	h.Push("in", put(`{"id":1}`))
	wantNext(t, h, `{"_op":"+I","id":1,"ask":"call 1"}`)
	h.Rescale(2)
	h.Push("in", remove(`{"id":1}`))
	wantNext(t, h, `{"_op":"-D","id":1,"ask":"call 1"}`)
}
