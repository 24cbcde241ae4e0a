package statebackend

import (
	"unsafe"

	"github.com/dustin/go-humanize"

	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/statebackend/internal/guest"
	"github.com/weirstream/weir/statebackend/internal/sorted"
)

// leastGuestBytes is a value that is quick to write and read again, however small the share.
const leastGuestBytes = 128 << 10

// welcome notes the use of a large value, and returns false if that is no guest yet.
func (b *Backend) welcome(entry unsafe.Pointer, item sorted.Key) (known bool) {
	g := b.guests.Find(entry, item)
	if g == nil {
		return false
	}
	// The time of the last tidying is near enough, and costs nothing to read.
	g.LastUsed = b.duties.lastTidy
	if b.used > b.limit {
		b.followShare() // it has grown, which is no reason to evict others
	}
	return true
}

// seat makes a large value a guest, if there is room.
func (b *Backend) seat(g guest.Guest) {
	seated := b.guests.Seat(g, b.guestBytes, b.duties.lastTidy)
	if seated {
		b.followShare()
	}
}

// noteReread counts a value that came from the cold tier, and warns when large ones do so all the time.
func (s *shelfBase) noteReread(size int64) {
	const often = 256
	if size < leastGuestBytes {
		return
	}
	s.largeRereads++
	if s.largeRereads%often == 0 {
		warning.Recurring("LargeValuesReread", s.b.task.Step, "Step %q is slow: the values of its state %q, such as one of %s, "+
			"do not all fit in memory, so each use reads a whole one. Raise the state's memory, or keep what grows in a list or map.",
			s.b.task.Step, s.info.Name, humanize.IBytes(uint64(size)))
	}
}
