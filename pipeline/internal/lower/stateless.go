package lower

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
	"github.com/weirstream/weir/table/untyped"
)

func (s *step) filter(at check.Place, text pipelinespec.Expression) relation {
	condition := formula(at, text, s.in.scope()).Expr
	if v, fixed := expr.MustCompile(condition).Constant(); fixed && v.Kind() != row.Bool {
		at.Fail("it is always %s, but a filter must be true or false; check its quotes", v.Describe())
	}
	return s.in.after(s.add("", &plan.Calc{Condition: condition, Columns: s.in.columns()}, s.in))
}

// compute adds a node that works out the values for each record. It returns the records, and where the values stand.
func (s *step) compute(suffix string, in relation, values plan.Columns) (relation, []*expr.Expr) {
	calc := &plan.Calc{Columns: in.columns()}
	first := len(calc.Columns)
	for _, value := range values {
		if !value.Expr.IsPlain() {
			calc.Computed = append(calc.Computed, value.Expr)
			value.Expr = expr.Computed(len(calc.Computed)-1, value.Expr)
		}
		calc.Columns = append(calc.Columns, value)
	}
	out := in.after(s.add(suffix, calc, in))
	return out, out.columns()[first:].Exprs()
}

func (s *step) mapFields(at check.Place, spec *pipelinespec.MapStep) relation {
	set := formulas(at.Field("set"), spec.Set, spec.Order, s.in.scope())
	checkKeepAndDrop(at, spec)
	out, values := s.compute("", s.in, set)
	if len(set) > 0 {
		out.record = expr.With(out.record, set.Schema().Names(), values)
	}
	if len(spec.Drop) > 0 {
		out.record = expr.Without(out.record, spec.Drop)
	}
	if len(spec.Keep) == 0 || at.Failed() {
		return out
	}
	kept := make([]*expr.Expr, len(spec.Keep))
	for i, name := range spec.Keep {
		kept[i] = out.reach(name)
	}
	out.record = expr.Record(spec.Keep, kept)
	return out
}

func checkKeepAndDrop(at check.Place, spec *pipelinespec.MapStep) {
	keep, drop := spec.Keep, spec.Drop
	switch {
	case len(keep) > 0 && len(drop) > 0:
		at.Fail("it has keep and drop, but may have only one of them")
	case len(keep)+len(drop)+len(spec.Set) == 0:
		at.Fail("it does nothing; give it set, keep or drop")
	case at.Field("keep").Count(len(keep), 0, maxFields) && at.Field("drop").Count(len(drop), 0, maxFields):
		for i, name := range keep {
			if slices.Index(keep, name) < i {
				at.Field("keep").Index(i).Fail("%q is listed twice", name)
			}
		}
	}
}

// reach returns the field of that very name if it has a value, and otherwise follows the dots in it into objects.
func (r relation) reach(name string) *expr.Expr {
	path := strings.Split(name, ".")
	if len(path) == 1 {
		return r.field(name)
	}
	return expr.Either(types.Type{}, r.field(name), expr.Field(r.field(path[0]), path[1:]...))
}

func (s *step) unnest(at check.Place, spec *pipelinespec.UnnestStep) relation {
	at.Field("field").Require(spec.Field)
	op := &plan.Unnest{Array: s.in.reach(spec.Field).Spelled(spec.Field), KeepEmpty: spec.KeepEmpty, Columns: s.in.columns()}
	out := s.in.after(s.add("", op, s.in))
	as := cmp.Or(spec.As, spec.Field[strings.LastIndexByte(spec.Field, '.')+1:])
	if as != spec.Field {
		return s.extend(out, nil, plan.Columns{{Name: as, Expr: out.column(-1)}})
	}
	out.record = expr.With(out.record, []string{as}, []*expr.Expr{out.column(-1)})
	return out
}

// extend adds fields of the step's own to the records that meet a condition, which may be nil. Their values must
// be plain. The user did not ask to replace a field, so a record that already has one of them gives a warning.
func (s *step) extend(in relation, condition *expr.Expr, added plan.Columns) relation {
	calc := &plan.Calc{Condition: condition, Columns: in.columns()}
	for _, field := range added {
		former := expr.Field(in.record, field.Name)
		calc.Computed = append(calc.Computed, untyped.Overwriting(s.name, field.Name, former, field.Expr))
	}
	out := in.after(s.addNode(".output", calc, []plan.Input{in.Input}))
	out.record = expr.With(in.record, added.Schema().Names(), added.Exprs())
	return out
}
