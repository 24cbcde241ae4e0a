// Package sequence hands an operator the rows of each key in order of time, and builds the simplest
// such operators: sorting, sessions, and values of earlier rows.
//
// What is built here follows the rules of package stream.
package sequence

import (
	"iter"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// Context is that of the step that [Build] adds.
type Context = stream.Context[row.Row]

const columnList = "column"

// A Consumer is an operator in one task. Its calls are for the current key.
type Consumer interface {
	// Advance takes the rows of an instant, which it may read more than once. There may be none.
	// In processing time each row comes by itself. A row's Values are the consumer's to change.
	Advance(ctx *Context, now int64, rows iter.Seq[row.Row]) error
	// Forget removes all state.
	Forget()
}

// Operator describes what consumes a sequence.
type Operator struct {
	// Kind, Window, Settings and Lists go into its layout.
	Kind, Window string
	Settings     []string
	Lists        []layout.List
	// Arguments follow the sequence's Columns in each row.
	Arguments []*expr.Expr
	Start     func(*stream.Setup, layout.Layout) Consumer
}

// Build adds the steps of an operator over a sequence.
func Build(w operator.Wiring, s *plan.Sequence, op Operator) operator.Outputs {
	values := append(s.Columns.Exprs(), op.Arguments...)
	columns := layout.List{Name: columnList, Role: layout.Columns, Meanings: expr.Texts(values)}
	w.Stored = &layout.Step{
		Name: w.Name, Kind: op.Kind, Keys: expr.Texts(s.Key), Window: op.Window,
		Settings: append([]string{s.Ordering()}, op.Settings...), Lists: op.Lists,
	}
	width := len(values)
	if !s.ByArrival {
		w.Stored.Lists = append(slices.Clip(op.Lists), columns)
		for _, order := range s.Then {
			values = append(values, order.By)
		}
	}
	input := operator.WithKeys(w, 0, "input", operator.Keying{Key: s.Key, Values: values})
	setup := func(setup *stream.Setup) stream.Func[operator.Keyed, row.Row] {
		l := w.Stored.In(setup)
		t := &task{Sequence: s, consumer: op.Start(setup, l), width: width, uses: stream.Value[use](setup, "uses")}
		stream.OnProcessingTimer(setup, t.onClock)
		if s.ByArrival {
			return t.pass
		}
		return newBuffer(setup, t, operator.NewPacker(l, columnList)).hold
	}
	out := stream.Process(operator.ByKey(input), w.Name, setup, w.Stored.Option())
	return operator.Outputs{Main: out, Bad: operator.BadOf(input, out)}
}

// Wake has the current key's consumer advanced to an instant, whether or not that has rows.
func Wake(ctx *Context, s *plan.Sequence, at int64) {
	if s.ByArrival {
		ctx.SetProcessingTimer(eventtime.ToTime(at))
	} else {
		ctx.SetTimer(eventtime.ToTime(at))
	}
}

// use is kept for a key that has a TTL. Its fields are part of the stored format.
type use struct {
	// Last is when the key's last row was consumed, and Timer when that is next looked at.
	Last  int64 `cbor:"last"`
	Timer int64 `cbor:"timer"`
}

type task struct {
	*plan.Sequence
	consumer Consumer
	// width is the number of values that the consumer gets of a row.
	width int
	uses  *stream.ValueState[use]
}

func noRows(func(row.Row) bool) {}

// pass takes a row in processing time.
func (t *task) pass(ctx *Context, r operator.Keyed) error {
	t.touch(ctx)
	return t.consumer.Advance(ctx, ctx.Now().UnixNano(), func(yield func(row.Row) bool) {
		yield(r.With(slices.Clone(r.Values[:t.width])))
	})
}

// touch notes that the current key has had a row.
func (t *task) touch(ctx *Context) {
	if t.TTL == 0 {
		return
	}
	u, found := t.uses.Get()
	u.Last = ctx.Now().UnixNano()
	if !found {
		u.Timer = eventtime.Add(u.Last, t.TTL)
		ctx.SetProcessingTimer(eventtime.ToTime(u.Timer))
	}
	t.uses.Set(u)
}

func (t *task) onClock(ctx *Context, at time.Time) error {
	if t.ByArrival {
		if err := t.consumer.Advance(ctx, at.UnixNano(), noRows); err != nil {
			return err
		}
	}
	u, found := t.uses.Get()
	if !found || u.Timer > at.UnixNano() {
		return nil
	}
	u.Timer = eventtime.Add(u.Last, t.TTL)
	switch {
	case t.TTL == 0: // An edit has taken it away.
		t.uses.Clear()
	case u.Timer <= at.UnixNano():
		t.uses.Clear()
		t.consumer.Forget()
	default:
		t.uses.Set(u)
		ctx.SetProcessingTimer(eventtime.ToTime(u.Timer))
	}
	return nil
}
