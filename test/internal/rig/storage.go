package rig

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

// Mischief is what the storage proxy does to a request.
type Mischief int

// The kinds of mischief.
const (
	None Mischief = iota
	// ServerError and Throttle answer 500 and 503 without passing the request on.
	ServerError
	Throttle
	// Stall holds the request for a while, and then passes it on, also if its sender has given up.
	Stall
	// CutBody breaks the connection in the middle of the body that is sent or fetched.
	CutBody
	// LoseReply carries the request out, and breaks the connection.
	LoseReply
)

const stallFor = 1500 * time.Millisecond

// StorageProxy stands between workers and the storage's real server.
type StorageProxy struct {
	address string
	close   func()
	forward *httputil.ReverseProxy
	plan    atomic.Pointer[func(*http.Request) Mischief]
	// Latency is added to every request, in nanoseconds.
	Latency atomic.Int64
	// Harmed counts the requests that met mischief. Sent and Fetched count the bytes of bodies, to and from the server.
	Harmed, Sent, Fetched atomic.Int64
}

func newStorageProxy(bucket testenv.Bucket) (*StorageProxy, error) {
	p := &StorageProxy{}
	if objstore.KindOf(bucket.URL) == "hdfs" {
		return p, p.standBeforeNameNode(bucket.Address())
	}
	target := &url.URL{Scheme: "http", Host: bucket.Address()}
	p.forward = &httputil.ReverseProxy{
		// The Host header is signed, so it stays as the worker sent it.
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target); r.Out.Host = r.In.Host },
		Transport: &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true},
		ErrorLog:  log.New(io.Discard, "", 0),
		ModifyResponse: func(response *http.Response) error {
			if response.Request.Method == http.MethodGet {
				p.Fetched.Add(max(response.ContentLength, 0))
			}
			return nil
		},
	}
	server := httptest.NewServer(http.HandlerFunc(p.serve))
	p.address = server.Listener.Addr().String()
	p.close = func() {
		server.CloseClientConnections()
		server.Close()
	}
	return p, nil
}

// Plan has choose decide the fate of each request from now on, concurrently. Nil ends the mischief.
func (p *StorageProxy) Plan(choose func(*http.Request) Mischief) { p.plan.Store(&choose) }

func (p *StorageProxy) fateOf(r *http.Request) (mischief Mischief) {
	if choose := p.plan.Load(); choose != nil && *choose != nil {
		mischief = (*choose)(r)
	}
	if mischief != None {
		p.Harmed.Add(1)
	}
	return mischief
}

func (p *StorageProxy) serve(w http.ResponseWriter, r *http.Request) {
	time.Sleep(time.Duration(p.Latency.Load()))
	p.Sent.Add(max(r.ContentLength, 0))
	mischief := p.fateOf(r)
	if mischief == None {
		p.forward.ServeHTTP(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	// carryOut does not depend on the sender, which may be gone by then.
	carryOut := func(body []byte) *httptest.ResponseRecorder {
		request := httptest.NewRequest(r.Method, r.URL.RequestURI(), bytes.NewReader(body))
		request.Host, request.Header, request.ContentLength = r.Host, r.Header, r.ContentLength
		reply := httptest.NewRecorder()
		p.forward.ServeHTTP(reply, request)
		return reply
	}
	switch mischief {
	case ServerError:
		refuse(w, http.StatusInternalServerError, "InternalError")
	case Throttle:
		refuse(w, http.StatusServiceUnavailable, "SlowDown")
	case Stall:
		time.Sleep(stallFor)
		reply := carryOut(body)
		relay(w, reply, reply.Body.Len())
	case CutBody:
		if reply := carryOut(body[:len(body)/2]); len(body) == 0 {
			relay(w, reply, reply.Body.Len()/2)
		}
		panic(http.ErrAbortHandler)
	default:
		carryOut(body)
		panic(http.ErrAbortHandler)
	}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>injected</Message></Error>", code)
}

func relay(w http.ResponseWriter, reply *httptest.ResponseRecorder, bodyBytes int) {
	for name, values := range reply.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes()[:bodyBytes])
	_ = http.NewResponseController(w).Flush()
}
