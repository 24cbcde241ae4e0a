package operator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/row"
)

// maxPending bounds the bytes of the failed rows that a task holds until a checkpoint.
const maxPending = 4 << 20

// A Rejecter sends rows that an expression fails on to their step's errors, or fails the job if nothing reads those.
//
// A row of a table may be a passing state, such as a count that is 0 for a moment. Its error counts
// only if it has not been removed by the next checkpoint. Removing a row that failed before is no error.
type Rejecter[Out any] struct {
	wiring Wiring
	// pending is nil where rows are only added.
	pending      map[row.Packed]failure
	pendingBytes int
	serial       int
}

type failure struct {
	origin string
	record row.Value
	cause  error
	count  int64
	serial int
}

// NewRejecter returns the rejecter of one task of a step whose rows are only added, or else change.
func NewRejecter[Out any](s *stream.Setup, w Wiring, changes bool) *Rejecter[Out] {
	r := &Rejecter[Out]{wiring: w}
	if changes {
		r.pending = map[row.Packed]failure{}
		stream.BeforeCheckpoint(s, r.settle)
	}
	return r
}

// Reject takes a row that failed, and the record to show for it. An error must be returned to the stream.
func (r *Rejecter[Out]) Reject(ctx *stream.Context[Out], failed row.Row, record row.Value, cause error) error {
	f := failure{origin: failed.Origin.String(), record: record, cause: cause, serial: r.serial}
	if r.pending == nil {
		return r.report(ctx, f)
	}
	id := row.Pack(failed.Values...)
	size := id.HeapSize() + record.HeapSize() + 256
	if earlier, found := r.pending[id]; found {
		f.count = earlier.count
		r.pendingBytes -= size
	}
	f.count += failed.Change.Sign()
	if f.count == 0 {
		delete(r.pending, id)
		return nil
	}
	r.pending[id] = f
	r.pendingBytes += size
	r.serial++
	if r.pendingBytes > maxPending {
		return r.settle(ctx)
	}
	return nil
}

func (r *Rejecter[Out]) settle(ctx *stream.Context[Out]) error {
	failures := slices.SortedFunc(maps.Values(r.pending), func(a, b failure) int { return a.serial - b.serial })
	clear(r.pending)
	r.pendingBytes = 0
	for _, f := range failures {
		for range f.count {
			if err := r.report(ctx, f); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Rejecter[Out]) report(ctx *stream.Context[Out], f failure) error {
	data := f.record.AppendJSON(nil)
	if r.wiring.BadRead {
		ctx.Reject(stream.BadRecord{Origin: f.origin, Error: f.cause.Error(), Data: data})
		return nil
	}
	wayOut := fmt.Sprintf("to set such records aside, add a sink with from: [%s.errors]", r.wiring.Step)
	if r.wiring.Advice != nil {
		wayOut = r.wiring.Advice.BadRow
	}
	return fmt.Errorf("%s: %w; %s", cmp.Or(f.origin, "the record "+row.Excerpt(string(data))), f.cause, wayOut)
}
