package untyped

import (
	"sync/atomic"

	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Nested returns a record as it appears inside another. There, as in any object, a computed time or duration is text.
func Nested(record *expr.Expr) *expr.Expr {
	return expr.Call(nested, record.Type, record).Spelled(record.String())
}

var nested = &expr.Function{Name: "nested", Bind: func(_ *expr.Expr, args []expr.Term) (expr.Term, error) {
	return expr.Term{Eval: func(f *expr.Frame) (row.Value, error) {
		record, err := args[0].Eval(f)
		var names []string
		var texts []row.Value
		for name, v := range record.Members() {
			if v.Kind() == row.Time || v.Kind() == row.Duration {
				names, texts = append(names, name), append(texts, v.AsJSON())
			}
		}
		if names != nil {
			record = new(row.Builder).With(record, names, texts)
		}
		return record, err
	}}, nil
}}

// Overwriting returns an expression that warns, once, if a field that a step is about to set already has a value.
// Which fields a record has is known only when it comes.
func Overwriting(step, name string, former *expr.Expr) *expr.Expr {
	var warned atomic.Bool
	warn := func(_ *expr.Expr, args []expr.Term) (expr.Term, error) {
		return expr.Term{Eval: func(f *expr.Frame) (row.Value, error) {
			v, err := args[0].Eval(f)
			if !v.IsNull() && !warned.Swap(true) {
				warning.Once("FieldOverwritten", step+" "+name, "Step %q overwrites the field %q of its input. "+
					"To keep that value, copy it to another name in a map step before.", step, name)
			}
			return row.Value{}, err
		}}, nil
	}
	return expr.Call(&expr.Function{Name: "overwriting", Bind: warn, ReadsFrame: true}, types.Type{}, former).Spelled(name)
}
