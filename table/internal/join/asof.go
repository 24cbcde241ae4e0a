package join

import (
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// BuildAsOf adds a [plan.LookupAsOf].
func BuildAsOf(w operator.Wiring, op *plan.LookupAsOf) operator.Outputs {
	w.Stored = describe(w, "lookup as of", op.Sides)
	records := operator.WithKeys(w, 0, "input", operator.Keying{
		Key: op.Sides[0].Key, Values: op.Sides[0].Columns.Exprs(),
	})
	changes := operator.WithKeys(w, 1, "with", operator.Keying{
		Key: op.Sides[1].Key, Values: op.Sides[1].Columns.Exprs(), DropNulls: true,
	})
	keyed := operator.ByKey(records)
	setup := func(s *stream.Setup) (onRecord, onChange stream.Func[operator.Keyed, row.Row]) {
		l := w.Stored.In(s)
		t := &asOfTask{
			waiting: stream.MapOf[place, counted](s, "waiting"), versions: newHistory(s),
			records: operator.NewPacker(l, "left column"), table: operator.NewPacker(l, "right column"),
			recordDebts:  operator.NewDebts[row.Row](s, w, keyed, "left-debts"),
			versionDebts: operator.NewDebts[row.Row](s, w, keyed, "right-debts"),
			late:         stream.LateOutput[operator.Keyed](s), serial: newSerial(),
			recordsChange: w.Inputs[0].Properties().Changes, tableChanges: w.Inputs[1].Properties().Changes,
		}
		stream.OnTimer(s, t.advance)
		return t.wait, t.change
	}
	out := stream.CoProcess(keyed, operator.ByKey(changes), w.Name, setup, w.Stored.Option())
	return operator.Outputs{Main: out, Late: operator.LateRows(w, out), Bad: operator.BadOf(records, changes)}
}

// counted is a row that is there several times.
type counted struct {
	Row   row.Packed `cbor:"row"`
	Count int64      `cbor:"count"`
}

type asOfTask struct {
	waiting                     *stream.MapState[place, counted]
	versions                    history
	records, table              *operator.Packer
	recordDebts, versionDebts   *operator.Debts
	late                        *stream.Output[operator.Keyed]
	recordsChange, tableChanges bool
	serial                      serial
	result                      []row.Value
}

// wait keeps a record until the watermark has passed its time.
func (t *asOfTask) wait(ctx *context, r operator.Keyed) error {
	if !r.Change.Removes() && (r.Late || ctx.IsLate()) {
		t.late.Emit(r)
		return nil
	}
	stored := t.records.Pack(r.Values)
	if !t.recordsChange {
		// No removal will look for it.
		t.waiting.Set(place{operator.TimeOf(ctx), t.serial.next()}, counted{stored, 1})
		ctx.SetTimer(ctx.EventTime())
		return nil
	}
	at := place{operator.TimeOf(ctx), operator.IDOf(stored.Bytes())}
	if !r.Change.Removes() {
		if !t.recordDebts.Cancels(at.identity()) {
			t.waiting.Update(at, func(held *counted) { *held = counted{stored, held.Count + 1} })
			ctx.SetTimer(ctx.EventTime())
		}
		return nil
	}
	switch held, found := t.waiting.Get(at); {
	case held.Count > 1:
		t.waiting.Set(at, counted{stored, held.Count - 1})
	case found:
		t.waiting.Delete(at)
	case ctx.IsLate():
		t.answer(ctx, counted{stored, 1}, r.Change, at.Time, row.Packed{}, false)
	default:
		t.recordDebts.Owe(at.identity())
	}
	return nil
}

// change takes a version however late it is, since the table would be wrong for ever without it.
func (t *asOfTask) change(ctx *context, r operator.Keyed) error {
	stored, at := t.table.Pack(r.Values), place{Time: operator.TimeOf(ctx)}
	if !t.tableChanges {
		t.supersede(ctx, at, stored)
		return nil
	}
	at.ID = operator.IDOf(stored.Bytes())
	if !r.Change.Removes() {
		if !t.versionDebts.Cancels(at.identity()) {
			t.versions.set(at, version{stored, eventtime.End})
		}
		return nil
	}
	switch {
	case !t.versions.has(at):
		t.versionDebts.Owe(at.identity())
	case r.Time <= at.Time:
		t.versions.remove(at)
	default:
		t.versions.set(at, version{stored, r.Time})
		ctx.SetTimer(eventtime.ToTime(r.Time))
	}
	return nil
}

// supersede adds a version to a table that is only added to. A key with just one needs no timer.
func (t *asOfTask) supersede(ctx *context, at place, stored row.Packed) {
	if !t.versions.isEmpty() {
		ctx.SetTimer(eventtime.ToTime(at.Time))
		if next, found := t.versions.next(at.Time); found {
			ctx.SetTimer(eventtime.ToTime(next))
		}
	}
	t.versions.set(at, version{stored, eventtime.End})
}

// advance answers the records of an instant, and drops the versions that no later one can get.
func (t *asOfTask) advance(ctx *context, instant time.Time) error {
	now := instant.UnixNano()
	var match row.Packed
	var found, dropped bool
	for at, v := range t.versions.upTo(now) {
		switch {
		case v.Until <= now || found && !t.tableChanges:
			t.versions.remove(at)
			dropped = true
		case !found:
			match, found = v.Row, true
		}
	}
	if dropped {
		t.versions.tidy()
	}
	for at, waiting := range t.waiting.Range(place{Time: now}, place{Time: now + 1}) {
		t.waiting.Delete(at)
		t.answer(ctx, waiting, row.Insert, now, match, found)
	}
	return nil
}

func (t *asOfTask) answer(ctx *context, record counted, change row.Change, at int64, match row.Packed, found bool) {
	t.result = append(t.table.Append(t.records.Append(t.result[:0], record.Row), match), row.OfBool(found))
	emit(ctx, t.result, change, record.Count, at)
	clear(t.result)
}
