// Package calc builds the operators that have no state. They treat a removal exactly as they treated its addition.
package calc

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/internal/redact"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// Build adds a [plan.Calc].
func Build(w operator.Wiring, op *plan.Calc) operator.Outputs {
	out := calculate(w, 0, w.Name, op)
	return operator.Outputs{Main: out, Bad: operator.BadOf(out)}
}

func calculate(w operator.Wiring, input int, name string, op *plan.Calc) operator.Rows {
	op = op.Shared()
	var condition *expr.Program
	if op.Condition != nil {
		condition = expr.MustCompile(op.Condition)
	}
	computed, columns := expr.MustCompileAll(op.Computed), operator.NewProjection(op.Columns)
	handle := func(ctx *stream.Context[row.Row], frame *expr.Frame, r row.Row) (err error) {
		if condition != nil {
			if holds, err := condition.Holds(frame); !holds {
				return err
			}
		}
		if len(computed) > 0 {
			frame.Computed, err = computed.Append(frame.Computed[:0], frame)
		}
		if err == nil {
			r.Values, err = columns.Of(frame)
		}
		if err != nil {
			return err
		}
		ctx.Emit(r)
		return nil
	}
	return operator.PerRow(w, input, name, func(*stream.Setup) operator.RowFunc[row.Row] { return handle })
}

// BuildUnnest adds a [plan.Unnest].
func BuildUnnest(w operator.Wiring, op *plan.Unnest) operator.Outputs {
	arrays, columns := expr.MustCompile(op.Array), operator.NewProjection(op.Columns)
	handle := func(ctx *stream.Context[row.Row], frame *expr.Frame, r row.Row) error {
		array, err := arrays.Eval(frame)
		if err != nil {
			return err
		}
		if !array.IsNull() && array.Kind() != row.Array {
			return fmt.Errorf("%v is %s, but unnest needs an array", op.Array, array.Describe())
		}
		values, err := columns.Of(frame)
		if err != nil {
			return err
		}
		values, empty := slices.Clip(values), true
		for element := range array.Elements() {
			empty = false
			ctx.Emit(r.With(append(values, element)))
		}
		if empty && op.KeepEmpty {
			ctx.Emit(r.With(append(values, row.Value{})))
		}
		return nil
	}
	out := operator.PerRow(w, 0, w.Name, func(*stream.Setup) operator.RowFunc[row.Row] { return handle })
	return operator.Outputs{Main: out, Bad: operator.BadOf(out)}
}

// BuildUnion adds a [plan.Union]. An input needs a helper step only if its columns are not yet the union's.
func BuildUnion(w operator.Wiring, op *plan.Union) operator.Outputs {
	streams := slices.Clone(w.In)
	for i, columns := range op.Columns {
		if !columns.ArePrefix() || len(columns) < len(w.Inputs[i].Properties().Schema) {
			streams[i] = calculate(w, i, fmt.Sprint(w.Name, ".", i+1), &plan.Calc{Columns: columns})
		}
	}
	return operator.Outputs{Main: stream.Union(streams[0], streams[1:]...)}
}

// BuildRejected adds a [plan.Rejected].
func BuildRejected(n *plan.Node, bad []stream.Stream[stream.BadRecord]) operator.Outputs {
	out := stream.Map(stream.Union(bad[0], bad[1:]...), n.Name, func(record stream.BadRecord) row.Row {
		var b row.Builder
		text := func(field, s string) { b.Add(field, row.OfString(strings.ToValidUTF8(s, "\uFFFD"))) }
		text("step", n.Step)
		text("origin", record.Origin)
		text("error", redact.Text(record.Error))
		text("data", string(record.Data))
		if !utf8.Valid(record.Data) {
			text("dataBase64", base64.StdEncoding.EncodeToString(record.Data))
		}
		return row.Row{Values: []row.Value{b.Record()}}
	})
	return operator.Outputs{Main: out}
}
