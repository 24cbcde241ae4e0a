// Package steps builds each kind of pipeline step from the public stream API.
//
// All that can go wrong with one record is found before it is shuffled, so a bad record changes no state.
// State keeps whole records, never a selection, so that a later version of the job may read any field.
// A Step may be built any number of times, and what it builds follows the rules of package stream.
package steps

import (
	"cmp"
	"fmt"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/formula"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/stream"
)

// Rows is a stream of a pipeline's records.
type Rows = stream.Stream[row.Row]

// Step is a checked step.
type Step struct {
	// Reads selects the fields that the step needs, given those that are wanted of its results.
	Reads func(wanted row.Selection) row.Selection
	// ReadsWith selects those that a join or lookup needs of the other stream.
	ReadsWith row.Selection
	Build     func(Wiring) Outputs
	// Stateless says that results depend on the current record alone.
	Stateless bool
	// HasLate says that the step sets late records aside.
	HasLate bool
}

// Wiring is a step's place in the graph.
type Wiring struct {
	Name     string
	In, With Rows
	// LateRead and BadRead say whether anything reads those outputs.
	LateRead, BadRead bool
}

// Outputs is what a source or step emits.
type Outputs struct {
	Main Rows
	// Late is set when [Wiring.LateRead] was.
	Late Rows
	Bad  []stream.Stream[stream.BadRecord]
}

// Timing says which of a step's inputs have event time.
type Timing struct{ In, With bool }

// New checks a step. If that finds a mistake, the step must not be built.
func New(at check.Place, spec *v1alpha1.PipelineStep, timed Timing) Step {
	options := formula.Options{Timed: timed.In}
	switch {
	case !at.ExactlyOne(map[string]bool{
		"filter": spec.Filter != "", "map": spec.Map != nil, "unnest": spec.Unnest != nil, "aggregate": spec.Aggregate != nil,
		"dedupe": spec.Dedupe != nil, "join": spec.Join != nil, "lookup": spec.Lookup != nil, "topN": spec.TopN != nil,
	}):
		return Step{Stateless: true, HasLate: true}
	case spec.Map != nil:
		return newMap(at.Field("map"), spec.Map, options)
	case spec.Unnest != nil:
		return newUnnest(at.Field("unnest"), spec.Unnest)
	case spec.Aggregate != nil:
		return newAggregate(at.Field("aggregate"), spec.Aggregate, options)
	case spec.Dedupe != nil:
		return newDedupe(at.Field("dedupe"), spec.Dedupe, options)
	case spec.Join != nil:
		return newJoin(at.Field("join"), spec.Join, timed)
	case spec.Lookup != nil:
		return newLookup(at.Field("lookup"), spec.Lookup, timed)
	case spec.TopN != nil:
		return newTopN(at.Field("topN"), spec.TopN, options)
	}
	return newFilter(at.Field("filter"), spec.Filter, options)
}

// reject sends a record to the step's errors or, if nothing reads those, returns the error that fails the job.
func reject[Out any](w Wiring, ctx *stream.Context[Out], r row.Row, cause error) error {
	data := r.AppendJSON(nil)
	if w.BadRead {
		ctx.Reject(stream.BadRecord{Origin: r.Origin.String(), Error: cause.Error(), Data: data})
		return nil
	}
	return fmt.Errorf("%s: %w; to set such records aside, add a sink with from: [%s.errors]",
		cmp.Or(r.Origin.String(), "the record "+row.Excerpt(string(data))), cause, w.Name)
}

// A rowFunc handles a record with a builder of its task's own. An error makes it a bad record.
type rowFunc[Out any] func(ctx *stream.Context[Out], b *row.Builder, r row.Row) error

// perRow adds a step without state.
func perRow[Out any](w Wiring, in Rows, name string, handle rowFunc[Out]) stream.Stream[Out] {
	return stream.Process(in, name, func(*stream.Setup) stream.Func[row.Row, Out] {
		var b row.Builder
		return func(ctx *stream.Context[Out], r row.Row) error {
			if err := handle(ctx, &b, r); err != nil {
				b.Reset()
				return reject(w, ctx, r, err)
			}
			return nil
		}
	})
}

func timeOf[Out any](ctx *stream.Context[Out]) int64 {
	if t := ctx.EventTime(); !t.IsZero() {
		return t.UnixNano()
	}
	return eventtime.None
}

// evalAll appends the value of each formula to dst.
func evalAll(dst []row.Value, formulas []*formula.Formula, r row.Row, at int64) ([]row.Value, error) {
	for _, f := range formulas {
		v, err := f.Eval(r, at)
		if err != nil {
			return nil, err
		}
		dst = append(dst, v)
	}
	return dst, nil
}

func readsOf(formulas ...*formula.Formula) (all row.Selection) {
	for _, f := range formulas {
		all = all.And(f.Reads)
	}
	return all
}

// A rejecter is a stream of any type.
type rejecter interface {
	Bad() stream.Stream[stream.BadRecord]
}

func bad(of ...rejecter) (streams []stream.Stream[stream.BadRecord]) {
	for _, s := range of {
		streams = append(streams, s.Bad())
	}
	return streams
}
