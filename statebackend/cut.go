package statebackend

import (
	"context"
	"math"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

// epoch is where a task stands between two barriers.
type epoch struct {
	// dirtyNow is the flag for changes since the last cut.
	dirtyNow uint8
	// draining is the last cut, until all its changes are buffered. drainAt is the shelf that has been reached.
	draining *Cut
	drainAt  int
}

// Cut is a task's state at a barrier.
type Cut struct {
	part      checkpoint.Part
	operators map[string]upload
	notes     cold.Notes
	// drained is nil without keyed state to keep. It is closed once snapshot is set.
	drained  chan struct{}
	snapshot *cold.Snapshot
}

// upload stores one operator state as it was at a cut.
type upload func(ctx context.Context) ([]checkpoint.File, error)

// Cut captures the state in a time that does not grow with it. It is called between records, and
// the task must go on calling Work or Drain, or else the upload never ends.
func (b *Backend) Cut(checkpointID uint64) *Cut {
	b.endCall()
	c := &Cut{part: checkpoint.Part{
		Groups: b.groups, Watermark: b.watermark,
		EarliestEventTimer: b.NextTimer(EventTime), EarliestProcessingTimer: b.NextTimer(ProcessingTime),
	}}
	c.operators = map[string]upload{}
	for _, state := range b.operators {
		if upload := state.capture(checkpointID); upload != nil {
			c.operators[state.name()] = upload
		}
	}
	if b.task.Files == nil || b.store == nil {
		return c
	}
	b.finishDrain() // of a checkpoint that was given up
	c.notes = cold.Notes{Expiry: map[uint16]coldrow.Expiry{}}
	for _, s := range b.shelves {
		if s := s.base(); s.life.Expires() {
			c.notes.Expiry[s.info.ID] = s.life.Expiry
		}
	}
	c.drained = make(chan struct{})
	b.draining, b.drainAt = c, 0
	b.dirtyNow ^= dirty
	if b.task.Wake != nil {
		b.task.Wake()
	}
	return c
}

// Drain writes out one slice of the last cut. Unlike Work, it may be called in the middle of a record.
// When it has to wait for the writer it returns false, and Wake is called later.
func (b *Backend) Drain() (more bool) { return b.draining != nil && b.drain(1024) }

func (b *Backend) drain(most int) (more bool) {
	must(b.store.Err())
	if b.bufferFull() && b.store.Pending() >= b.maxPending {
		return false
	}
	return b.drainRegardless(most)
}

func (b *Backend) drainRegardless(most int) (more bool) {
	for ; b.drainAt < len(b.shelves); b.drainAt++ {
		most -= b.shelves[b.drainAt].drain(most)
		if most <= 0 {
			return true
		}
	}
	b.send()
	b.draining.notes.NextSegment = b.nextSegment // the drain has used some
	b.draining.snapshot = b.store.Snapshot(b.draining.notes)
	close(b.draining.drained)
	b.draining = nil
	return false
}

func (b *Backend) finishDrain() {
	if b.draining != nil {
		b.drainRegardless(math.MaxInt)
	}
}

// Upload stores the cut. It runs on a goroutine of its own, for one cut at a time, in their order.
func (c *Cut) Upload(ctx context.Context) (checkpoint.Part, error) {
	var mu sync.Mutex
	part := c.part
	uploads, ctx := errgroup.WithContext(ctx)
	for name, upload := range c.operators {
		uploads.Go(func() error {
			files, err := upload(ctx)
			mu.Lock()
			defer mu.Unlock()
			if len(files) > 0 {
				if part.Operator == nil {
					part.Operator = map[string][]checkpoint.File{}
				}
				part.Operator[name] = files
			}
			return err
		})
	}
	if c.drained != nil {
		uploads.Go(func() (err error) {
			select {
			case <-c.drained:
				part.Tablets, err = c.snapshot.Upload(ctx)
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	}
	err := uploads.Wait()
	return part, err
}
