package testenv

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
)

// Through returns the same bucket, reached through a proxy that hands each request to intercept.
// That may pass it to the real server, and may count, delay, change or drop it or its reply.
func (b Bucket) Through(t testing.TB, intercept func(w http.ResponseWriter, r *http.Request, server http.Handler)) Bucket {
	t.Helper()
	target, err := url.Parse(b.Config.Endpoint)
	if err != nil {
		t.Fatal(err)
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	server := httputil.NewSingleHostReverseProxy(target) // it keeps the Host header, which is signed
	server.Transport, server.ErrorLog = transport, log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, server) }))
	t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
		transport.CloseIdleConnections()
	})
	b.Config.Endpoint = proxy.URL
	return b
}

// RefusingQuotedETags returns the bucket as Ceph and DigitalOcean Spaces are reported to serve it.
func (b Bucket) RefusingQuotedETags(t testing.TB) Bucket {
	t.Helper()
	return b.Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut && strings.Contains(r.Header.Get("If-Match"), `"`) {
			Refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
			return
		}
		server.ServeHTTP(w, r)
	})
}

// Refuse answers with one of S3's errors.
func Refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, "<Error><Code>"+code+"</Code></Error>") // the client may be gone
}

// LoseReply has the server act on a request, and then drops the connection instead of answering.
func LoseReply(r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}
