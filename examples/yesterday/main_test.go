package main

import (
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/stream/streamtest"
)

func TestHoursMeetTheirOwnYesterday(t *testing.T) {
	at := func(day, hour, minute int) time.Time { return time.Date(2026, 1, day, hour, minute, 0, 0, time.UTC) }
	h := streamtest.New(t, define)
	streamtest.Push(h, "sales", Sale{"a", at(1, 9, 5), 100}, Sale{"a", at(1, 9, 50), 50}, Sale{"a", at(1, 10, 0), 7})
	h.Rescale(2)
	streamtest.Push(h, "sales", Sale{"a", at(2, 9, 30), 400}, Sale{"a", at(3, 10, 0), 9})
	h.Finish()

	want := []Comparison{{"a", at(1, 9, 0), 150, 0}, {"a", at(1, 10, 0), 7, 0}, {"a", at(2, 9, 0), 400, 150}, {"a", at(3, 10, 0), 9, 0}}
	if got := streamtest.Take[Comparison](h, "comparisons"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
