// Package dashboard serves the read-only page that shows jobs, whether they run in this
// process or in a cluster.
//
// It listens on loopback alone, answers only requests that name a loopback host, and its page
// loads nothing from elsewhere. Everything in it is safe for concurrent use.
package dashboard

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Source is where the jobs come from. The page shows its errors as they are.
type Source interface {
	Overview(ctx context.Context) (Overview, error)
	Job(ctx context.Context, namespace, name string) (Job, error)
}

// Server is a dashboard that is being served.
type Server struct {
	// URL is what to open in a browser.
	URL  string
	http *http.Server
}

// Start serves the dashboard on a port of 127.0.0.1, or on any free one if port is zero.
func Start(ctx context.Context, source Source, port int) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("cannot serve the dashboard on port %d; choose another, or 0 for any free one: %w", port, err)
	}
	server := &Server{
		URL:  "http://" + listener.Addr().String() + "/",
		http: &http.Server{Handler: guard(routes(source)), ReadHeaderTimeout: 10 * time.Second},
	}
	go func() { _ = server.http.Serve(listener) }() // if it ends early, the page says that it has lost contact
	return server, nil
}

// Close stops serving, once the answers that are under way have been sent or have had a moment for that.
func (s *Server) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	_ = s.http.Shutdown(ctx) // whatever is left is cut off below
	return s.http.Close()
}

//go:embed page
var page embed.FS

func routes(source Source) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{file...}", func(response http.ResponseWriter, request *http.Request) {
		http.ServeFileFS(response, request, page, path.Join("page", request.PathValue("file")))
	})
	mux.HandleFunc("GET /api/jobs", func(response http.ResponseWriter, request *http.Request) {
		overview, err := source.Overview(request.Context())
		answer(response, overview, err)
	})
	mux.HandleFunc("GET /api/jobs/{namespace}/{name}", func(response http.ResponseWriter, request *http.Request) {
		job, err := source.Job(request.Context(), request.PathValue("namespace"), request.PathValue("name"))
		answer(response, job, err)
	})
	return mux
}

// NotFoundError is a source's answer for a job that it does not have.
type NotFoundError string

func (e NotFoundError) Error() string { return string(e) }

func answer[T Overview | Job](response http.ResponseWriter, value T, err error) {
	switch {
	case errors.As(err, new(NotFoundError)):
		http.Error(response, err.Error(), http.StatusNotFound)
	case err != nil:
		http.Error(response, err.Error(), http.StatusBadGateway)
	default:
		response.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(response).Encode(value) // a client that has gone needs no answer
	}
}

// policy also has the browser refuse any assignment of a string to innerHTML and its like.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// guard keeps out a site whose name has been pointed at 127.0.0.1. Any port will do, so that a tunnel works.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		header := response.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		host := strings.ToLower((&url.URL{Host: request.Host}).Hostname())
		if !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, host) {
			http.Error(response, "the dashboard answers only as localhost or 127.0.0.1", http.StatusForbidden)
			return
		}
		next.ServeHTTP(response, request)
	})
}
