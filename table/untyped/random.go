package untyped

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Random returns random(), random(n) or pick(array), which draw from the frame's sequence.
func Random(name string, args ...*expr.Expr) *expr.Expr {
	return expr.Call(&expr.Function{Name: name, Bind: bindRandom, ReadsFrame: true}, types.Type{}, args...)
}

func bindRandom(call *expr.Expr, args []expr.Term) (expr.Term, error) {
	name := call.Function.Name
	return expr.Term{Eval: func(f *expr.Frame) (row.Value, error) {
		draw := f.Random.Uint64()
		if len(args) == 0 {
			return row.OfFloat(float64(draw>>11) / (1 << 53))
		}
		v, err := args[0].Eval(f)
		if err != nil {
			return v, err
		}
		if elements := slices.Collect(v.Elements()); name == "pick" && len(elements) > 0 {
			return elements[draw%uint64(len(elements))], f.Spend(v.HeapSize())
		}
		if name == "random" && v.Kind() == row.Int && v.Int() > 0 {
			return row.OfInt(int64(draw % uint64(v.Int()))), nil
		}
		return v, fmt.Errorf("%s cannot choose from %s", name, v.Describe())
	}}, nil
}
