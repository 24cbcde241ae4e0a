package main

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestTableComparesWithTheFasterFlink(t *testing.T) {
	tab := table{engines: []engine{weir, flinks[0], flinks[1]}}
	for _, err := range []error{
		tab.add("q4", []result{{Rate: 8000, Checkpoints: 5, PeakMiB: 70}, {Rate: 4000}, {Rate: 1000}}),
		tab.add("q5", []result{{Rate: 16000}, {Rate: 1000}, {Rate: 2000}}),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, want := range []string{"| q4 | 8 (5) | 4 (0) | 1 (0) | 2.00× | 70 |", "| 8.00× |", "| Geometric mean |  |  |  | **4.00×** |"} {
		if !strings.Contains(tab.String(), want) {
			t.Errorf("the table lacks %q:\n%s", want, tab)
		}
	}
	if tab.add("q8", []result{{Digest: "a"}, {Digest: "a"}, {Digest: "b"}}) == nil {
		t.Error("different digests were accepted")
	}
}

func TestOnlyAMissedIntervalCostsAnotherRun(t *testing.T) {
	var intervals []time.Duration
	slow := engine{name: "slow", isFlink: true, guess: time.Second, run: func(_ context.Context, j job) (result, error) {
		intervals = append(intervals, j.interval)
		return result{Running: time.Minute, Checkpoints: int(time.Minute / j.interval)}, nil
	}}
	file := filepath.Join(t.TempDir(), "history.json")
	for _, reuse := range []bool{false, false, true} {
		h, err := loadHistory(file)
		if err != nil {
			t.Fatal(err)
		}
		if r, err := (bench{events: 10, tries: 3, reuseFlink: reuse, history: h}).measure(t.Context(), slow, "q0"); r.Checkpoints != wantedCheckpoints {
			t.Errorf("got %d checkpoints (%v)", r.Checkpoints, err)
		}
	}
	if want := []time.Duration{2 * time.Second, 12 * time.Second, 12 * time.Second}; !slices.Equal(intervals, want) {
		t.Errorf("it ran at the intervals %v, want %v", intervals, want)
	}
}
