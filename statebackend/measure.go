package statebackend

import (
	"time"
	"unsafe"
)

const (
	// costlyFrom is the size from which measuring a value may take longer than changing it.
	costlyFrom = 16 << 10
	// checkedFrom is the size in memory from which a value may be past the limit once it is encoded.
	checkedFrom = MaxValueBytes / 16
)

// gauge spaces out the work on a state's large values that takes time by their size.
// What it lets pass is still measured, and refused, when it is written.
type gauge struct {
	measuring, checking ration
	// checkAt is the size in memory at which a value is next encoded, whatever the time.
	checkAt int64
}

// A ration keeps some work to a small part of the time.
type ration struct{ next time.Duration }

var processStart = time.Now()

func uptime() time.Duration { return time.Since(processStart) }

func (r *ration) allows(now time.Duration) bool { return now >= r.next }

func (r *ration) spend(since time.Duration) {
	const oneIn = 32
	r.next = since + oneIn*(uptime()-since)
}

// measure returns the bytes that v refers to. It refuses a value past the limit.
func (c *coder[T]) measure(v *T, id []byte) int64 {
	if c.flat {
		return 0
	}
	size := int64(c.HeapSize(v))
	c.checkLimit(v, size, id)
	return size
}

// remeasure is measure for a value that took that much before a change. It may put a large one off.
func (c *coder[T]) remeasure(v *T, before int64, id []byte) (size int64, measured bool) {
	if before < costlyFrom || c.flat {
		return c.measure(v, id), true
	}
	now := uptime()
	if !c.measuring.allows(now) {
		return before, false
	}
	size = int64(c.HeapSize(v))
	c.measuring.spend(now)
	c.checkLimit(v, size, id)
	return size, true
}

// checkLimit encodes a large value when, going by the last one, it may have reached the limit, and now and then.
func (c *coder[T]) checkLimit(v *T, size int64, id []byte) {
	size += int64(unsafe.Sizeof(*v))
	if size < checkedFrom {
		return
	}
	now := uptime()
	if size < c.checkAt && (size < MaxValueBytes/2 || !c.checking.allows(now)) {
		return
	}
	encoded := int64(len(c.encode(make([]byte, 0, min(size, MaxValueBytes)), v, 0, id)))
	c.checking.spend(now)
	c.checkAt = max(size*MaxValueBytes/encoded, size+size/64)
}
