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
		tab.addIfSame("q4", []result{{Rate: 8000, Checkpoints: 5, PeakMiB: 70}, {Rate: 4000}, {Rate: 1000}}),
		tab.addIfSame("q5", []result{{Rate: 16000}, {Rate: 1000}, {Rate: 2000}}),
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
	if tab.addIfSame("q8", []result{{Digest: "a"}, {Digest: "a"}, {Digest: "b"}}) == nil {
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

func TestChangesAreComparedByTheTableThatTheyLeave(t *testing.T) {
	digest := func(changes string) result {
		r, err := digestChanges(strings.NewReader(changes))
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	want := digest(`{"id":1,"price":100.0} {"id":2,"price":null}`)
	same := `{"_op":"+I","price":null,"id":2} {"_op":"+I","id":1,"price":5}
		{"_op":"-U","id":1,"price":5} {"_op":"+U","id":1,"price":1E+2}`
	if got := digest(same); got != want || got.Rows != 2 {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for _, other := range []string{
		`{"id":1,"price":100.001} {"id":2,"price":null}`,
		`{"id":1,"price":null} {"id":2,"price":100}`,
		`{"id":1,"price":"100"} {"id":2,"price":null}`,
		`{"id":1,"price":100} {"id":2,"price":null} {"id":2,"price":null}`,
	} {
		if digest(other) == want {
			t.Errorf("%s counts as the same table", other)
		}
	}
}

func TestALateProducerHidesNoDelay(t *testing.T) {
	s := schedule{first: 100, began: time.Now(), rate: 1000, delays: make([]time.Duration, 3)}
	for event := range int64(3) {
		s.answer(100+event, s.began.Add(50*time.Millisecond))
	}
	if got, want := percentiles(s.delays), []string{"49.0 ms", "49.0 ms", "49.0 ms", "50.0 ms"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
