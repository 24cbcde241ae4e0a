package row

import (
	"slices"
	"strings"
	"testing"
)

func TestSlabKeepsRowsApart(t *testing.T) {
	var slab Slab
	var rows [][]Value
	for i := range 1000 {
		values := slab.Take(3)
		if slices.ContainsFunc(values, func(v Value) bool { return !v.IsNull() }) {
			t.Fatalf("row %d begins as %v", i, values)
		}
		values[0], values[2] = OfInt(int64(i)), OfString(strings.Repeat("x", i))
		rows = append(rows, append(slab.Settle(values), OfInt(-1)))
	}
	for i, values := range rows {
		if values[0].Int() != int64(i) || len(values[2].Text()) != i {
			t.Fatalf("row %d has become %v", i, values)
		}
	}
}

func TestSlabLetsGoOfALargeRow(t *testing.T) {
	var slab Slab
	taken := slab.Take(1)
	taken[0] = OfString(strings.Repeat("x", largeRow))
	if settled := slab.Settle(taken); !taken[0].IsNull() || len(settled[0].Text()) != largeRow {
		t.Errorf("the slab holds %d bytes, and the row %d", len(taken[0].text), len(settled[0].text))
	}
}
