package dashboard

import (
	"errors"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/jobconfig"
)

func TestServer(t *testing.T) {
	local := NewLocal(jobconfig.Config{Name: "edits"}, 2, Script{})
	server, err := Start(t.Context(), local, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	address := netip.MustParseAddrPort(strings.Trim(strings.TrimPrefix(server.URL, "http:"), "/"))
	if !address.Addr().IsLoopback() {
		t.Errorf("it listens on %v", address)
	}
	local.End(errors.New("it broke"))

	for name, tc := range map[string]struct {
		method, path, host string
		status             int
		holds              string
	}{
		"the page":                 {"GET", "", "", 200, "<title>Weir</title>"},
		"a script":                 {"GET", "app.js", "", 200, "import "},
		"the list":                 {"GET", "api/jobs", "", 200, `"name":"edits"`},
		"a failure":                {"GET", "api/jobs/default/edits", "", 200, `{"title":"Failed","text":"it broke"}`},
		"another job":              {"GET", "api/jobs/default/other", "", 404, `runs the job "edits"`},
		"no such file":             {"GET", "dashboard.go", "", 404, ""},
		"a write":                  {"POST", "api/jobs/default/edits", "", 405, ""},
		"through a tunnel":         {"GET", "api/jobs", "localhost:9000", 200, "edits"},
		"through an IPv6 tunnel":   {"GET", "api/jobs", "[::1]:9000", 200, "edits"},
		"another site's name":      {"GET", "api/jobs", "site.example", 403, "only as localhost"},
		"a name that starts alike": {"GET", "", "localhost.site.example:80", 403, "only as localhost"},
	} {
		request, err := http.NewRequestWithContext(t.Context(), tc.method, server.URL+tc.path, http.NoBody)
		if err != nil {
			t.Fatal(err)
		}
		request.Host = tc.host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if response.StatusCode != tc.status || !strings.Contains(string(body), tc.holds) {
			t.Errorf("%s: got %s %.200q, want %d with %q", name, response.Status, body, tc.status, tc.holds)
		}
		if got := response.Header.Get("Content-Security-Policy"); !strings.HasPrefix(got, "default-src 'none';") {
			t.Errorf("%s: the policy is %q", name, got)
		}
	}

	if _, err := Start(t.Context(), local, int(address.Port())); err == nil || !strings.Contains(err.Error(), "choose another") {
		t.Errorf("on a port that is taken: %v", err)
	}
}
