package main

import (
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

func minute(m int) time.Time { return time.Date(2026, 1, 1, 12, m, 0, 0, time.UTC) }

func TestMeansAppearAsTheirWindowsClose(t *testing.T) {
	h := streamtest.New(t, define)
	late := Reading{"a", minute(2), 99}
	streamtest.Push(h, "readings", Reading{"a", minute(1), 10}, Reading{"a", minute(7), 20}, late, Reading{"a", minute(11), 60})

	want := []stream.Windowed[string, float64]{
		{Key: "a", Start: minute(-5), End: minute(5), Value: 10},
		{Key: "a", Start: minute(0), End: minute(10), Value: 15},
	}
	if got := streamtest.Take[stream.Windowed[string, float64]](h, "means"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := streamtest.Take[Reading](h, "late"); !slices.Equal(got, []Reading{late}) {
		t.Errorf("late readings are %v, want %v", got, late)
	}
}
