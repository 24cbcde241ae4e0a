package steps

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/formula"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/stream"
)

func stateless(reads func(wanted row.Selection) row.Selection, handle rowFunc[row.Row]) Step {
	return Step{Stateless: true, Reads: reads, Build: func(w Wiring) Outputs {
		out := perRow(w, w.In, w.Name, handle)
		return Outputs{Main: out, Bad: bad(out)}
	}}
}

func newFilter(at check.Place, text v1alpha1.Expression, options formula.Options) Step {
	condition := at.Formula(text, options)
	if v, fixed := condition.Constant(); fixed && v.Kind() != row.Bool {
		at.Fail("it is always %s, but a filter must be true or false; check its quotes", v.Describe())
	}
	return stateless(condition.Reads.And, func(ctx *stream.Context[row.Row], _ *row.Builder, r row.Row) error {
		v, err := condition.Eval(r, timeOf(ctx))
		if err == nil && v.Kind() > row.Bool {
			return fmt.Errorf("`%s` is %s, but a filter must be true, false or null", row.Excerpt(condition.Text), v.Describe())
		}
		if err == nil && v.IsTrue() {
			ctx.Emit(r)
		}
		return err
	})
}

func newMap(at check.Place, spec *v1alpha1.MapStep, options formula.Options) Step {
	names, formulas := at.Field("set").Formulas(spec.Set, spec.Order, options)
	keep, drop := spec.Keep, spec.Drop
	switch {
	case len(keep) > 0 && len(drop) > 0:
		at.Fail("it has keep and drop, but may have only one of them")
	case len(keep)+len(drop)+len(spec.Set) == 0:
		at.Fail("it does nothing; give it set, keep or drop")
	case at.Field("keep").Count(len(keep), 0, 256) && at.Field("drop").Count(len(drop), 0, 256):
		for i, name := range keep {
			if slices.Index(keep, name) < i {
				at.Field("keep").Index(i).Fail("%q is listed twice", name)
			}
		}
	}
	reads := func(wanted row.Selection) row.Selection {
		if len(keep) > 0 {
			wanted = row.Selection{}
			for _, path := range keep {
				wanted = wanted.And(row.Reaching(path))
			}
		}
		return wanted.Except(drop...).Except(names...).And(readsOf(formulas...))
	}
	return stateless(reads, func(ctx *stream.Context[row.Row], b *row.Builder, r row.Row) error {
		if len(names) > 0 {
			var space [8]row.Value
			values, err := evalAll(space[:0], formulas, r, timeOf(ctx))
			if err != nil {
				return err
			}
			r = b.With(r, names, values)
		}
		if len(keep) > 0 {
			for _, path := range keep {
				v, _ := r.Reach(path)
				b.Add(path, v)
			}
			r = b.Row(r.Origin)
		} else if len(drop) > 0 {
			r = b.Without(r, drop)
		}
		ctx.Emit(r)
		return nil
	})
}

func newUnnest(at check.Place, spec *v1alpha1.UnnestStep) Step {
	path, keepEmpty := spec.Field, spec.KeepEmpty
	at.Field("field").Require(path)
	as := []string{cmp.Or(spec.As, path[strings.LastIndexByte(path, '.')+1:])}
	reads := func(wanted row.Selection) row.Selection { return wanted.Except(as...).And(row.Reaching(path)) }
	return stateless(reads, func(ctx *stream.Context[row.Row], b *row.Builder, r row.Row) error {
		array, _ := r.Reach(path)
		if !array.IsNull() && array.Kind() != row.Array {
			return fmt.Errorf("%s is %s, but unnest needs an array", path, array.Describe())
		}
		empty := true
		for element := range array.Elements() {
			empty = false
			ctx.Emit(b.With(r, as, []row.Value{element}))
		}
		if empty && keepEmpty {
			ctx.Emit(b.With(r, as, []row.Value{{}}))
		}
		return nil
	})
}
