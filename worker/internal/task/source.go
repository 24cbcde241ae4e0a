package task

import (
	"context"
	"math"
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
	// mostOpen bounds the open splits of a source whose splits end.
	mostOpen = 32
	// leastChunk keeps the cost of handing a chunk over small beside that of its records.
	leastChunk = 512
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
	// deferred is a barrier that waits for the end of a transaction.
	deferred *graph.Barrier

	queue splitQueue
	open  []*split
	next  int
	align *alignment
	wake  func()
	// active counts the splits that are neither finished nor idle.
	active int
	// finished holds the splits that have ended, until a checkpoint with them is complete and the lead has them.
	// The first inCheckpoint of them are in the latest.
	finished     []checkpoint.SplitState
	inCheckpoint int
	// past sums up all splits that have ended.
	past peer.SourceReport

	pace exchange.Pace
	// limit is the chunk size that readers should aim for.
	limit atomic.Int32
	// notBefore is when the rate limit allows the next chunk.
	notBefore time.Time
}

func newSourceFeed(ctx context.Context, t *Task) *sourceFeed {
	f := &sourceFeed{
		task: t, source: t.Stage.Head().Source, pace: exchange.NewPace(1), align: newAlignment(t), wake: t.Signal.Ring,
		view: peer.SourceView{Waiting: true, Watermark: eventtime.None, Slowest: eventtime.End, Partners: eventtime.None},
		past: peer.SourceReport{Greatest: eventtime.None, Latest: eventtime.None},
	}
	ctx = graph.Opening{Attempt: t.Attempt, Restored: func(step string) bool { return t.Stored[step] != nil }}.In(ctx)
	f.start = func(s *split) {
		from := s.split()
		s.account = t.ReadAhead.Open(t.Stage.Head().Name, f.view.Endless)
		t.helpers.Go(func() { s.read(ctx, from, f.source, &f.limit, t.Signal.Ring) })
	}
	f.queue.firsts = make(chan []int64, 1)
	f.queue.peek = func(splits []unopened) {
		t.helpers.Go(func() {
			f.queue.firsts <- firstTimes(ctx, t.Stage.Head(), t.ReadAhead, splits)
			f.wake()
		})
	}
	return f
}

// take applies what an order says to this source.
func (f *sourceFeed) take(order peer.Order) {
	name := f.task.Stage.Head().Name
	for _, assignment := range order.Assign {
		if assignment.Source == name && assignment.Task == f.task.Task {
			f.queue.add(assignment.Splits)
		}
	}
	if order.Committed != 0 {
		f.finished, f.inCheckpoint = slices.Clone(f.finished[f.inCheckpoint:]), 0
	}
	if view, ok := order.Sources[name]; ok {
		f.view = view
	}
	if order.Resume {
		f.held = false
	}
}

func (f *sourceFeed) step() bool {
	if f.stopped() || f.task.ended {
		return false
	}
	now := time.Now()
	f.setLimit()
	f.openSplits(now)
	worked := !now.Before(f.notBefore) && f.emitChunk(now)
	now = time.Now()
	if f.align.own != nil {
		f.align.show(f.front(now))
	}
	if f.view.Complete && len(f.open)+f.queue.len() == 0 {
		f.task.end()
		return true
	}
	hold := f.hold(now)
	f.active = hold.active
	if f.active > 0 {
		f.task.advance(hold.least, false)
	} else {
		f.task.advance(f.view.Watermark, f.view.Idle)
	}
	f.passDeferred()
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

func (f *sourceFeed) openSplits(now time.Time) {
	if f.view.Waiting {
		return
	}
	room := 1
	switch {
	case f.view.Endless:
		room = math.MaxInt
	case f.source.MaxDelay != nil:
		room = mostOpen
	}
	// Splits that must wait would hold the watermark until the last is open, unless their first records are known.
	f.queue.sort(f.source.Paced() && len(f.open)+f.queue.len() > room, f.source.MaxDelay)
	for len(f.open) < room {
		next, ok := f.queue.pop()
		if !ok {
			return
		}
		s := newSplit(next, f.source.MaxDelay, now)
		f.open = append(f.open, s)
		f.start(s)
	}
}

// pick returns a split that has a chunk and need not pause, or nil. Splits that end go by event time,
// so that steps hold less. Others take turns, so that all stay live.
func (f *sourceFeed) pick(now time.Time) (picked *split) {
	limit := f.align.limit(now, f.view, len(f.open), &f.wake)
	byTime := f.source.Paced() && !f.view.Endless
	from := f.next
	for turn := range f.open {
		i := (from + 1 + turn) % len(f.open)
		s := f.open[i]
		// While a barrier waits here, the other sources stand behind it and cannot catch up.
		paused := s.reached() > limit && f.deferred == nil
		s.account.Hurry(f.deferred != nil)
		s.account.Pause(paused)
		if paused || len(s.chunks) == 0 {
			continue
		}
		if picked == nil || byTime && s.reached() < picked.reached() {
			picked, f.next = s, i
		}
		if !byTime {
			break
		}
	}
	return picked
}

// emitChunk passes on one chunk, if there is one.
func (f *sourceFeed) emitChunk(now time.Time) bool {
	s := f.pick(now)
	if s == nil {
		return false
	}
	result := <-s.chunks
	if result.err != nil {
		panic(result.err)
	}
	chunk := result.chunk
	f.task.steps[0].Emit(chunk, &s.clock)
	s.account.Emitted(chunk.Bytes)
	f.pace.Observe(chunk.Len, time.Since(now), 0)
	f.task.meter.stale = true

	s.state.Position, s.backlog, s.done, s.flowing = chunk.Position, chunk.Backlog, chunk.Done, result.full
	s.state.CaughtUp = s.state.CaughtUp || chunk.CaughtUp
	s.betweenTransactions = !chunk.Unfinished
	s.drained = chunk.Len == 0 || chunk.Backlog == 0
	if chunk.Len > 0 {
		s.lastRecord = now
		f.charge(now, chunk.Len)
		if f.source.MaxDelay != nil {
			f.align.note(emission{reached: s.reached(), records: max(chunk.Len, chunk.Bytes/ordinaryRecord), at: now})
		}
	}
	if result.end {
		f.finish(s)
		f.openSplits(now) // at once, or the task's partners would see none to wait for
	}
	return true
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
	s.account.Close()
	f.finished = append(f.finished, s.snapshot())
	f.open = slices.DeleteFunc(f.open, func(each *split) bool { return each == s })
	f.past.Greatest, f.past.Latest = max(f.past.Greatest, s.clock.Watermark), max(f.past.Latest, s.clock.Latest)
	f.past.Splits++
	f.past.Done += s.state.Size
}

func (f *sourceFeed) due() (time.Duration, bool) {
	if f.stopped() {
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

// states returns, for a checkpoint, the splits that may differ from what the lead has of them.
func (f *sourceFeed) states() []checkpoint.SplitState {
	states := slices.Clone(f.finished)
	f.inCheckpoint = len(f.finished)
	for _, s := range f.open {
		states = append(states, s.snapshot())
	}
	return states
}
