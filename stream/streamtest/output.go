package streamtest

import (
	"reflect"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/worker/graph"
)

// Timed is a record with its event time, which is zero if it has none.
type Timed[T any] struct {
	Value T
	Time  time.Time
}

func (h *Harness) capture(sink string, record any, at int64) {
	h.output[sink] = append(h.output[sink], Timed[any]{record, eventtime.ToTime(at)})
}

// Take returns what the named sink has been given since the last Take, in order.
func Take[T any](h *Harness, sink string) []T {
	h.t.Helper()
	var values []T
	for _, record := range TakeTimed[T](h, sink) {
		values = append(values, record.Value)
	}
	return values
}

// TakeTimed is [Take] with event times.
func TakeTimed[T any](h *Harness, sink string) []Timed[T] {
	h.t.Helper()
	if !slices.ContainsFunc(h.graph.Nodes, func(n *graph.Node) bool { return n.Sink != nil && n.Name == sink }) {
		h.t.Fatalf("the job has no sink named %q", sink)
	}
	var records []Timed[T]
	for _, record := range h.output[sink] {
		value, ok := record.Value.(T)
		if !ok && record.Value != nil {
			h.t.Fatalf("sink %q takes %T, not %v", sink, record.Value, reflect.TypeFor[T]())
		}
		records = append(records, Timed[T]{value, record.Time})
	}
	delete(h.output, sink)
	return records
}

// Counts is what a source, step or sink has counted in all its tasks.
type Counts struct {
	// Records counts all that came in, late and bad ones included.
	Records, Late, Bad int64
}

// Counts returns the named step's counts since [New] or [Restore].
func (h *Harness) Counts(step string) Counts {
	h.t.Helper()
	counters, ok := h.counters[step]
	if !ok {
		h.t.Fatalf("the job has no source, step or sink named %q", step)
	}
	return Counts{Records: counters.Records, Late: counters.Late, Bad: counters.Bad}
}
