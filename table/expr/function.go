package expr

import (
	"slices"

	"github.com/weirstream/weir/table/row"
)

// A Function is anything that can be called, operators included.
type Function struct {
	Name string
	// Bind makes the term of one call from those of its arguments. It may prepare whatever is Fixed.
	Bind Binder
	// ReadsFrame says that the result depends on more than the arguments, such as on the row's time.
	ReadsFrame bool
	// Volatile says that two evaluations for one row may differ.
	Volatile bool
	// Form, if it is set, is the same only for functions that do the same.
	Form string
}

// A Binder makes the term of a call.
type Binder func(call *Expr, args []Term) (Term, error)

// An Operator computes a value from those of its operands. It may change the slice, and must not keep it.
type Operator func(operands []row.Value) (row.Value, error)

// Strict makes an operator give null when any operand is null.
func Strict(op Operator) Operator {
	return func(operands []row.Value) (row.Value, error) {
		if slices.ContainsFunc(operands, row.Value.IsNull) {
			return row.Value{}, nil
		}
		return op(operands)
	}
}

// Bind is the [Binder] of a function that evaluates all its arguments and applies op.
func (op Operator) Bind(_ *Expr, args []Term) (Term, error) {
	return Term{Eval: func(f *Frame) (row.Value, error) {
		operands, err := f.push(args)
		if err != nil {
			return row.Value{}, err
		}
		cost := 0
		for i := range operands {
			cost += operands[i].HeapSize()
		}
		if err := f.Spend(cost); err != nil {
			return row.Value{}, err
		}
		v, err := op(operands)
		f.pop(operands)
		if err == nil {
			err = CheckSize(v.HeapSize())
		}
		if err == nil {
			err = f.Spend(v.HeapSize())
		}
		return v, err
	}}, nil
}

// push evaluates the terms onto the frame's stack.
func (f *Frame) push(terms []Term) ([]row.Value, error) {
	start := len(f.operands)
	for _, term := range terms {
		v, err := term.Eval(f)
		if err != nil {
			return nil, err
		}
		f.operands = append(f.operands, v)
	}
	return f.operands[start:], nil
}

func (f *Frame) pop(operands []row.Value) {
	clear(operands)
	f.operands = f.operands[:len(f.operands)-len(operands)]
}

// A PairOperator gets two values that are not null.
type PairOperator func(a, b row.Value) (row.Value, error)

// Bind is the [Binder] of a function of two arguments that gives null as soon as one of them is null.
func (op PairOperator) Bind(_ *Expr, args []Term) (Term, error) {
	left, right := args[0].Eval, args[1].Eval
	return Term{Eval: func(f *Frame) (row.Value, error) {
		a, err := left(f)
		if err != nil || a.IsNull() {
			return a, err
		}
		b, err := right(f)
		if err != nil || b.IsNull() {
			return b, err
		}
		v, err := op(a, b)
		if err == nil {
			err = f.Spend(a.HeapSize() + b.HeapSize())
		}
		return v, err
	}}, nil
}
