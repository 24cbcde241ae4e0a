package main

import (
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/stream/streamtest"
)

func TestRepeatsAreDroppedForAnHour(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	first, other, afterAnHour := Order{"a", start}, Order{"b", start.Add(time.Second)}, Order{"a", start.Add(2 * time.Hour)}

	h := streamtest.New(t, define)
	streamtest.Push(h, "orders", first, other, Order{"a", start.Add(time.Minute)})
	h.Rescale(3)
	streamtest.Push(h, "orders", Order{"b", start.Add(30 * time.Minute)})
	h.AdvanceWatermark(start.Add(90 * time.Minute))
	streamtest.Push(h, "orders", afterAnHour)

	if got, want := streamtest.Take[Order](h, "unique"), []Order{first, other, afterAnHour}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
