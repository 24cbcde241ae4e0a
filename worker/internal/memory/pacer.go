package memory

import (
	"os"
	"runtime/debug"
)

const (
	// usualPercent is Go's own: a collection begins when the heap has doubled.
	usualPercent = 100
	// smallestHeap is what Go takes any smaller heap for, when it applies the percentage.
	smallestHeap = 4 << 20
	// busyBytes is what a busy process allocates between two looks, and busyRoom the garbage that it may gather.
	busyBytes = 1 << 20
	busyRoom  = 32 << 20
	// roomPerState is the further garbage that it may gather for each byte of state in memory.
	roomPerState = 3
)

// pacer gives the heap more room for garbage while much is being made. A busy job whose state leaves most of its budget
// free would otherwise spend a tenth of its time on collections, and an idle one needs no room. The soft limit still holds.
type pacer struct {
	// overruled means that the user has set GOGC.
	overruled bool
	percent   int
	allocated int64
}

func newPacer() *pacer { return &pacer{overruled: os.Getenv("GOGC") != "", percent: usualPercent} }

// observe takes the live heap, the state in it, and all bytes that were ever allocated.
func (p *pacer) observe(live, state, allocated int64) {
	p.set(percentFor(live, state, allocated-p.allocated))
	p.allocated = allocated
}

func (p *pacer) set(percent int) {
	if !p.overruled && percent != p.percent {
		p.percent = percent
		debug.SetGCPercent(percent)
	}
}

// percentFor goes in steps, since each change stops the world.
func percentFor(live, state, allocatedLately int64) int {
	if allocatedLately < busyBytes {
		return usualPercent
	}
	const step = 25
	room := busyRoom + roomPerState*min(state, live)
	percent := int(100 * room / max(live, smallestHeap))
	return max(usualPercent, percent-percent%step)
}
