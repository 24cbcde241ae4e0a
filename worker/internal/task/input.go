package task

import (
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/worker/graph"
)

const (
	// timerSlice is how long timers fire before the task looks at its mail.
	timerSlice = 2 * time.Millisecond
	// timerPatience is how long due timers keep a barrier, and the records before it, waiting.
	timerPatience = 100 * time.Millisecond
)

// inputFeed feeds a task from other tasks, and fires the timers of its first step.
type inputFeed struct {
	task *Task
	head *step
	// restored is the step's watermark in the checkpoint that the attempt started from.
	restored int64
	// behindSince is when event-time timers fell due that have not all fired yet, or zero.
	behindSince time.Time
}

func (f *inputFeed) Consume(slot int, batch graph.Batch) (overlapped time.Duration) {
	f.head.Consume(slot, batch)
	f.task.hooks.EndBatch()
	if f.head.state == nil {
		return 0
	}
	return f.head.state.TakePrefetchTime()
}

func (f *inputFeed) Checkpoint(barrier graph.Barrier) { f.task.Checkpoint(barrier) }

func (f *inputFeed) step() bool {
	t := f.task
	worked := f.fireProcessingTimers()
	// Due timers go before further records, unless so many are due that a checkpoint would starve.
	behind := !f.behindSince.IsZero()
	if !behind || t.announced > t.passed && time.Since(f.behindSince) > timerPatience {
		delivered := t.Inbox.Deliver(f)
		t.meter.stale = t.meter.stale || delivered
		if delivered && behind {
			return true
		}
		worked = worked || delivered
	}
	if t.ended {
		return worked
	}

	watermark := max(t.Inbox.Watermark(), f.restored)
	reached := watermark
	if f.head.node.Key != nil {
		reached = graph.FireTimers(f.head.state, f.head.Operator, statebackend.EventTime, watermark, slice())
	}
	if reached < watermark {
		if !behind {
			f.behindSince = time.Now()
		}
		t.advance(eventtime.Add(reached, -f.head.node.WatermarkLag), false)
		return true
	}
	f.behindSince = time.Time{}
	t.advance(eventtime.Add(reached, -f.head.node.WatermarkLag), t.Inbox.Idle())
	if t.Inbox.Ended() {
		t.end()
	}
	return worked || behind
}

// fireProcessingTimers fires none after the end of input: their output would follow the End marker.
func (f *inputFeed) fireProcessingTimers() bool {
	if sleep, _ := f.due(); sleep > 0 {
		return false
	}
	graph.FireTimers(f.head.state, f.head.Operator, statebackend.ProcessingTime, now(), slice())
	return true
}

func (f *inputFeed) due() (time.Duration, bool) {
	if f.head.node.Key == nil || f.task.ended {
		return longestSleep, false
	}
	next := f.head.state.NextTimer(statebackend.ProcessingTime)
	if next == eventtime.End {
		return longestSleep, false
	}
	return time.Until(eventtime.ToTime(next)), false
}

// slice returns a function that says to go on for one timerSlice, and seldom reads the clock.
func slice() func() bool {
	var began time.Time
	fired := 0
	return func() bool {
		fired++
		if fired == 1 {
			began = time.Now()
		}
		return fired%8 != 0 || time.Since(began) < timerSlice
	}
}
