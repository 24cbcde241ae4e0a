package memory

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/worker/graph"
)

const (
	// chunksPerSplit is how many a split may have between its reader and its task's steps.
	chunksPerSplit = 3
	// leastChunkBytes and mostChunkBytes bound the size at which a chunk is full.
	leastChunkBytes = 16 << 10
	mostChunkBytes  = 512 << 10
	// largeChunk has ended on a record that is larger than a chunk should be.
	largeChunk = 2 * mostChunkBytes
)

// patience is how long a read counts as about to deliver, until its source's first record and from then on.
// After that its reader is taken to be waiting for input, which is likely only in an endless source.
type patience struct{ atFirst, later time.Duration }

var (
	ifBounded = patience{time.Second, 5 * time.Second}
	ifEndless = patience{50 * time.Millisecond, 500 * time.Millisecond}
)

// ReadAhead bounds the bytes that one worker's sources have read and its tasks have not yet passed on.
// It is safe for concurrent use.
//
// A reader waits only for chunks of its own source that are sure to move on, and for channels. So a split
// that pauses for a slower one never holds that one up.
type ReadAhead struct {
	// share is each source's part of the budget.
	share int64

	mu      sync.Mutex
	sources map[string]*source
	// overdrawn is what channels hold beyond their own budget.
	overdrawn int64
}

type source struct {
	splits int
	// taken is the bytes that splits hold or have reserved, and moving the same without those of paused ones.
	taken, moving int64
	// chunkBytes is the size of the latest chunk with records. Until there is one, splits begin one by one,
	// and one more at a time for each miss: a read that has brought nothing in time.
	chunkBytes, misses int64
	waiting            []*Split
}

// NewReadAhead divides a budget among a job's sources.
func NewReadAhead(budget int64, job *graph.Graph) *ReadAhead {
	r := &ReadAhead{sources: map[string]*source{}}
	for _, node := range job.Nodes {
		if node.Source != nil {
			r.sources[node.Name] = &source{}
		}
	}
	r.share = budget / int64(max(len(r.sources), 1))
	return r
}

// Overdrawn takes note of large records in channels, which then count against the reading of more.
func (r *ReadAhead) Overdrawn(change int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.overdrawn += change
	for _, s := range r.sources {
		r.admit(s)
	}
}

// admit lets waiting readers go on, in the order in which they came.
func (r *ReadAhead) admit(s *source) {
	s.waiting = slices.DeleteFunc(s.waiting, func(split *Split) bool {
		if !r.mayRead(split) {
			return false
		}
		split.update(func() { split.reserved = split.expected() })
		split.admitted <- struct{}{}
		return true
	})
}

func (r *ReadAhead) mayRead(split *Split) bool {
	expected, held := split.expected(), split.source.moving
	switch large := expected >= largeChunk; {
	case split.paused && (split.held > 0 || large):
		return false // it would lie about for long
	case expected == 0:
		return true // it has found nothing lately, and waiting here would pass for more of that
	case split.source.chunkBytes == 0:
		return held <= split.source.misses
	case large && held+r.overdrawn > 0 && !split.hurried:
		held = split.source.taken + r.overdrawn // the chunks of paused splits count, unless only they are left
	}
	// Decoding takes copies, so a record that is larger than the share is read alone, while the last crosses its channel.
	return held < max(r.share, expected)
}

// Split is one open split's account. Its reader calls [Split.Reserve] and [Split.Read] in turn.
type Split struct {
	of       *ReadAhead
	source   *source
	admitted chan struct{}
	patience patience
	expiry   *time.Timer

	reserved, held int64
	// last is the size of the split's own latest chunk, or -1.
	last                    int64
	paused, hurried, closed bool
}

// Open starts the account of a split.
func (r *ReadAhead) Open(sourceName string, endless bool) *Split {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := &Split{of: r, source: r.sources[sourceName], admitted: make(chan struct{}, 1), last: -1}
	s.patience = ifBounded
	if endless {
		s.patience = ifEndless
	}
	s.source.splits++
	return s
}

func (s *Split) expected() int64 {
	if s.last < 0 {
		return max(s.source.chunkBytes, 1)
	}
	return s.last
}

// count adds the split to its source's sums, or with a sign of -1 takes it out.
func (s *Split) count(sign int64) {
	if s.closed {
		return
	}
	bytes := sign * (s.reserved + s.held)
	s.source.taken += bytes
	if !s.paused {
		s.source.moving += bytes
	}
}

// update keeps the source's sums in step with a change to the split.
func (s *Split) update(change func()) {
	s.count(-1)
	change()
	s.count(1)
}

// settle makes a change that may let readers go on.
func (s *Split) settle(change func()) {
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	s.update(change)
	s.of.admit(s.source)
}

// Reserve waits until the split may read a chunk, and returns the bytes at which that is full. It fails if ctx ends.
func (s *Split) Reserve(ctx context.Context) (fullAt int, err error) {
	s.settle(func() { s.source.waiting = append(s.source.waiting, s) })
	select {
	case <-s.admitted:
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	lasts := s.patience.later
	if s.source.chunkBytes == 0 {
		lasts = s.patience.atFirst
	}
	s.expiry = time.AfterFunc(lasts, func() { s.settle(s.miss) })
	even := s.of.share / int64(chunksPerSplit*max(s.source.splits, 1))
	return int(min(max(even, leastChunkBytes), mostChunkBytes)), nil
}

func (s *Split) miss() {
	s.reserved = 0
	s.source.misses++
}

// Read puts the bytes of the chunk that was read in the place of the reservation.
func (s *Split) Read(bytes int) {
	s.expiry.Stop()
	s.settle(func() {
		s.last = int64(bytes)
		if bytes == 0 {
			s.miss()
			return
		}
		s.reserved, s.held, s.source.chunkBytes = 0, s.held+s.last, s.last
	})
}

// Emitted says that the task has passed a chunk on.
func (s *Split) Emitted(bytes int) { s.settle(func() { s.held -= int64(bytes) }) }

// Pause says whether the task is leaving the split's chunks where they are. Only the task calls it.
func (s *Split) Pause(paused bool) {
	if paused != s.paused {
		s.settle(func() { s.paused = paused })
	}
}

// Hurry says whether a barrier waits for the split to read on. Channels behind that barrier cannot drain
// meanwhile, so what they hold must not keep it from reading. Only the task calls it.
func (s *Split) Hurry(hurried bool) {
	if hurried != s.hurried {
		s.settle(func() { s.hurried = hurried })
	}
}

// Close ends the account, with whatever it holds.
func (s *Split) Close() {
	s.settle(func() {
		s.closed = true
		s.source.splits--
		s.source.waiting = slices.DeleteFunc(s.source.waiting, func(each *Split) bool { return each == s })
	})
}
