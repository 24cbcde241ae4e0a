package exchange

import (
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/worker/graph"
)

// outlet is the sending end of a channel.
type outlet struct {
	queue  *queue
	credit *credit
	// told is the last watermark sent, and toldIdle whether the receiver takes the channel for idle.
	told     int64
	toldIdle bool
}

// Outbox holds all channels out of one task.
type Outbox struct {
	// Wait is called while a channel has no room, and returns when the task's signal has rung.
	Wait func()

	edges     map[edgeID]*edge
	watermark int64
	idle      bool
	untold    bool
}

type edgeID struct {
	to    *graph.Node
	input int
}

// edge is the channels from one task to all tasks of one input. It implements [graph.Outbox].
type edge struct {
	outbox  *Outbox
	outlets []*outlet
	sender  graph.Sender
	purse   *purse
	// owners maps each key group to its task.
	owners []uint16
}

func newOutbox() *Outbox {
	return &Outbox{edges: map[edgeID]*edge{}, watermark: eventtime.None}
}

// Inlet returns what takes the records for an input of another stage.
func (o *Outbox) Inlet(to *graph.Node, input int) graph.Inlet {
	e := o.edges[edgeID{to, input}]
	e.sender = to.Inputs[input].Link.NewSender(e)
	return e.sender.Inlet()
}

// Advance sets the watermark that later frames carry. Every record that it passes must have been emitted.
func (o *Outbox) Advance(watermark int64, idle bool) {
	if watermark > o.watermark || idle != o.idle {
		o.watermark, o.idle, o.untold = max(o.watermark, watermark), idle, true
	}
}

// Watermark returns the greatest that Advance was given.
func (o *Outbox) Watermark() int64 { return o.watermark }

// Untold reports whether some receiver may not know the watermark yet.
func (o *Outbox) Untold() bool { return o.untold }

// Flush sends the records for receivers that have room. The others' batches go on filling: waiting
// for room would send each as small as it is now, and small batches keep a receiver behind.
// The task's signal rings when room is made.
func (o *Outbox) Flush() {
	for _, e := range o.edges {
		for target, out := range e.outlets {
			if e.sender.Holds(target) && out.credit.hasRoom() {
				e.sender.FlushTo(target)
			}
		}
	}
}

// Tell flushes, and sends the watermark to the receivers that got no records and have none waiting.
func (o *Outbox) Tell() {
	o.Flush()
	kind := Progress
	if o.idle {
		kind = Idle
	}
	o.untold = false
	for _, e := range o.edges {
		for target, out := range e.outlets {
			switch {
			case e.sender.Holds(target):
				o.untold = true
			case out.told < o.watermark || out.toldIdle != o.idle:
				out.queue.push(Frame{Kind: kind, Watermark: o.watermark})
				if out.toldIdle != o.idle {
					out.queue.reader.Ring() // it cannot wait, or the receiver's watermark would pass a task that has woken
				}
				out.told, out.toldIdle = o.watermark, o.idle
			}
		}
	}
}

// Barrier sends a barrier after all records so far.
func (o *Outbox) Barrier(barrier graph.Barrier) { o.mark(Frame{Kind: Barrier, Barrier: barrier}) }

// End says that no record follows.
func (o *Outbox) End() {
	o.Advance(eventtime.End, false)
	o.mark(Frame{Kind: End})
}

func (o *Outbox) mark(frame Frame) {
	for _, e := range o.edges {
		e.sender.Flush()
	}
	o.Tell()
	frame.Watermark = o.watermark
	for _, e := range o.edges {
		for _, out := range e.outlets {
			out.queue.push(frame)
		}
	}
}

func (e *edge) Targets() int { return len(e.outlets) }

func (e *edge) Owner(hash uint64) int { return int(e.owners[keygroup.Of(hash, len(e.owners))]) }

func (e *edge) Limit(target int) int { return int(e.outlets[target].credit.size.Load()) }

func (e *edge) LimitBytes() int { return int(e.purse.batchBytes) }

func (e *edge) Send(target int, batch graph.Batch) {
	o, out := e.outbox, e.outlets[target]
	for !out.credit.hasRoom() {
		o.Wait()
	}
	bytes := int64(batch.Bytes())
	out.credit.spend(bytes)
	// Records wake a channel, so an idle task, whose timers may still emit, has to say so again.
	o.untold = o.untold || o.idle
	out.told, out.toldIdle = o.watermark, false
	out.queue.push(Frame{Kind: Records, Watermark: o.watermark, Batch: batch, bytes: bytes})
}
