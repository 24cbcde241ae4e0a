package task

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/peer"
)

const (
	// aheadOfSlowest is how many records a task may be ahead of the slowest busy split. It is generous,
	// so that splits of one source that follow each other in time are still read side by side.
	aheadOfSlowest = 50_000
	// aheadOfPartners is how many it may be ahead where its source meets another, as in a join.
	aheadOfPartners = 4096
	// ordinaryRecord is the bytes that count as one record, where records are larger.
	ordinaryRecord = 2 << 10
)

// alignment pauses the splits of a task that are ahead in event time.
//
// Both its rules measure by the time that a split has reached, and neither pauses a split that has not passed
// their mark. So the split that is furthest behind always goes on, and there is no deadlock.
type alignment struct {
	ofSlowest, ofPartners headStart
	hasPartners           bool
	viewAge               time.Duration
	// own and partners are set when one worker runs the whole job. Its tasks then need not go through the lead.
	own      *front
	partners []*front
}

// front is the event time that a source's task has reached, for the other tasks of its worker.
type front struct {
	reached atomic.Int64
	// wake is set while the task waits for another's front.
	wake atomic.Pointer[func()]
}

// fronts holds those of one worker, by source and task.
type fronts struct {
	once sync.Once
	of   map[*graph.Node][]*front
}

func (f *fronts) fill(g *graph.Graph, tasks int) {
	f.of = map[*graph.Node][]*front{}
	for _, node := range g.Nodes {
		for task := 0; node.Source != nil && task < tasks; task++ {
			each := &front{}
			each.reached.Store(eventtime.None)
			f.of[node] = append(f.of[node], each)
		}
	}
}

func newAlignment(t *Task) *alignment {
	partners := t.Graph.Partners(t.Stage.Head())
	a := &alignment{hasPartners: len(partners) > 0, viewAge: peer.ViewAge(t.Layout.Workers)}
	a.ofSlowest.mark, a.ofPartners.mark = eventtime.None, eventtime.None
	if t.Layout.Workers > 1 {
		a.ofPartners.lately = a.viewAge
	}
	if a.hasPartners && t.Layout.Workers == 1 {
		t.fronts.once.Do(func() { t.fronts.fill(t.Graph, t.Layout.Tasks()) })
		a.own = t.fronts.of[t.Stage.Head()][t.Task]
		for _, partner := range partners {
			a.partners = append(a.partners, t.fronts.of[partner]...)
		}
	}
	return a
}

func (a *alignment) note(e emission) {
	a.ofSlowest.note(e)
	if a.hasPartners {
		a.ofPartners.note(e)
	}
}

// limit returns the event time beyond which the task's splits must pause. If that is
// because of a task of this worker, wake is called when it has moved on.
func (a *alignment) limit(now time.Time, view peer.SourceView, open int, wake *func()) int64 {
	allowed := aheadOfSlowest
	if view.Endless {
		allowed *= open // pausing would delay live results
	}
	a.ofSlowest.moveMark(view.Slowest, now)
	limit := a.ofSlowest.limit(allowed, now.Add(-a.viewAge))

	switch {
	case !a.hasPartners:
		return limit
	case a.own == nil:
		// The partners have gone on since the lead heard of them, most likely at their recent pace.
		a.ofPartners.moveMark(view.Partners, now)
	default:
		a.own.wake.Store(wake) // before the look, so that no move goes unnoticed
		least := eventtime.End
		for _, partner := range a.partners {
			least = min(least, partner.reached.Load())
		}
		a.ofPartners.moveMark(least, now)
	}
	byPartners := a.ofPartners.limit(aheadOfPartners+a.ofPartners.passedLately(), now)
	if a.own != nil && byPartners == eventtime.End {
		a.own.wake.Store(nil)
	}
	return min(limit, byPartners)
}

// show tells the worker's other tasks how far this one has come.
func (a *alignment) show(reached int64) {
	before := a.own.reached.Swap(reached)
	if before >= reached {
		return
	}
	for _, partner := range a.partners {
		if wake := partner.wake.Load(); wake != nil {
			(*wake)()
		}
	}
}
