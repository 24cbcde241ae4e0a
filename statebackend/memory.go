package statebackend

import (
	"cmp"
	"math"

	"github.com/weirstream/weir/statebackend/internal/budget"
	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/guest"
)

// maxPendingBytes is how much of one map or list may wait to be written, which bounds the time that writing it takes.
const maxPendingBytes = 1 << 20

// memory is a task's account of its share of the budget.
type memory struct {
	// used is the size of the hot tier. Of that, leaving waits for its writes, and leavingUnsent for those in the open buffer.
	used, leaving, leavingUnsent int64
	// Eviction keeps the rest within limit. Beyond ceiling, the task waits for the writer.
	limit, ceiling int64
	evicts         bool
	// settledAt is the share that limit has come to fit, and zero while it is on its way down.
	settledAt int64
	// modest keeps the hot tier small while what leaves it stays away. The other two count since that was last judged.
	modest            bool
	evicted, returned int
	// editing is positive while user code holds a pointer into an entry.
	editing int
	turn    int
	guests  guest.Seats
	// guestBytes is the size from which a value in use becomes one of the guests.
	guestBytes int64

	buffer      *cold.Buffer
	bufferBytes int64
	maxPending  int

	account budget.Account
}

// buffersPerShare is the size of a share in write buffers.
const buffersPerShare = 20

// followShare moves toward the share that the budget has set, downward in steps so that no call has to evict much.
func (b *Backend) followShare() {
	e, share := b.engine, b.account.Share.Load()
	b.settledAt = share
	count := cmp.Or(e.shared.Tuning.WriteBufferCount, 2)
	b.maxPending = max(1, count-1)
	if e.switches.noHotTier {
		share = min(share, 256<<10)
	}
	// Larger buffers mean fewer runs to merge, so they get what the hot tier has no use for.
	chosen := min(share/buffersPerShare, 32<<20)
	if b.modest {
		chosen = max(chosen, min(share/8, 16<<20))
	}
	// Buffers hold at most half the share, however they are tuned.
	b.bufferBytes = cmp.Or(e.shared.Tuning.WriteBufferBytes, chosen)
	b.bufferBytes = max(1<<10, min(b.bufferBytes, share/int64(2*(count+2)), cold.MaxBufferBytes))
	b.account.BatchBytes.Store(b.bufferBytes)
	b.guestBytes = max(share/8, leastGuestBytes)
	guests := b.guests.Count(b.guestBytes, b.duties.lastTidy)
	b.evicts = !e.heap
	if !b.evicts {
		return
	}
	// Beside the buffers, there is the batch that Pebble is flushing, and the entries that wait to leave.
	target := max(share-int64(count+2)*b.bufferBytes, share/2)
	room := target
	if b.modest {
		target = min(target, max(share/4, modestAtLeast))
	}
	// Guests take at most half of the room for other entries.
	target, room = max(target, guests+target/2), max(room, guests+room/2)
	b.limit = max(target, min(b.limit, b.used-b.leaving)-min(b.bufferBytes/4, maxPendingBytes))
	b.ceiling = max(b.limit, room) + 2*b.bufferBytes
	if b.limit > target {
		b.settledAt = 0
	}
}

// heedShare lets a call that goes on for long give up memory that the budget has moved to other tasks.
func (b *Backend) heedShare() {
	if b.account.Share.Load() != b.settledAt {
		b.account.HotBytes.Store(b.used)
		b.followShare()
	}
}

// modestAtLeast is a hot tier that costs the garbage collector too little to be worth shrinking.
const modestAtLeast = 48 << 20

// judgeUse lets traffic that is written and never read pass through a small hot tier. Keeping it
// would save no write, since a checkpoint or an eviction writes it anyway, and would slow every
// garbage collection. A few returns are enough to take the whole share, and it takes long to give it up.
func (b *Backend) judgeUse() {
	const fewest, oneIn = 1024, 16
	entries := 0
	for _, s := range b.shelves {
		entries += s.entries()
	}
	switch {
	case b.returned > fewest && b.returned*oneIn > b.evicted:
		b.modest = false
	case b.evicted > max(entries, fewest*oneIn):
		b.modest = !b.engine.switches.noAdaptation
	default:
		return
	}
	b.evicted, b.returned = 0, 0
}

// makeRoom is called wherever the hot tier may have grown.
func (b *Backend) makeRoom() {
	if b.used > b.limit {
		b.relieve()
	}
}

func (b *Backend) relieve() {
	if b.editing > 0 {
		return
	}
	if b.draining != nil {
		// Nothing newer than the cut may be written, so eviction has to wait for the drain.
		if b.used < b.ceiling {
			b.drain(16)
			return
		}
		b.finishDrain()
	}
	b.reap(8)
	b.heedShare()
	if b.used-b.leaving > b.limit && b.used > b.duties.askedAt {
		// Memory that other tasks leave unused is worth asking for before anything is evicted.
		b.account.HotBytes.Store(b.used)
		b.engine.budget.Rebalance()
		b.followShare()
		b.duties.askedAt = b.used + b.used/8
	}
	// The hand may find nothing for a long way, so it goes only so far in vain.
	for tries := 0; b.used-b.leaving > b.limit && tries < 4; tries++ {
		before := b.used - b.leaving
		b.victim().evict()
		if b.used > b.ceiling && b.used-b.leaving < before {
			tries = 0
		}
	}
	if b.leavingUnsent >= b.bufferBytes && b.store.Pending() < b.maxPending {
		b.submit()
	}
	for b.used > b.ceiling && b.leaving > 0 && !b.reap(64) {
		before := b.used
		b.awaitOne()
		b.reap(64)
		if b.used >= before {
			return
		}
	}
}

// victim returns the largest shelf, and now and then another, in case the largest has nothing to give.
func (b *Backend) victim() anyShelf {
	b.turn++
	if b.turn%16 == 0 {
		if s := b.shelves[b.turn/16%len(b.shelves)]; s.base().bytes > b.limit/16 {
			return s
		}
	}
	largest := b.shelves[0]
	for _, s := range b.shelves[1:] {
		if s.base().bytes > largest.base().bytes {
			largest = s
		}
	}
	return largest
}

func (b *Backend) reap(most int) (more bool) {
	if b.leaving == 0 {
		return false
	}
	for _, s := range b.shelves {
		more = s.reap(most) || more
	}
	return more
}

// openBuffer makes sure of a buffer with room, and returns its ticket. A full one takes more
// while the writer is behind, so that a record seldom has to wait.
func (b *Backend) openBuffer() uint32 {
	if b.bufferFull() && (b.store.Pending() < b.maxPending || b.buffer.Len() >= 2*b.bufferBytes) {
		b.submit()
	}
	if b.buffer == nil {
		b.buffer = b.store.NewBuffer()
	}
	return b.store.NextTicket()
}

func (b *Backend) bufferFull() bool { return b.buffer != nil && b.buffer.Len() >= b.bufferBytes }

// put buffers a row of a map or list, of which one entry may have many.
func (b *Backend) put(key, value []byte, replaces bool) {
	b.openBuffer()
	b.buffer.Put(key, value, replaces)
}

func (b *Backend) submit() {
	must(b.store.Await(b.maxPending - 1))
	b.send()
}

func (b *Backend) send() {
	if b.buffer != nil {
		b.store.Submit(b.buffer)
		b.buffer, b.leavingUnsent = nil, 0
	}
}

// awaitOne waits for the oldest buffer that is not committed.
func (b *Backend) awaitOne() {
	if b.store.Pending() == 0 {
		b.send()
	}
	must(b.store.Await(max(0, b.store.Pending()-1)))
}

// sync waits until reads of the cold tier see all that was written.
func (b *Backend) sync() {
	b.send()
	must(b.store.Await(0))
}

// writesAhead reports whether the changes to a large map or list are likely to be written at all.
func (b *Backend) writesAhead() bool {
	return b.task.Files != nil || b.limit != math.MaxInt64 && b.used > b.limit/2
}

// loadLimit is the size up to which a map or list is loaded whole when it is iterated.
func (b *Backend) loadLimit() int64 { return min(b.bufferBytes/2, maxPendingBytes) }
