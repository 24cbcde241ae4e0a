package join

import (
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
	index int
	rows  *stream.MapState[place, entry]
	// added has more rows, in a join that [hasLists].
	added   *stream.ListState[addedRow]
	packer  *operator.Packer
	debts   *operator.Debts
	changes bool
	// alone says that its rows can appear without a partner's columns.
	alone bool
	other *side
}

// storesUnread reports whether a row is stored without a search for one that is alike.
// Few are alike down to their time, and where rows are only added no removal will look for one.
func (s *side) storesUnread(e entry) bool { return !s.changes && e.Time != eventtime.None }

// A task joins the rows of its keys.
type task struct {
	op        *plan.Join
	sides     [2]*side
	condition *expr.Program
	frame     expr.Frame
	serial    serial
	// pair and single hold the row that is being emitted, with a partner and without.
	pair, single []row.Value
	// emptied has the keys for which the first half of an update has taken a side's last row in this batch.
	emptied []emptied
}

func newTask(s *stream.Setup, w operator.Wiring, op *plan.Join, l layout.Layout, keyed stream.Keyed[row.Key, operator.Keyed]) *task {
	t := &task{op: op, serial: newSerial()}
	if op.Condition != nil {
		t.condition = expr.MustCompile(op.Condition)
	}
	for i, name := range sideNames {
		expiring := operator.Expiring(op.Sides[i].TTL, w.Timed)
		t.sides[i] = &side{
			index: i, changes: w.Inputs[i].Properties().Changes, alone: op.Type.GivesAlone(i),
			rows:   stream.MapOf[place, entry](s, name, expiring...),
			packer: operator.NewPacker(l, name+" column"),
			debts:  operator.NewDebts[row.Row](s, w, keyed, name+"-debts"),
		}
		if hasLists(op) {
			t.sides[i].added = stream.List[addedRow](s, name+"-added", expiring...)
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
		if own.added != nil && own.storesUnread(changed) {
			return t.add(ctx, own, changed, r)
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
	if own.storesUnread(changed) {
		return place{changed.Time, t.serial.next()}, held, false
	}
	at.ID = operator.IDOf(changed.Row.Bytes())
	if !own.changes || t.op.Interval != nil {
		at.Time = changed.Time
	}
	held, found = own.rows.Get(at)
	return at, held, found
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
	rows := [2]row.Packed{}
	rows[own.index] = e.Row
	t.single = t.sides[0].packer.Append(t.single[:0], rows[0])
	if t.op.Type.GivesPairs() {
		t.single = t.sides[1].packer.Append(t.single, rows[1])
	}
	emit(ctx, t.single, change, e.Count, e.Time)
	clear(t.single)
}

func emit(ctx *context, values []row.Value, change row.Change, count, at int64) {
	for range count {
		ctx.EmitAt(row.Row{Values: values, Change: change}, eventtime.ToTime(at))
	}
}
