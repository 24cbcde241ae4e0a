package testenv

import (
	"io"
	"log"
	"maps"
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
	target := &url.URL{Scheme: "http", Host: b.Address()}
	transport := &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	server := httputil.NewSingleHostReverseProxy(target) // it keeps the Host header, which is signed
	server.Transport, server.ErrorLog = transport, log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, server) }))
	t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
		transport.CloseIdleConnections()
	})
	return b.At(t, proxy.Listener.Addr().String())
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

// AsOSS returns the bucket as Alibaba's OSS is documented to serve it: it has no If-Match or
// If-None-Match for writes, and creates a name once by a header of its own.
func (b Bucket) AsOSS(t testing.TB) Bucket {
	t.Helper()
	return b.Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch {
		case r.Header.Get("If-Match") != "" || r.Header.Get("If-None-Match") != "":
			Refuse(w, http.StatusBadRequest, "NotImplemented")
		case r.Header.Get("X-Oss-Forbid-Overwrite") == "true":
			r.Header.Set("If-None-Match", "*")
			reply := httptest.NewRecorder()
			server.ServeHTTP(reply, r)
			if reply.Code == http.StatusPreconditionFailed {
				Refuse(w, http.StatusConflict, "FileAlreadyExists")
				return
			}
			maps.Copy(w.Header(), reply.Header())
			w.WriteHeader(reply.Code)
			_, _ = w.Write(reply.Body.Bytes()) // the client may be gone
		default:
			server.ServeHTTP(w, r)
		}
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
