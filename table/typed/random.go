package typed

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var randoms = map[string]function{
	"RAND":         {{params: "|i", resolve: drawing(double, 0, drawDouble)}},
	"RAND_INTEGER": {{params: "i|i", resolve: drawing(integer, 1, drawInteger)}},
	"UUID":         {{resolve: newUUID}},
}

// drawing makes a function that has a seed before its other arguments, or has only those.
// A constant seed starts a sequence, and any other gives the first number of its own.
func drawing(
	t types.Type, others int, draw func(bits uint64, others []row.Value) (row.Value, error),
) func(call) (*expr.Expr, error) {
	return func(c call) (*expr.Expr, error) {
		e := c.volatile(t, func(v []row.Value) (row.Value, error) { return draw(rand.Uint64(), v) })
		if len(c.args) == others {
			return e, nil
		}
		e.Function.Bind = func(e *expr.Expr, args []expr.Term) (expr.Term, error) {
			var drawn atomic.Uint64
			return expr.Strict(func(v []row.Value) (row.Value, error) {
				var place uint64
				if args[0].Fixed != nil {
					place = drawn.Add(1)
				}
				return draw(rand.NewPCG(uint64(v[0].Int()), place).Uint64(), v[1:])
			}).Bind(e, args)
		}
		return e, nil
	}
}

func drawDouble(bits uint64, _ []row.Value) (row.Value, error) {
	return row.OfDouble(float64(bits>>11) / (1 << 53)), nil
}

func drawInteger(bits uint64, v []row.Value) (row.Value, error) {
	bound := intOr(v, 0, 0)
	if bound <= 0 {
		return row.Value{}, fmt.Errorf("RAND_INTEGER needs a bound above zero, but has %d", bound)
	}
	return row.OfInt(int64(bits % uint64(bound))), nil
}

func newUUID(c call) (*expr.Expr, error) {
	return c.volatile(text, func([]row.Value) (row.Value, error) { return row.OfString(uuid.NewString()), nil }), nil
}
