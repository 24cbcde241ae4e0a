package stream

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
)

// OnBatchEnd has f called when the task has handled a batch of the step's records or timers: before the watermark
// moves on, before a checkpoint, and before the task waits for input. So a step may gather a batch in plain memory,
// and emit the result here, with [Context.EmitAt] and the times of its records. A batch may be a single record.
func OnBatchEnd[Out any](s *Setup, f func(ctx *Context[Out]) error) {
	w, hook := emittingHook(s, "OnBatchEnd", f)
	w.onBatchEnd = append(w.onBatchEnd, hook)
}

// BeforeCheckpoint has f called before the task passes a checkpoint on, and a last time at the end of the input.
// What f emits belongs to that checkpoint, so a step that emits all it holds here needs no state for it.
func BeforeCheckpoint[Out any](s *Setup, f func(ctx *Context[Out]) error) {
	w, hook := emittingHook(s, "BeforeCheckpoint", f)
	w.beforeCheckpoint = append(w.beforeCheckpoint, hook)
}

// OnEnd has f called after the task's last record and last event-time timer. Stopping a job does not call it.
// A restore from a later checkpoint calls it again, so f must remove from state what it emits.
func OnEnd[Out any](s *Setup, f func(ctx *Context[Out]) error) {
	w, hook := emittingHook(s, "OnEnd", f)
	w.onEnd = append(w.onEnd, hook)
}

// OnWake has f called on the task's goroutine, between records, soon after each [Waker.Wake].
// Several wakes may lead to one call, and those after the end of the input to none.
func OnWake[Out any](s *Setup, f func(ctx *Context[Out]) error) *Waker {
	w, hook := emittingHook(s, "OnWake", f)
	waker := &Waker{task: s.task, hook: hook, signal: make(chan struct{}, 1)}
	w.wakers = append(w.wakers, waker)
	return waker
}

// A Waker lets other goroutines tell a step that they have something for it.
type Waker struct {
	task *task
	hook func() error
	// due is for the task's loop, and signal for a step that waits.
	due    atomic.Bool
	signal chan struct{}
}

// Wake may be called from any goroutine, and never blocks.
func (w *Waker) Wake() {
	select {
	case w.signal <- struct{}{}:
	default:
	}
	wasDue := w.due.Swap(true)
	if !wasDue && w.task.env != nil {
		w.task.env.Wake()
	}
}

// Wait blocks the task until Wake is called, or has been since the last Wait; so call it in a loop that checks
// what it waits for. No record or checkpoint passes meanwhile. When the job's attempt ends, Wait does not return,
// but unwinds the step's function. Only a function that can emit may call it.
func (w *Waker) Wait() {
	if w.task.doing < hooked {
		panic(errors.New("a step can wait only where it can emit"))
	}
	w.task.env.Await(w.signal)
}

// A Hold keeps the watermark after a step behind records that the step has yet to emit.
// It is not stored, so a step that keeps such records in state must set it again in [Setup.OnOpen].
type Hold struct{ at int64 }

// WatermarkHold declares a [Hold], which at first holds nothing. The end of the input overrides it.
func WatermarkHold(s *Setup) *Hold {
	hold, w := &Hold{at: eventtime.End}, s.declaring().waiting()
	w.holds = append(w.holds, hold)
	return hold
}

// Set keeps the watermark before at, in place of any time set earlier. It cannot take a watermark back,
// so set it while handling the record with that time. The zero time holds the watermark where it is.
func (h *Hold) Set(at time.Time) { h.at = instant(at) }

// Release lets the watermark go.
func (h *Hold) Release() { h.at = eventtime.End }

func emittingHook[Out any](s *Setup, name string, f func(*Context[Out]) error) (*waiting, func() error) {
	t, ctx := s.hooking(f != nil, name), contextOf[Out](s, name)
	return t.waiting(), func() error { return f(ctx) }
}

// waiting is a task's hooks that can emit. It implements [graph.Waiting].
type waiting struct {
	task                                *task
	onBatchEnd, beforeCheckpoint, onEnd []func() error
	wakers                              []*Waker
	holds                               []*Hold
}

func (t *task) waiting() *waiting {
	if t.waits == nil {
		t.waits = &waiting{task: t}
	}
	return t.waits
}

func (w *waiting) run(hooks ...func() error) {
	for _, hook := range hooks {
		w.task.run(hooked, w.task.afterWatermark(), hook)
	}
}

func (w *waiting) EndBatch() {
	if w.task.inBatch {
		w.task.inBatch = false
		w.run(w.onBatchEnd...)
	}
}

func (w *waiting) BeforeBarrier() { w.run(w.beforeCheckpoint...) }

func (w *waiting) EndInput() { w.run(w.onEnd...) }

func (w *waiting) Resume() (woken bool) {
	for _, waker := range w.wakers {
		wasDue := waker.due.Swap(false)
		if wasDue {
			woken = true
			w.run(waker.hook)
		}
	}
	return woken
}

func (w *waiting) Hold() int64 {
	earliest := eventtime.End
	for _, hold := range w.holds {
		earliest = min(earliest, hold.at)
	}
	return earliest
}
