// Package timer orders a task's timers: those in memory in a [Queue], and those only in the cold tier by their [Floors].
//
// No timer is due before both the head of the queue and the earliest floor.
//
// Everything here belongs to one goroutine.
package timer

// PlaceBytes is what a timer takes in the queue, stale places included.
const PlaceBytes = 24

// Place is a timer's place in the queue. It is stale if the slot no longer holds a timer of that time.
type Place struct {
	Time int64
	Slot uint32
}

// Queue is a heap with four children to a node, which then share a cache line.
type Queue []Place

// Push adds a place.
func (q *Queue) Push(timer Place) {
	heap := append(*q, timer)
	i := len(heap) - 1
	for i > 0 && heap[(i-1)/4].Time > timer.Time {
		heap[i], i = heap[(i-1)/4], (i-1)/4
	}
	heap[i], *q = timer, heap
}

// Pop removes the earliest place, which is at index 0.
func (q *Queue) Pop() {
	heap, last := *q, len(*q)-1
	heap[0] = heap[last]
	*q = heap[:last]
	if last > 0 {
		q.sink(0)
	} else if cap(heap) > 1<<16 {
		*q = nil
	}
}

func (q *Queue) sink(i int) {
	heap := *q
	timer := heap[i]
	for first := 4*i + 1; first < len(heap); first = 4*i + 1 {
		least := first
		for child := first + 1; child < min(first+4, len(heap)); child++ {
			if heap[child].Time < heap[least].Time {
				least = child
			}
		}
		if heap[least].Time >= timer.Time {
			break
		}
		heap[i], i = heap[least], least
	}
	heap[i] = timer
}

// Order makes a heap of any order.
func (q *Queue) Order() {
	for i := (len(*q)+2)/4 - 1; i >= 0; i-- {
		q.sink(i)
	}
}
