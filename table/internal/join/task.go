package join

import (
	"slices"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// entry is the rows of one side that are alike.
type entry struct {
	Row   row.Packed `cbor:"row"`
	Count int64      `cbor:"count"`
	Time  int64      `cbor:"time"`
	// Partners is above zero if the rows have one. It is kept only for a side whose rows can appear alone.
	Partners int64 `cbor:"partners"`
}

type side struct {
	index   int
	rows    *stream.MapState[place, entry]
	packer  *operator.Packer
	debts   *operator.Debts
	changes bool
	// alone says that its rows can appear without a partner's columns.
	alone bool
	other *side
}

// A task joins the rows of its keys.
type task struct {
	op        *plan.Join
	sides     [2]*side
	condition *expr.Program
	frame     expr.Frame
	slab      row.Slab
	serial    serial
	// emptied has the keys for which the first half of an update has taken a side's last row in this batch.
	emptied []emptied
}

func newTask(s *stream.Setup, w operator.Wiring, op *plan.Join, l layout.Layout, keyed stream.Keyed[row.Key, operator.Keyed]) *task {
	t := &task{op: op, serial: newSerial()}
	if op.Condition != nil {
		t.condition = expr.MustCompile(op.Condition)
	}
	for i, name := range sideNames {
		t.sides[i] = &side{
			index: i, changes: w.Inputs[i].Properties().Changes, alone: op.Type.GivesAlone(i),
			rows:   stream.MapOf[place, entry](s, name, operator.Expiring(op.Sides[i].TTL, w.Timed)...),
			packer: operator.NewPacker(l, name+" column"),
			debts:  operator.NewDebts[row.Row](s, w, keyed, name+"-debts"),
		}
	}
	t.sides[0].other, t.sides[1].other = t.sides[1], t.sides[0]
	if w.Changes && (t.sides[0].alone || t.sides[1].alone) {
		stream.OnBatchEnd(s, func(ctx *context) error {
			t.settleEmptied(ctx, keyed)
			return nil
		})
	}
	return t
}

func (t *task) handler(own *side) stream.Func[operator.Keyed, row.Row] {
	return func(ctx *context, r operator.Keyed) error {
		changed := entry{Row: own.packer.Pack(r.Values), Count: 1, Time: operator.TimeOf(ctx)}
		if r.HasNull {
			t.emitAlone(ctx, own, changed, r.Change)
			return nil
		}
		at, held, found := t.find(own, changed)
		switch {
		case r.Change.Removes() && !found:
			own.debts.Owe(at.identity())
			return nil
		case !r.Change.Removes() && own.debts.Cancels(at.identity()):
			return nil
		case found:
			changed.Time, changed.Partners = held.Time, held.Partners
		}
		partners, err := t.meet(ctx, own, changed, r, held.Count+r.Change.Sign())
		if !found && own.alone {
			changed.Partners = partners
		}
		if t.op.Interval == nil {
			t.emitAlone(ctx, own, changed, r.Change)
		}
		changed.Count = held.Count + r.Change.Sign()
		if changed.Count == 0 {
			own.rows.Delete(at)
		} else {
			own.rows.Set(at, changed)
		}
		return err
	}
}

// find returns the place of a changed row, and the entry that is there.
func (t *task) find(own *side, changed entry) (at place, held entry, found bool) {
	// Few rows are alike down to their time, and no removal will look for these. So they are spared a read.
	if !own.changes && changed.Time != eventtime.None {
		return place{changed.Time, t.serial.next()}, held, false
	}
	at.ID = operator.IDOf(changed.Row.Bytes())
	if !own.changes || t.op.Interval != nil {
		at.Time = changed.Time
	}
	held, found = own.rows.Get(at)
	return at, held, found
}

// meet emits the pairs that a changed row is in, and keeps its partners' counts. It returns how many those are.
// Of the changed row, that many copies remain.
func (t *task) meet(ctx *context, own *side, changed entry, r operator.Keyed, remaining int64) (partners int64, err error) {
	other, change := own.other, r.Change
	// Without a condition or an interval all rows of a key have the same partners, so only the first and last count.
	counts := t.condition != nil || t.op.Interval != nil
	tells := other.alone && (counts || t.isOnlyRow(own, change, remaining))
	if tells && !counts && change == row.UpdateBefore {
		tells, t.emptied = false, append(t.emptied, emptied{own, r.Key})
	}
	if !counts && !tells && !t.op.Type.GivesPairs() {
		return present(!other.rows.IsEmpty()), nil
	}
	for at, partner := range t.candidates(own, changed.Time) {
		pair := t.pair(own, changed.Row, partner.Row)
		if t.condition != nil {
			t.frame.Columns = pair
			holds, err := t.condition.Holds(&t.frame)
			if err != nil {
				return 0, err
			}
			if !holds {
				continue
			}
		}
		partners += partner.Count
		switch {
		case !tells || change.Removes():
		case counts:
			t.recount(ctx, other, at, partner, partner.Partners+1)
		default:
			t.recount(ctx, other, at, partner, 1)
		}
		if t.op.Type.GivesPairs() {
			emit(ctx, pair, change, partner.Count, max(changed.Time, partner.Time))
		}
		if tells && change.Removes() {
			t.recount(ctx, other, at, partner, max(partner.Partners-1, 0))
		}
	}
	if !counts {
		return present(partners > 0), nil
	}
	return partners, nil
}

func present(is bool) int64 {
	if is {
		return 1
	}
	return 0
}

// isOnlyRow reports whether a change gives a side its first row for the current key, or takes its last.
func (t *task) isOnlyRow(own *side, change row.Change, remaining int64) bool {
	if !change.Removes() {
		return own.rows.IsEmpty()
	}
	seen := 0
	for range own.rows.All() {
		seen++
		if seen > 1 {
			return false
		}
	}
	return remaining == 0
}

// recount gives a stored row another number of partners, and emits what that changes about its being alone.
func (t *task) recount(ctx *context, own *side, at place, e entry, partners int64) {
	before := e
	e.Partners = partners
	own.rows.Set(at, e)
	if t.op.Interval == nil && (before.Partners > 0) != (partners > 0) {
		t.emitAlone(ctx, own, before, row.Delete)
		t.emitAlone(ctx, own, e, row.Insert)
	}
}

// emitAlone emits a change to the rows of an entry if, with the partners that they have, they appear alone.
func (t *task) emitAlone(ctx *context, own *side, e entry, change row.Change) {
	if !own.alone || (e.Partners > 0) != (t.op.Type == plan.Semi) {
		return
	}
	values := t.pair(own, e.Row, row.Packed{})
	if !t.op.Type.GivesPairs() {
		values = slices.Clip(values[:own.packer.Width()])
	}
	emit(ctx, values, change, e.Count, e.Time)
}

func (t *task) pair(own *side, ownRow, otherRow row.Packed) []row.Value {
	left, right := t.sides[0].packer, t.sides[1].packer
	if own.index == 1 {
		ownRow, otherRow = otherRow, ownRow
	}
	values := t.slab.Take(left.Width() + right.Width())[:0]
	return t.slab.Settle(right.Append(left.Append(values, ownRow), otherRow))
}

func emit(ctx *context, values []row.Value, change row.Change, count, at int64) {
	for range count {
		ctx.EmitAt(row.Row{Values: values, Change: change}, eventtime.ToTime(at))
	}
}
