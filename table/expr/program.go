package expr

import (
	"fmt"
	"math/rand/v2"

	"github.com/weirstream/weir/table/row"
)

const (
	// MaxValueBytes bounds the text, array or object that an expression may build.
	MaxValueBytes = 16 << 20
	// StepCost is what each step of a loop spends.
	StepCost = 64
	// budget bounds one evaluation. It counts the bytes that operations take and make.
	budget = 256 << 20
	// maxFolded is the largest constant that is worked out once and kept.
	maxFolded = 64 << 10
)

var (
	errTooLarge  = fmt.Errorf("a value is larger than the limit of %d MiB", MaxValueBytes>>20)
	errTooCostly = fmt.Errorf("it needs more than the limit of %d million steps or %d MiB for one record",
		budget/StepCost/1_000_000, budget>>20)
)

// CheckSize refuses a value that would be larger than [MaxValueBytes].
func CheckSize(bytes int) error {
	if bytes > MaxValueBytes {
		return errTooLarge
	}
	return nil
}

// A Frame is what expressions are evaluated in. Its memory is reused from one row to the next.
type Frame struct {
	Columns  []row.Value
	Computed []row.Value
	// Time is the row's event time.
	Time   int64
	Random rand.PCG

	spent     int
	variables []row.Value
	operands  []row.Value
	builder   row.Builder
	row       []row.Value
	// shared has the values that [Share] keeps, and known a bit for each that is of this row.
	shared []row.Value
	known  uint64
}

// Release lets go of the row, which may be large, when no other may come for a while.
func (f *Frame) Release() {
	f.Columns = nil
	clear(f.row)
	clear(f.Computed)
	clear(f.variables)
	clear(f.shared)
	f.known = 0
}

// Spend charges the evaluation for that many bytes.
func (f *Frame) Spend(cost int) error {
	f.spent += cost
	if f.spent > budget {
		return errTooCostly
	}
	return nil
}

// Bind sets the variable in a slot.
func (f *Frame) Bind(slot int, v row.Value) {
	for len(f.variables) <= slot {
		f.variables = append(f.variables, row.Value{})
	}
	f.variables[slot] = v
}

// A Term is a compiled part of an expression.
type Term struct {
	Eval func(*Frame) (row.Value, error)
	// Fixed is the term's value if that needs no row.
	Fixed *row.Value
}

// Constant returns the term that is always v.
func Constant(v row.Value) Term {
	return Term{Fixed: &v, Eval: func(*Frame) (row.Value, error) { return v, nil }}
}

// A Program is a compiled expression.
type Program struct {
	source *Expr
	term   Term
	// column is the one that the expression is, or -1.
	column int
}

// Compile works out the constant parts of an expression, which also finds their mistakes before any row comes.
func Compile(e *Expr) (*Program, error) {
	term, err := compile(e)
	p := &Program{source: e, term: term, column: -1}
	if e.Op == OpColumn {
		p.column = e.Index
	}
	return p, err
}

// MustCompile is for the expressions of a plan, which has compiled them once. It panics if [Compile] fails.
func MustCompile(e *Expr) *Program {
	p, err := Compile(e)
	if err != nil {
		panic(err)
	}
	return p
}

// Eval evaluates the program for the frame's row. An error names the expression.
func (p *Program) Eval(f *Frame) (row.Value, error) {
	if p.column >= 0 {
		return f.Columns[p.column], nil
	}
	f.spent, f.operands = 0, f.operands[:0]
	v, err := p.term.Eval(f)
	if err != nil {
		return v, fmt.Errorf("in `%s`, %w", row.Excerpt(p.source.String()), err)
	}
	return v, nil
}

// Holds evaluates a condition, for which null is as good as false.
func (p *Program) Holds(f *Frame) (bool, error) {
	v, err := p.Eval(f)
	if err == nil && v.Kind() > row.Bool {
		return false, fmt.Errorf("`%s` is %s, but a filter must be true, false or null",
			row.Excerpt(p.source.String()), v.Describe())
	}
	return err == nil && v.IsTrue(), err
}

// Constant returns the program's value if that is the same for every row.
func (p *Program) Constant() (row.Value, bool) {
	if p.term.Fixed == nil {
		return row.Value{}, false
	}
	return *p.term.Fixed, true
}

// Programs is a list of compiled expressions.
type Programs []*Program

// MustCompileAll is [MustCompile] for a list.
func MustCompileAll(exprs []*Expr) Programs {
	programs := make(Programs, len(exprs))
	for i, e := range exprs {
		programs[i] = MustCompile(e)
	}
	return programs
}

// Append appends the value of each program to dst.
func (all Programs) Append(dst []row.Value, f *Frame) ([]row.Value, error) {
	for _, p := range all {
		if p.column >= 0 {
			dst = append(dst, f.Columns[p.column])
			continue
		}
		v, err := p.Eval(f)
		if err != nil {
			return nil, err
		}
		dst = append(dst, v)
	}
	return dst, nil
}

// Row returns the value of each program, in memory that the frame lends until its next Row or Release.
func (all Programs) Row(f *Frame) (_ []row.Value, err error) {
	f.row, err = all.Append(f.row[:0], f)
	return f.row, err
}

func compile(e *Expr) (Term, error) {
	switch index := e.Index; e.Op {
	case OpLiteral:
		return Constant(e.Value), nil
	case OpColumn:
		return Term{Eval: func(f *Frame) (row.Value, error) { return f.Columns[index], nil }}, nil
	case OpComputed:
		return Term{Eval: func(f *Frame) (row.Value, error) { return f.Computed[index], nil }}, nil
	case OpVariable:
		return Term{Eval: func(f *Frame) (row.Value, error) { return f.variables[index], nil }}, nil
	}
	args, constant := make([]Term, len(e.Args)), !e.Function.ReadsFrame && !e.Function.Volatile
	for i, arg := range e.Args {
		var err error
		args[i], err = compile(arg)
		if err != nil {
			return Term{}, err
		}
		constant = constant && args[i].Fixed != nil
	}
	term, err := e.Function.Bind(e, args)
	if err != nil || !constant {
		return term, err
	}
	v, err := term.Eval(&Frame{})
	if err != nil || v.HeapSize() > maxFolded {
		return term, err
	}
	return Constant(v), nil
}
