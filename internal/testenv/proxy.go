package testenv

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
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

// LoseReply has the server act on a request, and then drops the connection instead of answering.
func LoseReply(r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}
