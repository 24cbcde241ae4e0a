package expr

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// maxShared is the number of bits in [Frame.known].
const maxShared = 64

// once gives its argument's value, which the frame keeps in slot Index until it is released.
var once = &Function{Name: "once", Bind: bindOnce}

// Share returns the expressions with each call on text that repeats among them worked out at most once for a row.
// That still happens only if it is needed. They must be evaluated in one frame, which is released after each row.
func Share(exprs []*Expr) []*Expr {
	s := sharing{numbers: map[shape]int{}, numberOf: map[*Expr]int{}, uses: map[int]int{}, slots: map[int]int{}}
	for _, e := range exprs {
		s.count(e)
	}
	shared := make([]*Expr, len(exprs))
	for i, e := range exprs {
		shared[i] = e.Rewrite(s.replace)
	}
	return shared
}

// A shape is the same for parts of expressions that surely have the same value.
type shape struct {
	op    Op
	value row.Value
	index int
	// function is nil where the function has a form.
	function *Function
	form     string
	// rest spells the type, the names and the numbers of the arguments.
	rest string
}

// sharing numbers the shapes that it meets, from 1 on. A part whose value may differ within a row has the number 0.
type sharing struct {
	numbers     map[shape]int
	numberOf    map[*Expr]int
	uses, slots map[int]int
}

func (s *sharing) count(e *Expr) (number int) {
	args := make([]int, len(e.Args))
	for i, arg := range e.Args {
		args[i] = s.count(arg)
	}
	mayDiffer := e.Op == OpVariable || e.Op == OpCall && e.Function.Volatile
	if mayDiffer || slices.Contains(args, 0) {
		return 0
	}
	own := shape{op: e.Op, value: e.Value, index: e.Index, function: e.Function, rest: fmt.Sprintf("%v %q %v", e.Type, e.Names, args)}
	if e.Op == OpCall && e.Function.Form != "" {
		own.function, own.form = nil, e.Function.Form
	}
	if s.numbers[own] == 0 {
		s.numbers[own] = len(s.numbers) + 1
	}
	number = s.numbers[own]
	s.numberOf[e] = number
	s.uses[number]++
	return number
}

// replace returns nil for a part that is not worth sharing.
func (s *sharing) replace(e *Expr) *Expr {
	number := s.numberOf[e]
	readsText := slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Type.Kind == types.String })
	if s.uses[number] < 2 || !readsText {
		return nil
	}
	slot, hasSlot := s.slots[number]
	if !hasSlot {
		slot = len(s.slots)
	}
	if slot == maxShared {
		return nil
	}
	s.slots[number] = slot
	inner := *e
	inner.Args = make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		inner.Args[i] = arg.Rewrite(s.replace)
	}
	return &Expr{Op: OpCall, Function: once, Index: slot, Type: e.Type, Args: []*Expr{&inner}, Text: e.String()}
}

func bindOnce(call *Expr, args []Term) (Term, error) {
	if args[0].Fixed != nil {
		return args[0], nil
	}
	slot, bit := call.Index, uint64(1)<<call.Index
	return Term{Eval: func(f *Frame) (row.Value, error) {
		if f.known&bit != 0 {
			return f.shared[slot], nil
		}
		v, err := args[0].Eval(f)
		if err != nil {
			return v, err
		}
		for len(f.shared) <= slot {
			f.shared = append(f.shared, row.Value{})
		}
		f.shared[slot], f.known = v, f.known|bit
		return v, nil
	}}, nil
}
