package jobtest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/weirstream/weir/table/row"
)

// services answers a job's calls with a case's replies.
type services struct {
	replies []reply
	// unanswered describes the first call that none of them fits.
	unanswered atomic.Pointer[string]
}

func (s *services) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		body, err = io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
	}
	for _, r := range s.replies {
		if r.url == request.URL.String() && r.takes(string(body)) {
			return r.response(), nil
		}
	}
	call := request.URL.String()
	if body != nil {
		call += " with the body " + row.Excerpt(string(body))
	}
	s.unanswered.CompareAndSwap(nil, &call)
	return reply{status: http.StatusBadRequest}.response(), nil
}

func (r reply) takes(body string) bool {
	if r.body.IsNull() || r.body.Kind() == row.String {
		return r.body.IsNull() || r.body.Text() == body
	}
	sent, err := row.ParseJSON(body)
	return err == nil && row.KeyOf(sent) == row.KeyOf(r.body)
}

func (r reply) response() *http.Response {
	return &http.Response{
		StatusCode: r.status, Status: fmt.Sprint(r.status, " ", http.StatusText(r.status)),
		Header: http.Header{"Content-Type": {"application/json"}},
		Body:   io.NopCloser(strings.NewReader(string(r.value.AppendJSON(nil)))),
	}
}
