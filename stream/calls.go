package stream

import (
	"container/list"
	"context"
	"fmt"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/retry"
	"github.com/weirstream/weir/stream/internal/seam"
	"github.com/weirstream/weir/stream/internal/weight"
)

const (
	// heldPerCall lets later calls go on while their results wait for a slow one.
	heldPerCall = 4
	// maxHeldBytes bounds the records and results that one task of an Async step holds, beyond the first.
	maxHeldBytes = 32 << 20
)

// calls is one task's part of an [Async] step. It stores nothing: a checkpoint waits until it is empty.
type calls[In, Out any] struct {
	caller[In, Out]
	waker   *Waker
	hold    *Hold
	records weight.Scale[In]
	results weight.Scale[Out]

	// held lists each *call that has not been emitted, oldest first.
	held      list.List
	heldBytes int
	// running counts the calls that have not been taken from finished. resultBytes is the size of the last result.
	running, resultBytes int
	finished             chan *call[In, Out]
}

// A call is one record on its way. Its goroutine owns outcome until it hands the call to finished.
type call[In, Out any] struct {
	record In
	at     int64
	outcome[Out]

	place *list.Element
	// bytes counts the record and the result, which is a guess until the call is done.
	recordBytes, bytes int
	done               bool
}

func newCalls[In, Out any](s *Setup, config asyncConfig, f func(context.Context, In) (Out, error)) *calls[In, Out] {
	c := &calls[In, Out]{
		caller: newCaller(config, f), hold: WatermarkHold(s), records: weight.For[In](), results: weight.For[Out](),
		finished: make(chan *call[In, Out], config.concurrency),
	}
	endBatch := c.emitFinished
	if env := s.task.env; env != nil && seam.CaptureFrom(env.Context) != nil {
		c.retry.First, c.retry.Longest = 0, 0
		if !seam.CallsInBackground(env.Context) {
			endBatch = c.emitAll
		}
	}
	c.waker = OnWake(s, c.emitFinished)
	OnBatchEnd(s, endBatch)
	BeforeCheckpoint(s, c.emitAll)
	return c
}

// take starts a record's call, once there is room.
func (c *calls[In, Out]) take(ctx *Context[Out], v In) error {
	next := &call[In, Out]{record: v, at: ctx.task.time}
	next.recordBytes = c.records.Of(&next.record)
	for c.collect(ctx); !c.hasRoom(next.recordBytes + c.resultBytes); c.collect(ctx) {
		c.waker.Wait()
	}
	next.place, next.bytes = c.held.PushBack(next), next.recordBytes+c.resultBytes
	c.heldBytes += next.bytes
	c.running++
	attempt := ctx.Context()
	go func() {
		// The end of the attempt is no failure of the record.
		next.outcome = c.call(attempt, v)
		if attempt.Err() == nil {
			c.finished <- next
			c.waker.Wake()
		}
	}()
	return nil
}

func (c *calls[In, Out]) hasRoom(bytes int) bool {
	fits := c.held.Len() < heldPerCall*c.concurrency && c.heldBytes+bytes <= maxHeldBytes
	return c.held.Len() == 0 || fits && c.running < c.concurrency
}

// collect emits the results whose turn has come.
func (c *calls[In, Out]) collect(ctx *Context[Out]) {
	for range len(c.finished) {
		finished := <-c.finished
		c.running--
		c.resultBytes = c.results.Of(&finished.result)
		bytes := finished.recordBytes + c.resultBytes
		c.heldBytes += bytes - finished.bytes
		finished.bytes, finished.done = bytes, true
		if c.unordered {
			c.emit(ctx, finished)
		}
	}
	for c.held.Len() > 0 {
		oldest := c.held.Front().Value.(*call[In, Out])
		if !oldest.done {
			return
		}
		c.emit(ctx, oldest)
	}
}

func (c *calls[In, Out]) emit(ctx *Context[Out], done *call[In, Out]) {
	c.held.Remove(done.place)
	c.heldBytes -= done.bytes
	switch t := ctx.task; {
	case done.err == nil:
		ctx.emit(done.result, done.at)
	case done.panicked || retry.IsPassing(done.err):
		panic(done.err)
	case t.bad == nil:
		panic(fmt.Errorf("%w; to go on without such records, send the bad records of %q to a sink",
			done.err, t.step.node.Name))
	default:
		t.reject(badRecord(done.record, "", done.err.Error()))
	}
}

// emitFinished also holds the watermark for the rest. That does not move within a batch, so take need not.
func (c *calls[In, Out]) emitFinished(ctx *Context[Out]) error {
	c.collect(ctx)
	c.hold.Release()
	for place := c.held.Front(); place != nil; place = place.Next() {
		if at := place.Value.(*call[In, Out]).at; at != eventtime.None {
			c.hold.at = min(c.hold.at, at)
		}
	}
	return nil
}

func (c *calls[In, Out]) emitAll(ctx *Context[Out]) error {
	for c.collect(ctx); c.held.Len() > 0; c.collect(ctx) {
		c.waker.Wait()
	}
	c.hold.Release()
	return nil
}
