// Package call builds the operator that asks an HTTP service about each row.
//
// A checkpoint waits for the calls under way, so each reply is in the output once. After a restore
// the service is asked again about later rows.
package call

import (
	"context"
	"fmt"
	"slices"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// A question is a row on its way to the service. Its values are the record to show if the call fails,
// the URL, the body, each header, and then the columns that are passed on.
type question struct{ row.Row }

const firstHeader = 3

// MarshalJSON gives the data of a bad record.
func (q question) MarshalJSON() ([]byte, error) { return q.Values[0].AppendJSON(nil), nil }

// Build adds a [plan.Call].
func Build(w operator.Wiring, op *plan.Call) operator.Outputs {
	null := expr.Literal(row.Value{}, op.URL.Type)
	parts := []*expr.Expr{w.Inputs[0].Whole, op.URL, op.Body}
	for i := range parts {
		if parts[i] == nil {
			parts[i] = null
		}
	}
	programs := expr.MustCompileAll(slices.Concat(parts, op.Headers.Exprs(), op.Columns.Exprs()))
	prepare := func(ctx *stream.Context[question], frame *expr.Frame, r row.Row) error {
		values, err := programs.Append(make([]row.Value, 0, len(programs)), frame)
		if err == nil {
			ctx.Emit(question{r.With(values)})
		}
		return err
	}
	questions := operator.PerRow(w, 0, w.Name+".input", func(*stream.Setup) operator.RowFunc[question] { return prepare })

	service, firstColumn := newService(op), firstHeader+len(op.Headers)
	out := stream.Async(questions, w.Name, func(ctx context.Context, q question) (row.Row, error) {
		var reply row.Value
		if !q.Change.Removes() && !q.Values[1].IsNull() {
			var err error
			reply, err = service.ask(ctx, q.Values[1:firstColumn])
			if err != nil {
				return row.Row{}, withOrigin(q.Row, err)
			}
		}
		return q.With(slices.Concat(q.Values[firstColumn:], []row.Value{reply})), nil
	}, stream.Concurrency(op.Concurrency), stream.Timeout(op.Timeout), stream.Retries(op.Retries))
	return operator.Outputs{Main: out, Bad: operator.BadOf(questions, out)}
}

func withOrigin(r row.Row, err error) error {
	if origin := r.Origin.String(); origin != "" {
		return fmt.Errorf("for %s, %w", origin, err)
	}
	return err
}
