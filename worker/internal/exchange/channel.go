package exchange

import (
	"sync"
	"sync/atomic"
)

// window is how many batches one channel may have in flight.
const window = 4

// Signal wakes one goroutine. Rings that come while it is awake merge into one.
type Signal chan struct{}

// NewSignal returns a signal that has not rung.
func NewSignal() Signal { return make(Signal, 1) }

// Ring never waits.
func (s Signal) Ring() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// queue holds the frames of one channel that its reader has not taken yet.
type queue struct {
	reader Signal

	mu     sync.Mutex
	frames []Frame
}

func (q *queue) push(f Frame) {
	q.mu.Lock()
	// Watermarks need no credit, so they would pile up behind a stalled reader if they did not merge.
	if last := len(q.frames) - 1; last >= 0 && f.Kind <= Idle && q.frames[last].Kind <= Idle {
		q.frames[last] = f
	} else {
		q.frames = append(q.frames, f)
	}
	q.mu.Unlock()
	q.reader.Ring()
}

func (q *queue) pop() (Frame, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.frames) == 0 {
		return Frame{}, false
	}
	f := q.frames[0]
	last := copy(q.frames, q.frames[1:])
	q.frames[last] = Frame{}
	q.frames = q.frames[:last]
	return f, true
}

// credit is a receiver's word to a sender on how much more it may send.
type credit struct {
	sender Signal
	// batches is how many may still be sent, and size how many records each should hold.
	batches, size atomic.Int32
}

func newCredit(sender Signal) *credit {
	c := &credit{sender: sender}
	c.batches.Store(window)
	c.size.Store(firstBatchSize)
	return c
}

func (c *credit) grant(batches, size int) {
	c.size.Store(int32(size))
	if int(c.batches.Add(int32(batches))) == batches {
		c.sender.Ring()
	}
}
