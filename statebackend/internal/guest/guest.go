// Package guest chooses the large values that stay in a task's memory while they are in use.
//
// A guest is a value or map item that is large beside the task's share. It stays, beyond the share if need be,
// and is written only for checkpoints. Otherwise each use would read and write all of it.
// After [Seats.Count] there are at most [Few] guests, or some more that together are small.
//
// [Seats] belong to one goroutine, and read no clock.
package guest

import (
	"slices"
	"time"
	"unsafe"

	"github.com/weirstream/weir/statebackend/internal/sorted"
)

const (
	// Few is the number of seats for guests of any size.
	Few        = 4
	most       = 16
	smallBytes = 32 << 20
	// A guest that is not used gives its seat to another after yields, and goes after leaves.
	yields, leaves = 5 * time.Second, time.Minute
)

// Guest is one large value.
type Guest struct {
	// Entry is the address of its entry in the hot tier, and Item its key if that is a map's.
	Entry unsafe.Pointer
	Item  sorted.Key
	// Size is zero once the value is gone.
	Size     func() int64
	LastUsed time.Time
}

// Seats holds a task's guests. Its calls take large, the size from which a value becomes one.
type Seats []Guest

// Find returns a guest, or nil.
func (s Seats) Find(entry unsafe.Pointer, item sorted.Key) *Guest {
	for i := range s {
		if g := &s[i]; g.Entry == entry && g.Item == item {
			return g
		}
	}
	return nil
}

// BytesIn returns what the guests of one entry take.
func (s Seats) BytesIn(entry unsafe.Pointer) (bytes int64) {
	for _, g := range s {
		if g.Entry == entry {
			bytes += g.Size()
		}
	}
	return bytes
}

// Seat adds a guest that is used now, if there is room.
func (s *Seats) Seat(g Guest, large int64, now time.Time) (seated bool) {
	if len(*s) >= Few {
		s.dismiss(large, now, yields)
	}
	if len(*s) >= most {
		return false
	}
	g.LastUsed = now
	*s = append(*s, g)
	return true
}

// Count returns what the guests take, after it has turned away those that there is no room for.
func (s *Seats) Count(large int64, now time.Time) (bytes int64) {
	s.dismiss(large, now, leaves)
	for i, g := range *s {
		size := g.Size()
		if i >= Few && bytes+size > smallBytes {
			*s = slices.Delete(*s, i, len(*s))
			break
		}
		bytes += size
	}
	return bytes
}

func (s *Seats) dismiss(large int64, now time.Time, unusedFor time.Duration) {
	*s = slices.DeleteFunc(*s, func(g Guest) bool {
		return g.Size() < large/2 || now.Sub(g.LastUsed) > unusedFor
	})
}
