package join

import (
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// addedRow is a row that nothing will change or look for. Such rows are stored in a list, which takes less
// memory than a map and is written many rows at a time. Its fields are part of the stored format.
type addedRow struct {
	_    struct{} `cbor:",toarray"`
	Row  row.Packed
	Time int64
}

// hasLists reports whether a join never comes back to a row that stays: neither to count its partners, nor at its time.
func hasLists(op *plan.Join) bool { return op.Type == plan.Inner && op.Interval == nil }

// add takes a row of a side that keeps it in its list.
func (t *task) add(ctx *context, own *side, added entry, r operator.Keyed) error {
	_, err := t.meet(ctx, own, added, r, 1)
	own.added.Append(addedRow{Row: added.Row, Time: added.Time})
	return err
}
