// Package memory sets Go's memory limit by the state budget, so that garbage takes no more room
// than the budget leaves it, and bounds what sources read ahead.
//
// The collector belongs to the process, so workers in one process share one governor. It stands
// aside when GOMEMLIMIT is set.
package memory

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
	"time"
)

// allowance is for buffers and whatever else is not state. With the program's own
// code it keeps resident memory within the budget plus a quarter plus 64 MiB.
const allowance = 32 << 20

// InFlight returns the bytes that a worker's channels may hold, and its sources as much again.
func InFlight(stateBudget int64) int64 { return 8<<20 + stateBudget/32 }

// limitFor returns the soft limit. It gives way to a live heap that the budget does not
// bound, as with the Heap backend, where holding on to it would only burn CPU. A collection costs what
// there is to scan, so a heap of large records, which hold few pointers, needs little room for garbage.
func limitFor(budget, container, live, scannable int64) int64 {
	limit := budget + budget/4 + allowance
	if live > budget+allowance {
		garbage := min(live-budget, live/2, allowance/2+2*scannable)
		limit = max(limit, live+garbage+budget/4)
	}
	if container > 0 {
		limit = min(limit, container-container/10)
	}
	return limit
}

// A User is a worker's state engine, as the governor sees it.
type User struct {
	Budget int64
	// HotBytes returns the size of the state that is in memory.
	HotBytes func() int64
}

var governor struct {
	sync.Mutex
	budget, container int64
	users             []*User
	stop              func()
}

// Govern adds a user's budget until stop is called. container is the container's limit, or zero.
func Govern(user User, container int64) (stop func()) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	governor.Lock()
	defer governor.Unlock()
	governor.budget, governor.container = governor.budget+user.Budget, container
	governor.users = append(governor.users, &user)
	if len(governor.users) == 1 {
		governor.stop = start()
	}
	return func() {
		governor.Lock()
		defer governor.Unlock()
		governor.budget -= user.Budget
		governor.users = slices.DeleteFunc(governor.users, func(other *User) bool { return other == &user })
		if len(governor.users) == 0 {
			governor.stop()
		}
	}
}

// start and what it returns are called with the governor locked.
func start() (stop func()) {
	formerLimit := debug.SetMemoryLimit(limitFor(governor.budget, governor.container, 0, 0))
	pacer := newPacer()
	stopped := false
	var timer *time.Timer
	const every = 100 * time.Millisecond
	timer = time.AfterFunc(every, func() {
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(heap)
		live, scannable := int64(heap[0].Value.Uint64()), int64(heap[1].Value.Uint64())
		governor.Lock()
		defer governor.Unlock()
		if stopped {
			return
		}
		// Setting the limit stops the world, and reading it does not.
		if limit := limitFor(governor.budget, governor.container, live, scannable); limit != debug.SetMemoryLimit(-1) {
			debug.SetMemoryLimit(limit)
		}
		var state int64
		for _, user := range governor.users {
			state += user.HotBytes()
		}
		pacer.observe(live, state, int64(heap[2].Value.Uint64()))
		timer.Reset(every)
	})
	return func() {
		stopped = true
		timer.Stop()
		pacer.set(usualPercent)
		debug.SetMemoryLimit(formerLimit)
	}
}
