package join

import (
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// lastRows is a table in which each key has the row that came last.
type lastRows struct {
	rows *stream.ValueState[lastRow]
	// message is where a change has the key of the Kafka message that brought it, or zero if it has none.
	message int
	// Format 1 held the table in every worker's memory. Its rows stay there, and count for keys that have had no other.
	inherits  bool
	inherited *stream.BroadcastState[row.Key, inheritedRow]
	messages  *stream.BroadcastState[string, row.Key]
}

type lastRow struct {
	Row row.Packed `cbor:"row"`
	// Gone hides an inherited row behind one that replaced it and was deleted.
	Gone bool `cbor:"gone"`
	// Message is the one that brought the row, and stood at Offset in Partition.
	Message   string `cbor:"message"`
	Partition string `cbor:"partition"`
	Offset    int64  `cbor:"offset"`
}

type inheritedRow struct {
	Object  row.Value `cbor:"row"`
	Message string    `cbor:"message,omitempty"`
}

func newLastRows(s *stream.Setup, l layout.Layout, op *plan.Lookup) *lastRows {
	t := &lastRows{
		rows: stream.Value[lastRow](s, "row"), inherits: l.FromFormat1(),
		inherited: stream.BroadcastMap[row.Key, inheritedRow](s, "table"),
		messages:  stream.BroadcastMap[string, row.Key](s, "messages"),
	}
	if op.Message != nil {
		t.message = len(op.Table.Columns)
	}
	return t
}

func (t *lastRows) apply(change operator.Keyed, stored row.Packed) {
	next := lastRow{Row: stored}
	if t.message == 0 {
		t.rows.Set(next)
		return
	}
	next.Message = change.Values[t.message].Detached().Bytes()
	next.Partition, next.Offset = change.Origin.Position()
	held, found := t.rows.Get()
	// Messages with different keys may have been reordered on their way.
	overtaken := found && held.Partition == next.Partition && held.Offset > next.Offset
	switch {
	case !change.Change.Removes() && !overtaken:
		t.rows.Set(next)
	case !change.Change.Removes() || held.Message != next.Message:
	case t.inherits:
		t.rows.Set(lastRow{Gone: true})
	default:
		t.rows.Clear()
	}
}

func (t *lastRows) current(key row.Key) (row.Packed, bool) {
	held, found := t.rows.Get()
	if found || !t.inherits {
		return held.Row, found && !held.Gone
	}
	old, found := t.inherited.Get(key)
	return row.Pack(old.Object), found
}

// forget removes the inherited row that came with a message's key.
func (t *lastRows) forget(message string) error {
	key, found := t.messages.Get(message)
	if !found {
		return nil
	}
	if held, _ := t.inherited.Get(key); held.Message == message {
		t.inherited.Delete(key)
	}
	t.messages.Delete(message)
	return nil
}

// allRows is a table that keeps every row until it is removed, and shows the latest of a key.
type allRows struct {
	byArrival *stream.MapState[int64, row.Packed]
	arrivals  *stream.MapState[operator.ID, arrival]
	debts     *operator.Debts
}

// arrival says where the rows that are alike stand in their key's order.
type arrival struct {
	Number int64 `cbor:"number"`
	Count  int64 `cbor:"count"`
}

func newAllRows(s *stream.Setup, w operator.Wiring, keyed stream.Keyed[row.Key, operator.Keyed]) *allRows {
	return &allRows{
		byArrival: stream.MapOf[int64, row.Packed](s, "rows"),
		arrivals:  stream.MapOf[operator.ID, arrival](s, "arrivals"),
		debts:     operator.NewDebts[row.Row](s, w, keyed, "debts"),
	}
}

func (t *allRows) apply(change operator.Keyed, stored row.Packed) {
	id := operator.IDOf(stored.Bytes())
	held, found := t.arrivals.Get(id)
	switch removes := change.Change.Removes(); {
	case removes && !found:
		t.debts.Owe(id)
	case removes && held.Count == 1:
		t.arrivals.Delete(id)
		t.byArrival.Delete(held.Number)
	case removes:
		t.arrivals.Set(id, arrival{held.Number, held.Count - 1})
	case !t.debts.Cancels(id):
		if found {
			t.byArrival.Delete(held.Number)
		}
		latest, _, _ := t.latest()
		t.byArrival.Set(latest+1, stored)
		t.arrivals.Set(id, arrival{latest + 1, held.Count + 1})
	}
}

func (t *allRows) latest() (number int64, stored row.Packed, found bool) {
	for number, stored := range t.byArrival.Backward() {
		return number, stored, true
	}
	return 0, row.Packed{}, false
}

func (t *allRows) current(row.Key) (row.Packed, bool) {
	_, stored, found := t.latest()
	return stored, found
}
