package cold

import (
	"sync/atomic"
	"time"
)

// writer is the state of the goroutine that changes a store.
type writer struct {
	jobs chan func() error
	// submitted belongs to the task. It and committed count buffers, and wrap around.
	submitted uint32
	committed atomic.Uint32
	progress  chan struct{}
	spare     chan *Buffer
	snapshots int
	waited    time.Duration

	order []change
	// unpaced counts the bytes written since the last wait for a flush.
	unpaced   int64
	lastWrite time.Time
	started   time.Time
	sweep     sweep
	move      *move
}

func (w *writer) init() {
	w.jobs, w.progress, w.spare = make(chan func() error, 256), make(chan struct{}, 1), make(chan *Buffer, 2)
	w.started = time.Now()
}

func (s *Store) ask(job func() error) {
	select {
	case s.writer.jobs <- job:
	case <-s.ctx.Done():
	}
}

// upkeepEvery is how often an idle writer looks for something to tidy.
const upkeepEvery = 250 * time.Millisecond

func (s *Store) write() {
	upkeep := time.NewTimer(upkeepEvery)
	defer upkeep.Stop()
	for {
		var err error
		select {
		case job := <-s.writer.jobs:
			err = job()
		case start := <-upkeep.C:
			var more bool
			more, err = s.upkeep()
			if more {
				upkeep.Reset(time.Since(start))
			} else {
				upkeep.Reset(upkeepEvery)
			}
		case <-s.ctx.Done():
			return
		}
		if err != nil {
			s.fail(s.explain(err))
			return
		}
	}
}

// NewBuffer returns an empty buffer.
func (s *Store) NewBuffer() *Buffer {
	select {
	case b := <-s.writer.spare:
		return b
	default:
		return &Buffer{}
	}
}

// NextTicket returns the number that the next buffer will have.
func (s *Store) NextTicket() uint32 { return s.writer.submitted + 1 }

// Pending returns the number of buffers that reads do not see yet.
func (s *Store) Pending() int { return int(s.writer.submitted - s.writer.committed.Load()) }

// Committed reports whether reads see the buffer with this ticket.
func (s *Store) Committed(ticket uint32) bool {
	committed := s.writer.committed.Load()
	return ticket-committed-1 > s.writer.submitted-committed
}

// Submit takes b, and writes it in the background.
func (s *Store) Submit(b *Buffer) {
	s.writer.submitted++
	s.ask(func() error { return s.commit(b) })
}

// Await waits until at most that many buffers are pending.
func (s *Store) Await(pending int) error {
	if s.Pending() <= pending {
		return nil
	}
	defer func(start time.Time) { s.writer.waited += time.Since(start) }(time.Now())
	for s.Pending() > pending {
		select {
		case <-s.writer.progress:
		case <-s.ctx.Done():
			return s.Err()
		}
	}
	return nil
}

// Waited returns the time spent in [Store.Await].
func (s *Store) Waited() time.Duration { return s.writer.waited }

func (s *Store) commit(b *Buffer) error {
	w := &s.writer
	if err := s.applyAll(b); err != nil {
		return err
	}
	b.reset()
	select {
	case w.spare <- b:
	default:
	}
	w.lastWrite = time.Now()
	w.committed.Add(1)
	select {
	case w.progress <- struct{}{}:
	default:
	}
	s.wake()
	return s.pace(false)
}

// pace holds the next buffer back while memory, the disk or compactions are behind. Unless told
// to flush, it lets small buffers gather in the memtable.
func (s *Store) pace(flush bool) error {
	if !flush && s.writer.unpaced < s.config.memtableBytes()/2 {
		return nil
	}
	s.writer.unpaced = 0
	for _, t := range s.tablets {
		if err := s.flush(t); err != nil {
			return err
		}
	}
	const maxRuns, maxDelay = 2 * deferredRuns, time.Second
	start := time.Now()
	for {
		runs := s.admitCompactions()
		awaitsCompaction := runs > maxRuns && time.Since(start) < maxDelay && s.Local()
		if !awaitsCompaction && !s.diskFull() {
			break
		}
		if !s.sleep(10 * time.Millisecond) {
			return s.Err()
		}
	}
	return nil
}

// diskFull reports whether the disk is beyond its bound for want of this store's uploads.
func (s *Store) diskFull() bool {
	return s.config.Files != nil && !s.config.Disk.MakeRoom(0) && len(s.fs.Unsent(liveDir, time.Now())) > 0
}

// sleep returns false if the store ends first.
func (s *Store) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.ctx.Done():
		return false
	}
}
