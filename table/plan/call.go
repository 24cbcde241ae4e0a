package plan

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// Call asks an HTTP service about each row, and adds the reply after its Columns. Rows keep their order.
// A removal asks nothing, so a [Pin] must follow where the input changes.
type Call struct {
	Method string
	URL    *expr.Expr
	// Body may be nil.
	Body    *expr.Expr
	Headers Columns
	// Concurrency is the most calls that a task has under way.
	Concurrency, Retries int
	Timeout              time.Duration
	// A worker keeps up to CacheSize replies, each for CacheTTL. Zero keeps none.
	CacheSize int
	CacheTTL  time.Duration
	Columns   Columns
	// Transport, if set, takes the place of the network.
	Transport http.RoundTripper
}

func (c *Call) derive(in []Properties) Properties {
	out := c.Columns.through(in[0])
	out.Schema = append(out.Schema, types.Field{Name: "reply"})
	return out
}

func (c *Call) reads(int) []**expr.Expr {
	return slices.Concat([]**expr.Expr{&c.URL, &c.Body}, c.Headers.pointers(), c.Columns.pointers())
}

func (c *Call) carried() []*Columns { return []*Columns{&c.Columns} }

// Describe implements [Op].
func (c *Call) Describe() Description {
	return Description{Kind: "call", Details: []string{
		c.Method + " " + c.URL.String(), fmt.Sprintf("up to %d at once", c.Concurrency),
	}}
}
