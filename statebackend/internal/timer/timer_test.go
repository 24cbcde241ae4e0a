package timer

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/keygroup"
)

func TestAQueueYieldsItsPlacesByTime(t *testing.T) {
	var q Queue
	times := rand.New(rand.NewPCG(1, 1)).Perm(1000)
	for _, time := range times[:500] {
		q = append(q, Place{Time: int64(time)})
	}
	q.Order()
	for _, time := range times[500:] {
		q.Push(Place{Time: int64(time)})
	}
	for want := range int64(len(times)) {
		if q[0].Time != want {
			t.Fatalf("the head is at %d, want %d", q[0].Time, want)
		}
		q.Pop()
	}
}

func TestFloorsFollowEvictionsAndLoads(t *testing.T) {
	f := NewFloors(keygroup.Range{Start: 4, End: 8})
	f.Lower(5, 20, []byte{20})
	f.Lower(5, 30, []byte{30})
	f.Lower(6, 10, []byte{10})
	if f.Covers(4, []byte{99}) || f.Covers(5, []byte{19}) || !f.Covers(5, []byte{20}) {
		t.Errorf("the floors %+v cover the wrong timers", f)
	}
	f.Raise(6, 20, []byte{20})
	if lowest := f.Lowest(4); f.Earliest() != 20 || !slices.Equal(lowest, []int{5, 6}) {
		t.Errorf("the lowest floors are those of %v, at %d", lowest, f.Earliest())
	}
	f.Raise(5, eventtime.End, nil)
	f.Raise(6, eventtime.End, nil)
	if f.Earliest() != eventtime.End {
		t.Errorf("with all timers loaded, there is a floor at %d", f.Earliest())
	}
}
