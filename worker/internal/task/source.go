package task

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/exchange"
	"github.com/weirstream/weir/worker/internal/peer"
)

const (
	// mostOpen bounds the open splits of a source whose splits end. An unopened split holds the
	// watermark, so several are worth their memory only where watermarks move before the end.
	mostOpen = 32
	// leastChunk keeps the cost of handing a chunk over small beside that of its records.
	leastChunk = 128
	// rateStep is the time's worth of records that a rate limit lets through at once.
	rateStep = 10 * time.Millisecond
)

// sourceFeed feeds a task from its splits.
type sourceFeed struct {
	task   *Task
	source *graph.Source
	start  func(*split)
	view   peer.SourceView
	held   bool

	pending []checkpoint.SplitState
	// pendingLeast is no greater than the watermark of any pending split.
	pendingLeast int64
	open         []*split
	next         int
	// active counts the splits that are neither finished nor idle.
	active   int
	finished []checkpoint.SplitState
	// past sums up the finished splits.
	past peer.SourceReport

	pace exchange.Pace
	// limit is the chunk size that readers should aim for.
	limit atomic.Int32
	// notBefore is when the rate limit allows the next chunk.
	notBefore time.Time
}

func newSourceFeed(ctx context.Context, t *Task) *sourceFeed {
	f := &sourceFeed{
		task: t, source: t.Stage.Head().Source, pace: exchange.NewPace(1), pendingLeast: eventtime.End,
		view: peer.SourceView{Waiting: true, Watermark: eventtime.None},
		past: peer.SourceReport{Greatest: eventtime.None, Latest: eventtime.None},
	}
	f.start = func(s *split) {
		from := graph.Split{Name: s.state.Name, Position: s.state.Position, Size: s.state.Size}
		t.helpers.Go(func() { s.read(ctx, from, f.source, &f.limit, t.Signal.Ring) })
	}
	return f
}

// take applies what an order says to this source.
func (f *sourceFeed) take(order peer.Order) {
	name := f.task.Stage.Head().Name
	for _, assignment := range order.Assign {
		if assignment.Source != name || assignment.Task != f.task.Task {
			continue
		}
		for _, state := range assignment.Splits {
			f.pending = append(f.pending, state)
			f.pendingLeast = min(f.pendingLeast, state.Watermark)
		}
	}
	if view, ok := order.Sources[name]; ok {
		f.view = view
	}
	if order.Resume {
		f.held = false
	}
}

func (f *sourceFeed) step() bool {
	if f.held || f.task.ended {
		return false
	}
	now := time.Now()
	f.setLimit()
	f.openSplits()
	worked := !now.Before(f.notBefore) && f.emitChunk(now)
	if f.view.Complete && len(f.open)+len(f.pending) == 0 {
		f.task.end()
		return true
	}
	var least int64
	if f.active, least = f.watermark(time.Now()); f.active > 0 {
		f.task.advance(least, false)
	} else {
		f.task.advance(f.view.Watermark, f.view.Idle)
	}
	return worked
}

// rate is this task's share of the source's limit, or zero for none. It goes by splits, which
// keeps them abreast in event time when they do not divide evenly among tasks.
func (f *sourceFeed) rate() float64 {
	own := max(f.active, 1)
	return f.source.RateLimit * float64(own) / float64(max(f.view.Active, own))
}

func (f *sourceFeed) setLimit() {
	// Open splits share one batch's worth of reading ahead, so that memory does not grow with their number.
	limit := max(f.pace.Size()/max(len(f.open), 1), min(f.pace.Size(), leastChunk))
	if rate := f.rate(); rate > 0 {
		limit = int(max(1, min(float64(limit), rate*rateStep.Seconds())))
	}
	f.limit.Store(int32(limit))
}

func (f *sourceFeed) openSplits() {
	room := 1
	if f.source.MaxDelay != nil {
		room = mostOpen
	}
	for !f.view.Waiting && len(f.pending) > 0 && (f.view.Endless || len(f.open) < room) {
		state := f.pending[0]
		s := &split{
			state: state, chunks: make(chan readResult, 1), backlog: -1,
			clock: graph.SplitClock{Latest: state.Latest, Watermark: state.Watermark, MaxDelay: f.source.MaxDelay},
		}
		f.pending, f.open = f.pending[1:], append(f.open, s)
		f.start(s)
	}
	if len(f.pending) == 0 {
		f.pendingLeast = eventtime.End
	}
}

// emitChunk passes on one chunk, taking splits in turn.
func (f *sourceFeed) emitChunk(now time.Time) bool {
	for range f.open {
		f.next = (f.next + 1) % len(f.open)
		s := f.open[f.next]
		if s.farAhead(now, f.view.Slowest) || len(s.chunks) == 0 {
			continue
		}
		result := <-s.chunks
		if result.err != nil {
			panic(result.err)
		}
		chunk := result.chunk
		f.task.steps[0].Emit(chunk, &s.clock)
		f.pace.Observe(chunk.Len, time.Since(now), 0)
		f.task.meter.stale = true

		s.state.Position, s.backlog, s.done, s.flowing = chunk.Position, chunk.Backlog, chunk.Done, result.full
		if chunk.Len > 0 {
			s.noteEmission(now, chunk.Len)
			f.charge(now, chunk.Len)
		}
		s.state.CaughtUp = s.state.CaughtUp || chunk.CaughtUp
		if result.end {
			f.finish(s)
		}
		return true
	}
	return false
}

// charge delays the next chunk by this one's time at the rate limit. A little unused time is made up for, but no pause.
func (f *sourceFeed) charge(now time.Time, records int) {
	rate := f.rate()
	if rate == 0 {
		return
	}
	if oldest := now.Add(-5 * rateStep); f.notBefore.Before(oldest) {
		f.notBefore = oldest
	}
	f.notBefore = f.notBefore.Add(time.Duration(float64(records) / rate * float64(time.Second)))
}

func (f *sourceFeed) finish(s *split) {
	s.state.Finished = true
	f.finished = append(f.finished, s.snapshot())
	f.open = slices.DeleteFunc(f.open, func(each *split) bool { return each == s })
	f.past.Greatest, f.past.Latest = max(f.past.Greatest, s.clock.Watermark), max(f.past.Latest, s.clock.Latest)
	f.past.Done += s.state.Size
}

// watermark returns how many splits hold the watermark, and the least of theirs.
func (f *sourceFeed) watermark(now time.Time) (active int, least int64) {
	active, least = len(f.pending), f.pendingLeast
	for _, s := range f.open {
		if !s.idle(now, f.source.IdleTimeout) {
			active, least = active+1, min(least, s.clock.Watermark)
		}
	}
	return active, least
}

func (f *sourceFeed) due() (time.Duration, bool) {
	if f.held {
		return longestSleep, false
	}
	if wait := time.Until(f.notBefore); wait > 0 {
		return wait, false
	}
	if f.rate() > 0 && slices.ContainsFunc(f.open, func(s *split) bool { return len(s.chunks) > 0 }) {
		return time.Millisecond, false // the limit ran out between the last look and now
	}
	return longestSleep, slices.ContainsFunc(f.open, func(s *split) bool {
		return s.flowing && len(s.chunks) == 0 && time.Since(s.lastRecord) < longestSleep
	})
}

// states returns every split's position after the records emitted so far.
func (f *sourceFeed) states() []checkpoint.SplitState {
	states := slices.Concat(f.finished, f.pending)
	for _, s := range f.open {
		states = append(states, s.snapshot())
	}
	return states
}

func (f *sourceFeed) report(now time.Time) peer.SourceReport {
	r := f.past
	r.Unfinished = len(f.pending) + len(f.open)
	r.Splits = r.Unfinished + len(f.finished)
	r.Active, r.Least = f.watermark(now)
	r.Slowest, r.Backlog, r.Loading = eventtime.End, -1, len(f.pending)
	if r.Unfinished == 0 {
		r.Backlog = 0
	}
	for _, s := range f.open {
		r.Greatest, r.Latest = max(r.Greatest, s.clock.Watermark), max(r.Latest, s.clock.Latest)
		if s.delivering(now) && s.clock.MaxDelay != nil && s.clock.Watermark != eventtime.None {
			r.Slowest = min(r.Slowest, s.clock.Watermark)
		}
		if !s.state.CaughtUp {
			r.Loading++
		}
		if s.backlog >= 0 {
			r.Backlog = max(r.Backlog, 0) + s.backlog
		}
		r.Done += s.done
	}
	return r
}
