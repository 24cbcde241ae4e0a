package statebackend

import (
	"slices"
	"time"
	"unsafe"

	"github.com/dustin/go-humanize"

	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/statebackend/internal/sorted"
)

const (
	// A task has seats for a few guests of any size, and for some more while together they are small.
	fewGuests, mostGuests = 4, 16
	smallGuestsBytes      = 32 << 20
	// leastGuestBytes is a value that is quick to write and read again, however small the share.
	leastGuestBytes = 128 << 10
	// A guest that is not used gives its seat to another after guestYields, and leaves after guestLeaves.
	guestYields, guestLeaves = 5 * time.Second, time.Minute
)

// A guest is a value or map item that is large beside the task's share, and in use. It stays in memory, beyond
// the share if need be, and is written only for checkpoints. Otherwise each use would read and write all of it.
type guest struct {
	// entry is the address of its table entry, and item its key if that is a map's.
	entry unsafe.Pointer
	item  sorted.Key
	// size is zero once the value is gone.
	size     func() int64
	lastUsed time.Time
}

func (b *Backend) guestAt(entry unsafe.Pointer, item sorted.Key) *guest {
	for i := range b.guests {
		if g := &b.guests[i]; g.entry == entry && g.item == item {
			return g
		}
	}
	return nil
}

// welcome notes the use of a large value, and returns false if that is no guest yet.
func (b *Backend) welcome(entry unsafe.Pointer, item sorted.Key) (known bool) {
	g := b.guestAt(entry, item)
	if g == nil {
		return false
	}
	// The time of the last tidying is near enough, and costs nothing to read.
	g.lastUsed = b.duties.lastTidy
	if b.used > b.limit {
		b.followShare() // it has grown, which is no reason to evict others
	}
	return true
}

// seat makes a large value a guest, if there is room.
func (b *Backend) seat(g guest) {
	if len(b.guests) >= fewGuests {
		b.dismissGuests(guestYields)
	}
	if len(b.guests) < mostGuests {
		g.lastUsed = b.duties.lastTidy
		b.guests = append(b.guests, g)
		b.followShare()
	}
}

func (b *Backend) dismissGuests(unusedFor time.Duration) {
	b.guests = slices.DeleteFunc(b.guests, func(g guest) bool {
		return g.size() < b.guestBytes/2 || b.duties.lastTidy.Sub(g.lastUsed) > unusedFor
	})
}

// countGuests returns what the guests take, after it has turned away those that there is no room for.
func (b *Backend) countGuests() (bytes int64) {
	b.dismissGuests(guestLeaves)
	for i, g := range b.guests {
		size := g.size()
		if i >= fewGuests && bytes+size > smallGuestsBytes {
			b.guests = slices.Delete(b.guests, i, len(b.guests))
			break
		}
		bytes += size
	}
	return bytes
}

// noteReread counts a value that came from the cold tier, and warns when large ones do so all the time.
func (s *shelfBase) noteReread(size int64) {
	const often = 256
	if size < leastGuestBytes {
		return
	}
	if s.largeRereads++; s.largeRereads%often == 0 {
		warning.Recurring("LargeValuesReread", s.b.task.Step, "Step %q is slow: the values of its state %q, such as one of %s, "+
			"do not all fit in memory, so each use reads a whole one. Raise the state's memory, or keep what grows in a list or map.",
			s.b.task.Step, s.info.Name, humanize.IBytes(uint64(size)))
	}
}

// guestsIn returns what the guests of one entry take.
func (b *Backend) guestsIn(entry unsafe.Pointer) (bytes int64) {
	for _, g := range b.guests {
		if g.entry == entry {
			bytes += g.size()
		}
	}
	return bytes
}
