package exchange

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weirstream/weir/worker/graph"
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
	// reader is rung for each frame, and watcher in its place for a bare watermark.
	reader, watcher Signal
	// filled lets a reader of many queues pass the empty ones without a lock.
	filled atomic.Bool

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
	q.filled.Store(true)
	q.mu.Unlock()
	if f.Kind <= Idle {
		q.watcher.Ring()
	} else {
		q.reader.Ring()
	}
}

// pop returns the first frame. An offer stays where it is, until [queue.fulfil] has made it a batch.
func (q *queue) pop() (Frame, bool) {
	if !q.filled.Load() {
		return Frame{}, false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	f := q.frames[0]
	if f.Kind != offer {
		q.frames = slices.Delete(q.frames, 0, 1)
		q.filled.Store(len(q.frames) > 0)
	}
	return f, true
}

// fulfil puts a batch in the place of the offer at the front, and returns false if there is none.
func (q *queue) fulfil(batch graph.Batch) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.frames) == 0 || q.frames[0].Kind != offer {
		return false
	}
	q.frames[0].Kind, q.frames[0].Batch = Records, batch
	q.reader.Ring()
	return true
}

// credit is a receiver's word to a sender on how much more it may send.
type credit struct {
	sender Signal
	// batches is how many may still be sent, and size how many records each should hold.
	batches, size atomic.Int32
	// purse is shared with the sender's other channels to the same input.
	purse *purse
}

func newCredit(sender Signal, p *purse) *credit {
	c := &credit{sender: sender, purse: p}
	c.batches.Store(window)
	c.size.Store(firstBatchSize)
	return c
}

func (c *credit) hasRoom() bool { return c.batches.Load() > 0 && c.purse.hasRoom() }

func (c *credit) spend(bytes int64) {
	c.batches.Add(-1)
	c.purse.change(bytes)
}

func (c *credit) refund(r refund) {
	c.size.Store(r.Size)
	hadNone := c.batches.Add(r.Batches) == r.Batches
	if reopened := c.purse.refund(r.Bytes); hadNone || reopened {
		c.sender.Ring()
	}
}
