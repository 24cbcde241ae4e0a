package call

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/weirstream/weir/internal/web"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// A service is shared by the tasks of a worker. Its errors name the host alone, since the rest of a URL may be secret.
type service struct {
	op     *plan.Call
	client *http.Client
	// cache is nil if replies are not kept.
	cache *cache
}

func newService(op *plan.Call) *service {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, op.Concurrency
	s := &service{op: op, client: &http.Client{Transport: transport}}
	if op.Transport != nil {
		s.client.Transport = op.Transport
	}
	if op.CacheSize > 0 {
		s.cache = newCache(op.CacheSize, op.CacheTTL)
	}
	return s
}

// ask takes the URL, the body and each header.
func (s *service) ask(ctx context.Context, parts []row.Value) (row.Value, error) {
	if s.cache == nil {
		return s.fetch(ctx, parts)
	}
	return s.cache.get(row.Pack(parts...).Bytes(), func() (row.Value, error) { return s.fetch(ctx, parts) })
}

func (s *service) fetch(ctx context.Context, parts []row.Value) (row.Value, error) {
	request, err := s.request(ctx, parts[0], parts[1], parts[2:])
	if err != nil {
		return row.Value{}, stream.Permanent(err)
	}
	host := request.URL.Host
	response, err := s.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return row.Value{}, fmt.Errorf("%s does not answer: %w", host, failure.Err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, expr.MaxValueBytes+1))
	if err != nil {
		return row.Value{}, fmt.Errorf("the reply of %s breaks off: %w", host, err)
	}
	if response.StatusCode == http.StatusNotFound {
		return row.Value{}, nil
	}
	if response.StatusCode/100 != 2 {
		return row.Value{}, refusal(host, response, data)
	}
	reply, err := valueOf(string(data), response.Header.Get("Content-Type"))
	if err != nil {
		return reply, stream.Permanent(fmt.Errorf("the reply of %s: %w", host, err))
	}
	return reply, nil
}

func (s *service) request(ctx context.Context, address, body row.Value, headers []row.Value) (*http.Request, error) {
	var content io.Reader
	if !body.IsNull() {
		content = strings.NewReader(body.Text())
	}
	request, err := http.NewRequestWithContext(ctx, s.op.Method, address.Text(), content)
	if err != nil || !web.IsAddress(request.URL) || strings.Contains(request.URL.RawQuery, " ") {
		return nil, errors.New("its url is not a valid http or https address; put text from a record through urlEncode()")
	}
	if body.Kind() == row.String {
		request.Header.Set("Content-Type", "text/plain; charset=utf-8")
	} else if content != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for i, value := range headers {
		name := s.op.Headers[i].Name
		if !httpguts.ValidHeaderFieldValue(value.Text()) {
			return nil, fmt.Errorf("the header %s would hold a line break or another control character", name)
		}
		if !value.IsNull() {
			request.Header.Set(name, value.Text())
		}
	}
	return request, nil
}

func valueOf(text, contentType string) (row.Value, error) {
	switch {
	case text == "":
		return row.Value{}, nil
	case len(text) > expr.MaxValueBytes:
		return row.Value{}, expr.CheckSize(len(text))
	case !utf8.ValidString(text):
		return row.OfBytes(text), nil
	}
	// Many services do not say that they send JSON.
	v, err := row.ParseJSON(text)
	isNested := v.Kind() == row.Object || v.Kind() == row.Array
	if strings.Contains(contentType, "json") || isNested {
		return v, err
	}
	return row.OfString(text), nil
}

// statusError is a reply that asks to be tried again.
type statusError struct {
	error
	pause time.Duration
}

// RetryAfter lengthens the pause before the next try.
func (e statusError) RetryAfter() time.Duration { return e.pause }

func refusal(host string, response *http.Response, data []byte) error {
	err := fmt.Errorf("%s answers %s: %q", host, response.Status, row.Excerpt(string(data)))
	code := response.StatusCode
	if code < 500 && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests {
		return stream.Permanent(err)
	}
	seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32) // Without a number, the usual pause will do.
	return statusError{err, time.Duration(seconds) * time.Second}
}
