package aggregate

import (
	"iter"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/internal/sequence"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
	"github.com/weirstream/weir/worker/jobgraph"
)

const overKind = "over"

// BuildOver adds a [plan.Over]. A row is added to its key's totals as it enters the frame, and taken out as it leaves.
func BuildOver(w operator.Wiring, op *plan.Over) operator.Outputs {
	whole := &plan.Aggregate{Calls: op.Calls}
	whole.Columns = plan.AllOf(whole.Group())
	a, list := newAggregates(whole)
	described := sequence.Operator{Kind: overKind, Window: op.Frame.String(), Lists: []layout.List{list}}
	for _, call := range a.stored {
		described.Arguments = append(described.Arguments, argumentOf(call))
	}
	described.Start = func(s *stream.Setup, l layout.Layout) sequence.Consumer {
		f := functions{step: w.Step, store: newStore(jobgraph.TaskOf(s).State), keyOf: row.KeyOf, mode: removesRows}
		if op.Frame.Unbounded {
			f.mode = onlyAdds
		}
		return &overTask{
			op: op, calls: a.stored, summarizer: a.start(l, f), packer: operator.NewPacker(l, aggregateList),
			state: stream.Value[frameState](s, runningState), members: stream.MapOf[int64, member](s, "frame"),
			rejecter: operator.NewRejecter[row.Row](s, w, false),
		}
	}
	return sequence.Build(w, &op.Sequence, described)
}

// argumentOf returns what a row gives a call, which is null if the row does not count.
func argumentOf(call *plan.AggregateCall) *expr.Expr {
	value := call.Argument
	if value == nil {
		value = expr.Literal(row.OfBool(true), types.Of(types.Boolean))
	}
	if call.Filter != nil {
		t := value.Type.Nullable()
		value = expr.If(t, call.Filter, value, expr.Literal(row.Value{}, t))
	}
	return value.Spelled("the argument of " + call.Meaning())
}

// frameState is the frame of a key's latest row. Its fields are part of the stored format.
type frameState struct {
	Totals group `cbor:"totals"`
	// Next is the number that the next row gets. The frame has the Totals.Rows before it.
	Next int64 `cbor:"next"`
	// Wake is when a bounded range is next trimmed without a row.
	Wake int64 `cbor:"wake"`
}

// member is a row of a bounded frame, which is stored under its number. Its fields are part of the stored format.
type member struct {
	Time      int64      `cbor:"time"`
	Arguments row.Packed `cbor:"arguments"`
}

type overTask struct {
	summarizer
	op       *plan.Over
	calls    []*plan.AggregateCall
	packer   *operator.Packer
	state    *stream.ValueState[frameState]
	members  *stream.MapState[int64, member]
	rejecter *operator.Rejecter[row.Row]
	// current is a field because its address escapes.
	current frameState
	scratch []row.Value
}

func (t *overTask) Advance(ctx *context, now int64, rows iter.Seq[row.Row]) error {
	t.current, _ = t.state.Get()
	t.open(&t.current.Totals, 0)
	advance := t.advanceRange
	if t.op.Frame.ByRows {
		advance = t.advanceRows
	}
	err := advance(ctx, now, rows)
	if t.current.Totals.Rows == 0 {
		t.freeGroup(&t.current.Totals)
		t.state.Clear()
	} else {
		t.state.Set(t.current)
	}
	return err
}

func (t *overTask) advanceRows(ctx *context, now int64, rows iter.Seq[row.Row]) error {
	for r := range rows {
		if !t.op.Frame.Unbounded && t.current.Totals.Rows > t.op.Frame.Preceding {
			t.leave(t.oldest())
		}
		if err := t.enter(r, now); err != nil {
			return err
		}
		if err := t.emit(ctx, func(yield func(row.Row) bool) { yield(r) }); err != nil {
			return err
		}
	}
	return nil
}

func (t *overTask) advanceRange(ctx *context, now int64, rows iter.Seq[row.Row]) error {
	state, reach := &t.current, time.Duration(t.op.Frame.Preceding)
	for !t.op.Frame.Unbounded && state.Totals.Rows > 0 {
		number, oldest := t.oldest()
		if eventtime.Add(oldest.Time, reach) >= now {
			break
		}
		t.leave(number, oldest)
	}
	before := state.Next
	for r := range rows {
		if err := t.enter(r, now); err != nil {
			return err
		}
	}
	emptyAt := eventtime.Add(eventtime.Add(now, reach), 1)
	willEmpty := !t.op.Frame.Unbounded && state.Totals.Rows > 0
	hasNoTimer := state.Wake == 0 || state.Wake <= now
	if willEmpty && hasNoTimer && emptyAt > now {
		state.Wake = emptyAt
		sequence.Wake(ctx, &t.op.Sequence, emptyAt)
	}
	if state.Next == before {
		return nil
	}
	return t.emit(ctx, rows)
}

func (t *overTask) enter(r row.Row, now int64) (err error) {
	t.scratch = append(t.scratch[:0], r.Values[len(t.op.Columns):]...)
	for i, v := range t.scratch {
		if v.IsNull() {
			continue
		}
		t.scratch[i], err = prepare(t.calls[i], v)
		if err != nil {
			return err
		}
	}
	if !t.op.Frame.Unbounded {
		t.members.Set(t.current.Next, member{now, t.packer.Pack(t.scratch)})
	}
	t.count(t.current.Next, 1)
	t.current.Next++
	return nil
}

func (t *overTask) oldest() (number int64, _ member) {
	number = t.current.Next - t.current.Totals.Rows
	m, _ := t.members.Get(number)
	return number, m
}

func (t *overTask) leave(number int64, m member) {
	t.scratch = t.packer.Append(t.scratch[:0], m.Arguments)
	t.count(number, -1)
	t.members.Delete(number)
}

// count adds or removes the arguments in scratch. A row's number is its place in the order, so it needs no tie.
func (t *overTask) count(number, sign int64) {
	t.scratch = append(t.scratch, row.Value{})
	t.add(&t.current.Totals, t.scratch, number, sign)
}

// emit gives each of the rows the results of the frame as it is now.
func (t *overTask) emit(ctx *context, rows iter.Seq[row.Row]) error {
	var results []row.Value
	failed := t.results(&t.current.Totals, spot{key: noKey}, func(values []row.Value) { results = slices.Clone(values) })
	width := len(t.op.Columns)
	for r := range rows {
		if failed == nil {
			ctx.Emit(r.With(append(r.Values[:width], results...)))
		} else if err := t.rejecter.Reject(ctx, r, row.OfArray(r.Values[:width]), failed.cause); err != nil {
			return err
		}
	}
	return nil
}

var noKey = row.KeyOf()

func (t *overTask) Forget() {
	t.current, _ = t.state.Get()
	t.freeGroup(&t.current.Totals)
	t.state.Clear()
	t.members.Clear()
}
