package rank

import (
	"slices"
	"sort"
	"unsafe"

	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/row"
)

const (
	// maxShortlisted and maxShortlistBytes bound a shortlist, which every change copies.
	maxShortlisted    = 32
	maxShortlistBytes = 32 << 10
)

// A shortlist is the first few rows of a key in one value, which costs much less than a [ranking] does.
// It serves where rows are only added, and is replaced rather than changed. Its fields are part of the stored format.
type shortlist struct {
	Rows []entry `cbor:"rows"`
}

// Immutable tells the codec that a shortlist needs no copying.
func (shortlist) Immutable() {}

// HeapSize returns the bytes that s refers to.
func (s shortlist) HeapSize() int { return sizeOf(s.Rows) }

func sizeOf(rows []entry) (bytes int) {
	for i := range rows {
		bytes += int(unsafe.Sizeof(entry{})) + rows[i].Row.HeapSize() + len(rows[i].Order)
	}
	return bytes
}

// shortlisted returns the current key's shortlist, unless its rows belong in the ranking.
func (t *task) shortlisted() (rows []entry, ok bool) {
	if t.ranking.keepsAll || t.ranking.limit > maxShortlisted {
		return nil, false
	}
	list, found := t.shortlist.Get()
	return list.Rows, found || t.ranking.isEmpty()
}

// admit adds a row to a key's shortlist, if it is among the first.
func (t *task) admit(ctx *context, r operator.Keyed, order []byte, rows []entry) {
	limit := t.ranking.limit
	if len(rows) == limit && string(order) > rows[limit-1].Order {
		return
	}
	added := entry{Row: t.packer.Pack(r.Values), Time: operator.TimeOf(ctx), Order: string(order)}
	at := sort.Search(len(rows), func(i int) bool { return t.precedes(&added, &rows[i]) })
	if at == limit {
		return
	}
	var displaced *entry
	kept := rows
	if len(rows) == limit {
		kept, displaced = rows[:limit-1], &rows[limit-1]
	}
	if t.places != nil {
		t.places.watch(r.Key)
	}
	t.keep(slices.Concat(kept[:at], []entry{added}, kept[at:]))
	if t.places != nil {
		t.places.relieve(ctx, r.Key)
		return
	}
	t.emit(ctx, displaced, row.UpdateBefore, 0)
	ctx.Emit(row.Row{Values: r.Values[:t.packer.Width()], Change: either(displaced != nil, row.UpdateAfter, row.Insert)})
}

func (t *task) precedes(a, b *entry) bool {
	if a.Order != b.Order {
		return a.Order < b.Order
	}
	return t.untied(a) < t.untied(b)
}

// untied returns the order that a shortlisted row has in a ranking.
func (t *task) untied(e *entry) string {
	return withTies(e.Order, t.packer.Append(nil, e.Row), e.Row)
}

// keep stores the current key's first rows, and moves them to the ranking for good once they are large.
func (t *task) keep(rows []entry) {
	if len(rows) == 1 || sizeOf(rows) <= maxShortlistBytes {
		t.shortlist.Set(shortlist{rows})
		return
	}
	t.shortlist.Clear()
	for _, e := range rows {
		t.ranking.add(t.untied(&e), entry{Row: e.Row, Time: e.Time})
	}
}

// first returns the rows of the current key's top, in order.
func (t *task) first() []entry {
	if rows, ok := t.shortlisted(); ok {
		return rows
	}
	return t.ranking.first()
}
