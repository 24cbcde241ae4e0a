package stream

import (
	"context"
	"errors"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend"
)

// A Func handles one record. An error fails the job's attempt.
type Func[In, Out any] func(ctx *Context[Out], v In) error

// A Context is a step's view of the current record or timer. Use it only during the call that it was passed to.
// [Keyed.Key] returns its key.
type Context[Out any] struct {
	task *task
	emit func(Out, int64)
}

// AnyContext is a *[Context] with any type of output.
type AnyContext interface{ current() *task }

func (c *Context[Out]) current() *task { return c.task }

// Emit passes on a record with the current event time.
func (c *Context[Out]) Emit(v Out) { c.task.needEmit(); c.emit(v, c.task.time) }

// EmitAt passes on a record with another event time. One at or behind the watermark is late
// for the next step, unless [WatermarkLag] makes room for it.
func (c *Context[Out]) EmitAt(v Out, at time.Time) { c.task.needEmit(); c.emit(v, instant(at)) }

// Reject counts a bad record and sends it to [Stream.Bad]. If nothing reads that, the job fails with its origin and error.
func (c *Context[Out]) Reject(bad BadRecord) { c.task.needEmit(); c.task.reject(bad) }

// EventTime returns the time of the current record or event-time timer, in UTC, or the zero time if there is none.
// For a processing-time timer or a hook it is the first instant after the watermark.
func (c *Context[Out]) EventTime() time.Time { return eventtime.ToTime(c.task.time) }

// Watermark returns the event time up to which a keyed step's input is complete.
// It is the zero time before the first watermark, and always in a step without keys.
func (c *Context[Out]) Watermark() time.Time { return eventtime.ToTime(c.task.watermark()) }

// IsLate reports whether the current record is at or behind the watermark, so that timers for its time have fired.
// Sources hold such records back, except after an [IdleTimeout] and from a newly found split.
func (c *Context[Out]) IsLate() bool {
	return c.task.time != eventtime.None && c.task.time <= c.task.watermark()
}

// InputEnded reports whether a keyed step has had its last record. Every event-time timer is due
// from then on, so a timer that sets its own successor must stop when this is true.
func (c *Context[Out]) InputEnded() bool { return c.task.operator.InputEnded }

// Now returns processing time: the wall clock, or a test's.
func (c *Context[Out]) Now() time.Time { return eventtime.ToTime(c.task.env.Now()) }

// Context returns a context for I/O, which ends with the job's attempt.
func (c *Context[Out]) Context() context.Context { return c.task.env.Context }

// SetTimer calls the step's [OnTimer] function for the current key once the watermark reaches at.
// Timers are part of the state, and a key has at most one for each instant.
func (c *Context[Out]) SetTimer(at time.Time) { c.task.setTimer(statebackend.EventTime, at) }

// DeleteTimer removes the current key's event-time timer for that instant, if there is one.
func (c *Context[Out]) DeleteTimer(at time.Time) { c.task.deleteTimer(statebackend.EventTime, at) }

// SetProcessingTimer calls the step's [OnProcessingTimer] function for the current key once the clock reaches at.
// One that came due while the job was down fires after the restore. The end of input does not fire it.
func (c *Context[Out]) SetProcessingTimer(at time.Time) {
	c.task.setTimer(statebackend.ProcessingTime, at)
}

// DeleteProcessingTimer removes the current key's processing-time timer for that instant, if there is one.
func (c *Context[Out]) DeleteProcessingTimer(at time.Time) {
	c.task.deleteTimer(statebackend.ProcessingTime, at)
}

func (t *task) watermark() int64 {
	if t.step.node.Key == nil {
		return eventtime.None
	}
	return t.state.Watermark()
}

// afterWatermark is the event time of a call that no record or event-time timer has caused.
func (t *task) afterWatermark() int64 {
	if at := eventtime.Add(t.watermark(), 1); at != eventtime.End && t.step.timed {
		return at
	}
	return eventtime.None
}

var errNoTimerFunc = [...]error{
	statebackend.EventTime:      errors.New("it sets a timer that nothing would handle; call stream.OnTimer in its setup function"),
	statebackend.ProcessingTime: errors.New("it sets a timer that nothing would handle; call stream.OnProcessingTimer in its setup function"),
}

func (t *task) needTimers() {
	t.needKey("a timer")
	if t.ownsTimers {
		panic(errors.New("a window's function cannot set or delete timers; use stream.Process for that"))
	}
}

func (t *task) setTimer(domain statebackend.Domain, at time.Time) {
	t.needTimers()
	if t.onTimer[domain] == nil {
		panic(errNoTimerFunc[domain])
	}
	t.state.SetTimer(domain, eventtime.FromTime(at), nil)
}

func (t *task) deleteTimer(domain statebackend.Domain, at time.Time) {
	t.needTimers()
	t.state.DeleteTimer(domain, eventtime.FromTime(at), nil)
}

// fire handles a due timer. One that was restored into a step that no longer handles its kind is dropped.
func (t *task) fire(timer statebackend.Timer) {
	handle := t.onTimer[timer.Domain]
	if handle == nil {
		return
	}
	at := timer.Time
	if timer.Domain == statebackend.ProcessingTime {
		at = t.afterWatermark()
	}
	t.inBatch = true
	t.run(keyed, at, func() error { return handle(timer.Time) })
}
