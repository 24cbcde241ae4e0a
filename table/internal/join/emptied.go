package join

import (
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/row"
)

// emptied is a side that has lost its last row for a key, and will probably have another at once.
// Its partners hear of that only at the end of the batch, so that an update does not show them alone in between.
type emptied struct {
	side *side
	key  row.Key
}

func (t *task) settleEmptied(ctx *context, keyed stream.Keyed[row.Key, operator.Keyed]) {
	for _, e := range t.emptied {
		keyed.Enter(ctx, e.key)
		if !e.side.rows.IsEmpty() {
			continue
		}
		for at, partner := range e.side.other.rows.All() {
			t.recount(ctx, e.side.other, at, partner, 0)
		}
	}
	clear(t.emptied)
	t.emptied = t.emptied[:0]
}
