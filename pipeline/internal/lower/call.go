package lower

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

const (
	defaultConcurrency, maxConcurrency = 128, 10_000
	defaultRetries, maxRetries         = 3, 100
	defaultCallTimeout                 = 10 * time.Second
	defaultCacheSize, maxCacheSize     = 10_000, 10_000_000
)

func (s *step) call(at check.Place, spec *pipelinespec.CallStep) relation {
	op := &plan.Call{
		URL:         callURL(at.Field("url"), spec.URL, s.in),
		Method:      http.MethodGet,
		Headers:     formulas(at.Field("headers"), spec.Headers, nil, s.in.scope()),
		Concurrency: between(at.Field("concurrency"), spec.Concurrency, 1, maxConcurrency, defaultConcurrency),
		Retries:     between(at.Field("retries"), spec.Retries, 0, maxRetries, defaultRetries),
		Timeout:     cmp.Or(at.Field("timeout").Positive(spec.Timeout), defaultCallTimeout),
		Columns:     s.in.columns(),
	}
	if spec.Body != "" {
		op.Method, op.Body = http.MethodPost, formula(at.Field("body"), spec.Body, s.in.scope()).Expr
	}
	method := at.Field("method").OneOf(strings.ToUpper(spec.Method), "GET", "POST", "PUT", "PATCH", "DELETE")
	op.Method = cmp.Or(method, op.Method)
	for _, header := range op.Headers {
		if !httpguts.ValidHeaderFieldName(header.Name) {
			at.Field("headers").Field(header.Name).Fail("%q is not a name that a header can have", header.Name)
		}
	}
	op.CacheSize, op.CacheTTL = cacheLimits(at.Field("cache"), spec.Cache)
	out := s.pinned(s.in.after(s.add("", op, s.in)), 1)
	return s.extend(out, nil, plan.Columns{{Name: cmp.Or(spec.As, s.name), Expr: out.column(-1)}})
}

func cacheLimits(at check.Place, spec *pipelinespec.CallCache) (size int, ttl time.Duration) {
	if spec == nil {
		return 0, 0
	}
	at.Field("ttl").Require(string(spec.TTL))
	ttl = at.Field("ttl").Positive(spec.TTL)
	return between(at.Field("size"), spec.Size, 1, maxCacheSize, defaultCacheSize), ttl
}

func callURL(at check.Place, text pipelinespec.Expression, in relation) *expr.Expr {
	if strings.HasPrefix(string(text), "http://") || strings.HasPrefix(string(text), "https://") {
		at.Fail(`it is an expression, so quote its text twice, as in '"http://rates/" + currency'`)
	}
	url := formula(at, text, in.scope()).Expr
	if v, fixed := expr.MustCompile(url).Constant(); fixed && v.Kind() != row.String {
		at.Fail("it is always %s, but must be text", v.Describe())
	}
	return url
}

// between reads a number that has a default.
func between(at check.Place, value *int32, least, most, otherwise int) int {
	if value == nil {
		return otherwise
	}
	if int(*value) < least || int(*value) > most {
		at.Fail("it must be from %d to %d", least, most)
	}
	return int(*value)
}
