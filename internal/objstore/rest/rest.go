// Package rest makes the HTTP requests of the stores that need no client library, as patiently as those to S3 are made.
//
// A [Client] is safe for concurrent use.
package rest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/web"
)

const (
	retryPause      = 100 * time.Millisecond
	parallelDeletes = 16
	// longestRefusal bounds what is read of an error's body.
	longestRefusal = 64 << 10
)

// A Client sends requests to one endpoint.
type Client struct {
	*objstore.Pacer
	Endpoint *url.URL
	// HTTP also serves for logging in.
	HTTP *http.Client
	// Authorize, if set, adds the credentials to a request that is otherwise complete.
	Authorize func(*http.Request) error

	service string
}

// NewClient returns a client without credentials. Its errors call the endpoint by the name of the service.
func NewClient(service, endpoint, caFile string) (*Client, error) {
	if strings.ContainsAny(endpoint, "@?") {
		return nil, fmt.Errorf("the %s endpoint holds credentials or a query; give credentials apart from it", service)
	}
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	u, ok := web.ParseAddress(strings.TrimSuffix(endpoint, "/"))
	if !ok {
		return nil, fmt.Errorf("the %s endpoint %q is not of the form http://host:port or https://host", service, endpoint)
	}
	transport, err := objstore.NewTransport(caFile)
	if err != nil {
		return nil, err
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		Pacer: objstore.NewPacer(), Endpoint: u, HTTP: &http.Client{Transport: transport, CheckRedirect: stay}, service: service,
	}, nil
}

// A Request can be sent several times.
type Request struct {
	Method string
	// Path follows the endpoint's, and is escaped already.
	Path   string
	Query  url.Values
	Header http.Header
	Body   Body
}

// URL returns where a request goes.
func (c *Client) URL(r Request) string {
	if len(r.Query) == 0 {
		return c.Endpoint.String() + r.Path
	}
	return c.Endpoint.String() + r.Path + "?" + strings.ReplaceAll(r.Query.Encode(), "+", "%20")
}

// A Refusal is an answer that says no, and would say so again.
type Refusal struct {
	Status int
	Header http.Header
	Body   []byte
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("the server answered %d: %.200q", r.Status, r.Body)
}

// Do returns a successful reply. It fails with a [*Refusal], or with [objstore.ErrUnavailable] after a few tries.
func (c *Client) Do(ctx context.Context, r Request) (reply *http.Response, err error) {
	if !r.Body.repeatable() {
		return c.send(ctx, r)
	}
	err = c.Patiently(ctx, func() error {
		return Retry(ctx, func() (err error) {
			reply, err = c.send(ctx, r) //nolint:bodyclose // the caller closes it
			return err
		})
	})
	return reply, err
}

// Call is [Client.Do] for a reply that is small. It makes the request again if the reply breaks off.
func (c *Client) Call(ctx context.Context, r Request) (header http.Header, body []byte, err error) {
	exchange := func() error {
		reply, err := c.send(ctx, r)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		header = reply.Header
		body, err = io.ReadAll(reply.Body)
		return c.explain(ctx, err)
	}
	if r.Body.repeatable() {
		err = c.Patiently(ctx, func() error { return Retry(ctx, exchange) })
	} else {
		err = exchange()
	}
	return header, body, err
}

// Retry makes a request again, a few times, while it fails with [objstore.ErrUnavailable].
func Retry(ctx context.Context, request func() error) error {
	for try := 1; ; try++ {
		err := request()
		if try == objstore.RequestTries || !errors.Is(err, objstore.ErrUnavailable) {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(rand.N(retryPause << try)):
		}
	}
}

func (c *Client) send(ctx context.Context, r Request) (*http.Response, error) {
	source := r.Body.open()
	request, err := http.NewRequestWithContext(ctx, r.Method, c.URL(r), nil)
	if err != nil {
		return nil, err
	}
	request.ContentLength = r.Body.size()
	if request.ContentLength > 0 {
		request.Body = io.NopCloser(source)
	}
	maps.Copy(request.Header, r.Header)
	if c.Authorize != nil {
		if err := c.Authorize(request); err != nil {
			return nil, err
		}
	}
	reply, err := c.HTTP.Do(request)
	switch {
	case err != nil && source.failure() != nil:
		return nil, source.failure()
	case err != nil:
		return nil, c.explain(ctx, err)
	case reply.StatusCode < http.StatusMultipleChoices:
		return reply, nil
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(reply.Body, longestRefusal)) // the status says enough
	message := fmt.Sprintf("%s answered %d: %.200q", c.Endpoint, reply.StatusCode, body)
	switch status := reply.StatusCode; {
	case status == http.StatusServiceUnavailable, status == http.StatusTooManyRequests:
		return nil, objstore.Throttled(message)
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		return nil, objstore.Unavailable(message)
	case status == http.StatusRequestedRangeNotSatisfiable:
		return nil, objstore.ErrPastEnd
	}
	return nil, &Refusal{reply.StatusCode, reply.Header, body}
}

func (c *Client) explain(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return objstore.ExplainNoAnswer(c.service, c.Endpoint.String(), objstore.CAVariable, err)
}

// DeleteEach is [objstore.Backend.Delete] for a server that takes one name at a time.
func DeleteEach(ctx context.Context, names []string, remove func(ctx context.Context, name string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDeletes)
	for _, name := range names {
		group.Go(func() error {
			if err := remove(ctx, name); !errors.Is(err, objstore.ErrNotFound) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}
