package steps

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/weirstream/weir/pipeline/internal/row"
)

// item is a value with the record that it came from, which settles ties.
type item struct {
	Value  row.Value `cbor:"value"`
	Time   int64     `cbor:"time"`
	Record row.Row   `cbor:"record"`
}

func (it item) size() int { return int(unsafe.Sizeof(it)) + it.Value.HeapSize() + it.Record.HeapSize() }

// earlier orders by event time and then by the record's bytes, so that arrival order never matters.
func earlier(a, b item) int {
	if order := cmp.Compare(a.Time, b.Time); order != 0 {
		return order
	}
	return row.CompareBytes(a.Record, b.Record)
}

func later(a, b item) int { return earlier(b, a) }

func larger(a, b item) int {
	if order := row.Compare(b.Value, a.Value); order != 0 {
		return order
	}
	return earlier(a, b)
}

// A ranking keeps the first few items in some order.
type ranking struct {
	order func(a, b item) int
	limit int
}

// admit returns items with it in its place, if it has one, and by how many bytes they grew.
func (r ranking) admit(items []item, it item) (_ []item, grown int) {
	if last := len(items) - 1; len(items) >= r.limit {
		if r.order(it, items[last]) >= 0 {
			return items, 0
		}
		items, grown = items[:last], -items[last].size()
	}
	place, _ := slices.BinarySearchFunc(items, it, r.order)
	return slices.Insert(items, place, it), grown + it.size()
}
