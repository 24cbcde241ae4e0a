package events

import (
	"reflect"
	"slices"
	"testing"
)

func TestAStreamIsRepeatableAndOfNexmarksSize(t *testing.T) {
	s := Stream{Count: 20_000, Seed: 1, PerSecond: 10_000}
	events := slices.Collect(s.All())
	if !reflect.DeepEqual(events, slices.Collect(s.All())) {
		t.Error("the same stream gave other events")
	}
	size := 0
	for _, event := range events {
		size += len(event.JSON()) + 1
	}
	if mean := size / len(events); mean < 307 || mean > 317 {
		t.Errorf("a line has %d bytes on average, want about 312", mean)
	}
}

func TestOneHotAuctionGetsHalfOfAllEventsAndNoPriceTwice(t *testing.T) {
	s := Stream{Count: 20_000, Seed: 1, PerSecond: 10_000, OneHotAuction: true}
	hot, seen := 0, map[[2]int64]bool{}
	for event := range s.All() {
		if event.Bid == nil {
			continue
		}
		offer := [2]int64{event.Bid.Auction, event.Bid.Price}
		if seen[offer] {
			t.Fatalf("auction %d gets the price %d twice", offer[0], offer[1])
		}
		seen[offer] = true
		if event.Bid.Auction == firstID {
			hot++
		}
	}
	if hot < 9800 || hot > 10_300 {
		t.Errorf("the hot auction has %d of %d events", hot, s.Count)
	}
}
