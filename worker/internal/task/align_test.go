package task

import (
	"testing"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/worker/internal/peer"
)

var (
	began   = time.Unix(0, 0)
	viewAge = peer.ViewAge(2)
)

// emitted returns an alignment through the lead, after a chunk of 1,000 records for each of these times.
func emitted(hasPartners bool, from, to int64) *alignment {
	a := &alignment{hasPartners: hasPartners, viewAge: viewAge, ofPartners: headStart{lately: viewAge}}
	for reached := from; reached < to; reached++ {
		a.note(emission{reached: reached, records: 1000, at: began})
	}
	return a
}

func TestSplitPausesOnlyWhenFarAheadForSomeTime(t *testing.T) {
	a, later := emitted(false, 1, 101), began.Add(time.Second)
	if got := a.limit(began, peer.SourceView{}, 1, nil); got != eventtime.End {
		t.Errorf("it pauses after %d, before the lead could have heard of its own progress", got)
	}
	if got := a.limit(later, peer.SourceView{Slowest: 10}, 1, nil); got != 60 {
		t.Errorf("it pauses after %d, but is 50,000 records ahead at 60", got)
	}
	if got := a.limit(later, peer.SourceView{Slowest: 10, Endless: true}, 2, nil); got != eventtime.End {
		t.Errorf("two live splits pause after %d, although each has 50,000 records of room", got)
	}
	if got := a.limit(later, peer.SourceView{Slowest: 60}, 1, nil); got != eventtime.End {
		t.Errorf("it pauses after %d, although it is only 40,000 records ahead", got)
	}
}

func TestSplitThatIsFarAheadTakesNoRoomFromOneThatIsClose(t *testing.T) {
	a := emitted(true, 1000, 1030)
	if got := a.limit(began, peer.SourceView{Partners: 5}, 2, nil); got != 1003 {
		t.Errorf("splits pause after %d, want 1003", got)
	}
}

func TestRoomAheadOfPartnersFollowsTheirPace(t *testing.T) {
	a := emitted(true, 1, 101)
	if got := a.limit(began, peer.SourceView{Partners: 20}, 1, nil); got != 44 {
		t.Errorf("after partners passed 20,000 records, it pauses after %d, want 44", got)
	}
	var got int64
	for second := range int64(leastMoves) {
		view := peer.SourceView{Slowest: eventtime.End, Partners: 21 + second}
		got = a.limit(began.Add(time.Duration(1+second)*time.Second), view, 1, nil)
	}
	if got != 32 {
		t.Errorf("after they slowed down, it pauses after %d, want 32", got)
	}
}
