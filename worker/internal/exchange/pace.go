package exchange

import "time"

const (
	firstBatchSize = 16
	maxBatchSize   = 1024
	// overlappedSize is a batch whose reads can all wait for storage at once.
	overlappedSize = 64
	// batchTime is how long one batch should take, and drainTime how long all that waits for one task may.
	batchTime = 10 * time.Millisecond
	drainTime = 250 * time.Millisecond
)

// Pace sizes batches by the time that they take, waiting for slower steps included.
type Pace struct {
	target time.Duration
	size   int
}

// NewPace returns the pace of a task that this many channels or readers feed.
func NewPace(feeds int) Pace {
	return Pace{target: min(batchTime, drainTime/time.Duration(max(feeds, 1)*window)), size: firstBatchSize}
}

// Size is the number of records that the next batch should hold.
func (p *Pace) Size() int { return p.size }

// Observe takes note of a batch. The size falls at once, but at most doubles. Of the time that it
// took, its records spent overlapped waiting side by side, which a small batch would wait as well.
func (p *Pace) Observe(records int, took, overlapped time.Duration) {
	if records == 0 {
		return
	}
	fitting := func(d time.Duration) int64 { return int64(records) * int64(p.target) / max(int64(d), 1) }
	fits := max(fitting(took), min(fitting(took-overlapped), overlappedSize))
	p.size = int(max(1, min(fits, int64(2*p.size), maxBatchSize)))
}
