// Package tabletest runs a plan on lines of JSON, without opening a connector. A Harness belongs to one goroutine.
package tabletest

import (
	"slices"
	"testing"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/table/internal/endpoints"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// Harness is a running plan.
type Harness struct {
	*streamtest.Harness
	t    testing.TB
	plan *plan.Plan
}

// New starts a plan without state.
func New(t testing.TB, p *plan.Plan, options ...streamtest.Option) *Harness {
	t.Helper()
	return &Harness{streamtest.New(t, definer(p), options...), t, p}
}

// Restore starts a plan from the state of another, or returns why it cannot take that over.
func Restore(t testing.TB, from *streamtest.Snapshot, p *plan.Plan, options ...streamtest.Option) (*Harness, error) {
	t.Helper()
	h, err := streamtest.Restore(t, from, definer(p), options...)
	return &Harness{h, t, p}, err
}

func definer(p *plan.Plan) func(*stream.Job) { return func(job *stream.Job) { table.Define(job, p) } }

// Push has the named source read the lines.
func (h *Harness) Push(source string, lines ...string) {
	h.t.Helper()
	op := opOf[*plan.Source](h, source)
	if op.Table == nil {
		push(h, source, endpoints.RowDecoder(source, op), lines)
	} else {
		push(h, source, endpoints.ChangeDecoder(source, op), lines)
	}
}

// PushMessage has the named source, which is a table in Kafka, read a message.
func (h *Harness) PushMessage(source string, message kafka.Record) {
	h.t.Helper()
	decode := endpoints.MessageDecoder(source, opOf[*plan.Source](h, source))
	streamtest.Push(h.Harness, source, testenv.Must(decode(message, connectors.Origin{}))(h.t))
}

func push[T any](h *Harness, source string, decode func([]byte, connectors.Origin) (T, error), lines []string) {
	h.t.Helper()
	records := make([]T, len(lines))
	for i, line := range lines {
		records[i] = testenv.Must(decode([]byte(line), connectors.Origin{}))(h.t)
	}
	streamtest.Push(h.Harness, source, records...)
}

// Take returns the lines that the named sink has written since it was last asked.
func (h *Harness) Take(sink string) (lines []string) {
	h.t.Helper()
	op := opOf[*plan.Sink](h, sink)
	for _, r := range streamtest.Take[row.Row](h.Harness, sink) {
		lines = append(lines, string(testenv.Must(endpoints.EncodeLine(op, r))(h.t)))
	}
	return lines
}

func opOf[Op plan.Op](h *Harness, name string) (op Op) {
	h.t.Helper()
	at := slices.IndexFunc(h.plan.Nodes, func(n *plan.Node) bool { return n.Name == name })
	var found bool
	if at >= 0 {
		op, found = h.plan.Nodes[at].Op.(Op)
	}
	if !found {
		h.t.Fatalf("the plan has no %T named %q", op, name)
	}
	return op
}
