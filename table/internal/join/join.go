// Package join builds the operators that match the rows of two inputs by key: joins and lookups.
//
// Each stores one copy of a row, as an entry of an ordered map or a list, so a key may have any number of rows.
// None emits the removal of a row that it has not emitted.
package join

import (
	"fmt"
	"time"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

type context = stream.Context[row.Row]

var sideNames = [2]string{"left", "right"}

// describe returns what the layouts of all operators with two stored sides have in common.
func describe(w operator.Wiring, kind string, sides [2]plan.Side) *layout.Step {
	return &layout.Step{
		Name: w.Name, Kind: kind, Keys: expr.Texts(sides[0].Key), Feed: w.Feed,
		Settings: []string{"right " + layout.ByKeys(expr.Texts(sides[1].Key))},
		Lists: []layout.List{
			operator.StoredColumns("left column", sides[0].Columns), operator.StoredColumns("right column", sides[1].Columns),
		},
	}
}

func describeJoin(w operator.Wiring, op *plan.Join) *layout.Step {
	d := describe(w, op.Type.String()+" join", op.Sides)
	if op.Condition != nil {
		d.Settings = append(d.Settings, "where "+op.Condition.String())
	}
	if within := op.Interval; within != nil {
		d.Settings = append(d.Settings, fmt.Sprintf("from %v to %v", within.Earliest, within.Latest))
		if op.Type <= plan.Left {
			d.Format1 = layout.Format1Join(op.Type == plan.Left, within.Latest, d.Keys, expr.Texts(op.Sides[1].Key))
		}
	}
	return d
}

// Build adds a [plan.Join].
func Build(w operator.Wiring, op *plan.Join) operator.Outputs {
	w.Stored = describeJoin(w, op)
	var inputs [2]stream.Stream[operator.Keyed]
	for i, helper := range []string{"input", "with"} {
		inputs[i] = operator.WithKeys(w, i, helper, operator.Keying{
			Key: op.Sides[i].Key, Values: op.Sides[i].Columns.Exprs(), DropNulls: !op.Type.GivesAlone(i),
		})
	}
	left, right := operator.ByKey(inputs[0]), operator.ByKey(inputs[1])
	out := stream.CoProcess(left, right, w.Name, func(s *stream.Setup) (onLeft, onRight stream.Func[operator.Keyed, row.Row]) {
		t := newTask(s, w, op, w.Stored.In(s), left)
		if op.Interval != nil {
			return newIntervalTask(s, w, t, w.Stored.In(s)).handlers()
		}
		return t.handler(t.sides[0]), t.handler(t.sides[1])
	}, w.Stored.Option(), stream.WatermarkLag(lagOf(op)))
	return operator.Outputs{Main: out, Late: operator.LateRows(w, out), Bad: operator.BadOf(inputs[0], inputs[1], out)}
}

// lagOf returns how long after its time a row without a partner can appear.
func lagOf(op *plan.Join) (lag time.Duration) {
	for i := range op.Sides {
		if op.Interval != nil && op.Type.GivesAlone(i) {
			_, wait := reach(op.Interval, i)
			lag = max(lag, wait)
		}
	}
	return lag
}
