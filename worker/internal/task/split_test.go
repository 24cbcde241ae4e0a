package task

import (
	"testing"
	"time"

	"github.com/weirstream/weir/worker/graph"
)

func TestBackpressureIsNotIdleness(t *testing.T) {
	began := time.Unix(1, 0)
	later := began.Add(time.Hour)
	s := &split{chunks: make(chan readResult, 1)}
	s.dryFrom.Store(began.UnixNano())
	if !s.idle(later, time.Minute) || s.idle(later, 0) || s.idle(began, time.Minute) {
		t.Error("a dry split is idle exactly when it has a timeout and that has passed")
	}
	if s.backlog = 5; s.idle(later, time.Minute) {
		t.Error("a split with a backlog is idle")
	}
	s.backlog = 0
	if s.chunks <- (readResult{}); s.idle(later, time.Minute) {
		t.Error("a split whose records wait for the task is idle")
	}
}

func TestRateLimitIsSharedBySplits(t *testing.T) {
	f := &sourceFeed{source: &graph.Source{RateLimit: 1600}, active: 6}
	if f.view.Active = 16; f.rate() != 600 {
		t.Errorf("6 of 16 splits get %v records a second, want 600", f.rate())
	}
}
