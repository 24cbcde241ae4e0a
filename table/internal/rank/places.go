package rank

import (
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/row"
)

// maxWatched bounds the bytes of the rows that wait for the end of a batch.
const maxWatched = 4 << 20

// places emits the changes to each place of a top once for a whole batch, since one new row can shift all others.
type places struct {
	task *task
	// before has the tops as they were last emitted, of the keys in order.
	before map[row.Key][]entry
	order  []row.Key
	bytes  int
}

func newPlaces(s *stream.Setup, t *task, keyed stream.Keyed[row.Key, operator.Keyed]) *places {
	p := &places{task: t, before: map[row.Key][]entry{}}
	stream.OnBatchEnd(s, func(ctx *context) error {
		for _, key := range p.order {
			keyed.Enter(ctx, key)
			p.emit(ctx, key)
		}
		p.order = p.order[:0]
		return nil
	})
	return p
}

// watch notes the current key's top before it changes.
func (p *places) watch(key row.Key) {
	if _, watched := p.before[key]; watched {
		return
	}
	rows := p.task.first()
	p.before[key], p.order = rows, append(p.order, key)
	p.bytes += sizeOf(rows)
}

// relieve emits the current key's changes now if too much waits.
func (p *places) relieve(ctx *context, key row.Key) {
	if p.bytes > maxWatched && len(p.before) > 1 {
		p.emit(ctx, key)
	}
}

func (p *places) emit(ctx *context, key row.Key) {
	before, watched := p.before[key]
	if !watched {
		return
	}
	delete(p.before, key)
	p.bytes -= sizeOf(before)
	now := p.task.first()
	changed := make([]int, 0, maxShortlisted)
	for i := p.task.op.Offset; i < max(len(before), len(now)); i++ {
		if i >= min(len(before), len(now)) || !before[i].isAlike(&now[i]) {
			changed = append(changed, i)
		}
	}
	// All removals go first, so that no row is ever in two places.
	for _, i := range changed {
		p.task.emit(ctx, entryAt(before, i), either(i < len(now), row.UpdateBefore, row.Delete), i+1)
	}
	for _, i := range changed {
		p.task.emit(ctx, entryAt(now, i), either(i < len(before), row.UpdateAfter, row.Insert), i+1)
	}
}

func entryAt(rows []entry, i int) *entry {
	if i >= len(rows) {
		return nil
	}
	return &rows[i]
}

func either(isUpdate bool, update, other row.Change) row.Change {
	if isUpdate {
		return update
	}
	return other
}
