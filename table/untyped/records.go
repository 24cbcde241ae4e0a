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

// Overwriting returns an expression that warns, once, if a field that a step is about to set already has another value.
// Which fields a record has is known only when it comes.
func Overwriting(step, name string, former, next *expr.Expr) *expr.Expr {
	var warned atomic.Bool
	warn := func(_ *expr.Expr, args []expr.Term) (expr.Term, error) {
		return expr.Term{Eval: func(f *expr.Frame) (row.Value, error) {
			v, err := args[0].Eval(f)
			if v.IsNull() || warned.Load() {
				return row.Value{}, err
			}
			replacement, err := args[1].Eval(f)
			if row.CompareJSON(v, replacement) != 0 {
				warned.Store(true)
				warning.Once("FieldOverwritten", step+" "+name, "Step %q overwrites the field %q of its input. "+
					"To keep that value, copy it to another name in a map step before.", step, name)
			}
			return row.Value{}, err
		}}, nil
	}
	overwriting := &expr.Function{Name: "overwriting", Bind: warn, ReadsFrame: true}
	return expr.Call(overwriting, types.Type{}, former, next).Spelled(name)
}
