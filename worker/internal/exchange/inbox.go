package exchange

import (
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/worker/graph"
)

// intake is the receiving end of a channel.
type intake struct {
	queue
	slot int
	// refund gives the sender room again. pull asks one in another worker for the batch that it has offered.
	refund func(refund)
	pull   func()
	pulled bool

	// timed is false for a channel whose watermark does not count.
	timed     bool
	watermark int64
	idle      bool
	// atBarrier channels are not read until all others have brought the same barrier.
	atBarrier bool
}

// Inbox merges the channels into one task. It aligns their barriers and combines their watermarks.
type Inbox struct {
	intakes []*intake
	next    int
	pace    Pace
	// pulling is the bytes of the offered batches that have been asked for and not consumed.
	pulling int64

	watermark      int64
	idle           bool
	aligned, ended int
}

// Receiver is what an inbox delivers to.
type Receiver interface {
	// Consume returns how long the batch's records waited for storage side by side.
	Consume(slot int, batch graph.Batch) (overlapped time.Duration)
	// Checkpoint is called when every channel has brought the barrier, and none anything after it.
	Checkpoint(barrier graph.Barrier)
}

// Watermark is the least of the channels that are not idle, and never goes back.
func (in *Inbox) Watermark() int64 { return in.watermark }

// Idle reports whether no channel holds the watermark back, though some may again.
func (in *Inbox) Idle() bool { return in.idle }

// Ended reports whether every channel has ended.
func (in *Inbox) Ended() bool { return in.ended == len(in.intakes) }

// Deliver handles one frame, taking channels in turn, and returns false if none is ready.
func (in *Inbox) Deliver(to Receiver) bool {
	for range in.intakes {
		from := in.intakes[in.next]
		in.next = (in.next + 1) % len(in.intakes)
		if from.atBarrier {
			continue
		}
		switch frame, ok := from.pop(); {
		case !ok:
		case frame.Kind == offer:
			in.consider(from, frame)
		default:
			in.handle(from, frame, to)
			return true
		}
	}
	return false
}

// consider asks for an offered batch, unless enough are on their way. Only the front of
// a channel that is being read is asked for, so whatever arrives can be consumed.
func (in *Inbox) consider(from *intake, offered Frame) {
	if !from.pulled && in.pulling < pullAhead {
		from.pulled = true
		in.pulling += offered.bytes
		from.pull()
	}
}

func (in *Inbox) handle(from *intake, frame Frame, to Receiver) {
	idle := from.idle
	switch frame.Kind {
	case Progress:
		idle = false
	case Idle:
		idle = true
	case Records:
		idle = false
		began := time.Now()
		overlapped := to.Consume(from.slot, frame.Batch)
		in.pace.Observe(frame.Batch.Len(), time.Since(began), overlapped)
		frame.Batch.Release()
		from.refund(refund{Batches: 1, Size: int32(in.pace.Size()), Bytes: frame.bytes})
		if from.pulled {
			from.pulled = false
			in.pulling -= frame.bytes
		}
	case End:
		idle = false
		in.ended++
	case Barrier:
		from.atBarrier = true
		in.aligned++
	}
	if frame.Watermark > from.watermark || idle != from.idle || frame.Kind == End {
		// Only a channel that holds the watermark can move it, which spares most frames a look at all the others.
		isOrWasIdle := idle || from.idle
		decisive := from.watermark <= in.watermark || isOrWasIdle || frame.Watermark == eventtime.End
		from.watermark, from.idle = max(from.watermark, frame.Watermark), idle
		if decisive {
			in.combineWatermarks()
		}
	}
	if in.aligned == len(in.intakes) {
		in.aligned = 0
		for _, each := range in.intakes {
			each.atBarrier = false
		}
		to.Checkpoint(frame.Barrier)
	}
}

func (in *Inbox) combineWatermarks() {
	leastActive, mostIdle := eventtime.End, eventtime.None
	anyIdle := false
	for _, each := range in.intakes {
		switch {
		case !each.timed:
		case each.idle:
			anyIdle, mostIdle = true, max(mostIdle, each.watermark)
		default:
			leastActive = min(leastActive, each.watermark)
		}
	}
	// An input that has ended must not carry an idle one to the end of time with it.
	in.idle = anyIdle && leastActive == eventtime.End
	if in.idle {
		leastActive = mostIdle
	}
	in.watermark = max(in.watermark, leastActive)
}
