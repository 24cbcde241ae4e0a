package expr

import (
	"fmt"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// The functions that decide which of their arguments to evaluate. They follow SQL's logic of three values.
var (
	and       = &Function{Name: "and", Bind: logical(false)}
	or        = &Function{Name: "or", Bind: logical(true)}
	not       = &Function{Name: "not", Bind: bindNot}
	isNull    = &Function{Name: "isNull", Bind: bindIsNull}
	coalesce  = &Function{Name: "coalesce", Bind: bindCoalesce}
	choose    = &Function{Name: "if", Bind: bindIf}
	let       = &Function{Name: "let", Bind: bindLet}
	eventTime = &Function{Name: "eventTime", Bind: bindEventTime, ReadsFrame: true}
)

var boolean = types.Of(types.Boolean)

// And returns a and b.
func And(a, b *Expr) *Expr { return Call(and, boolean, a, b) }

// Or returns a or b.
func Or(a, b *Expr) *Expr { return Call(or, boolean, a, b) }

// Not returns the negation of a.
func Not(a *Expr) *Expr { return Call(not, boolean, a) }

// IsNull returns the test whether a is null.
func IsNull(a *Expr) *Expr { return Call(isNull, boolean, a) }

// Coalesce returns a, or b where a is null.
func Coalesce(t types.Type, a, b *Expr) *Expr { return Call(coalesce, t, a, b) }

// If returns then where the condition is true, and otherwise where it is false or null.
func If(t types.Type, condition, then, otherwise *Expr) *Expr {
	return Call(choose, t, condition, then, otherwise)
}

// Let returns body, evaluated with value in the variable of that slot.
func Let(slot int, value, body *Expr) *Expr {
	e := Call(let, body.Type, value, body)
	e.Index = slot
	return e
}

// EventTime returns the row's event time, as a value of the kind Time.
func EventTime() *Expr { return Call(eventTime, types.Type{}) }

// Conjuncts returns the conditions that e joins with and.
func (e *Expr) Conjuncts() []*Expr {
	if !e.Is(and) {
		return []*Expr{e}
	}
	return append(e.Args[0].Conjuncts(), e.Args[1].Conjuncts()...)
}

// Truth evaluates a term that must be true, false or null.
func Truth(t Term, f *Frame) (row.Value, error) {
	v, err := t.Eval(f)
	if err == nil && v.Kind() > row.Bool {
		err = fmt.Errorf("%s stands where true or false is needed", v.Describe())
	}
	return v, err
}

// logical is `or` when decisive is true, and `and` otherwise.
func logical(decisive bool) Binder {
	decided := row.OfBool(decisive)
	return func(_ *Expr, args []Term) (Term, error) {
		return Term{Eval: func(f *Frame) (row.Value, error) {
			a, err := Truth(args[0], f)
			if err != nil || a == decided {
				return a, err
			}
			b, err := Truth(args[1], f)
			if err != nil || b == decided || b.IsNull() {
				return b, err
			}
			return a, nil
		}}, nil
	}
}

func bindNot(_ *Expr, args []Term) (Term, error) {
	return Term{Eval: func(f *Frame) (row.Value, error) {
		v, err := Truth(args[0], f)
		if err != nil || v.IsNull() {
			return v, err
		}
		return row.OfBool(!v.IsTrue()), nil
	}}, nil
}

func bindIsNull(_ *Expr, args []Term) (Term, error) {
	return Term{Eval: func(f *Frame) (row.Value, error) {
		v, err := args[0].Eval(f)
		return row.OfBool(v.IsNull()), err
	}}, nil
}

func bindCoalesce(_ *Expr, args []Term) (Term, error) {
	return Term{Eval: func(f *Frame) (row.Value, error) {
		if v, err := args[0].Eval(f); err != nil || !v.IsNull() {
			return v, err
		}
		return args[1].Eval(f)
	}}, nil
}

func bindIf(_ *Expr, args []Term) (Term, error) {
	return Term{Eval: func(f *Frame) (row.Value, error) {
		condition, err := Truth(args[0], f)
		switch {
		case err != nil:
			return condition, err
		case condition.IsTrue():
			return args[1].Eval(f)
		}
		return args[2].Eval(f)
	}}, nil
}

func bindLet(call *Expr, args []Term) (Term, error) {
	return Term{Eval: func(f *Frame) (row.Value, error) {
		v, err := args[0].Eval(f)
		if err != nil {
			return v, err
		}
		f.Bind(call.Index, v)
		return args[1].Eval(f)
	}}, nil
}

func bindEventTime(*Expr, []Term) (Term, error) {
	return Term{Eval: func(f *Frame) (row.Value, error) { return row.OfTime(eventtime.ToTime(f.Time)), nil }}, nil
}
