package statebackend

// queuedBytes is what a timer takes in the queue, stale places included.
const queuedBytes = 24

// queued is a timer's place in the queue. It is stale if the slot no longer holds a timer of that time.
type queued struct {
	time int64
	slot uint32
}

// timerQueue is a heap with four children to a node, which then share a cache line.
type timerQueue []queued

func (q *timerQueue) push(timer queued) {
	heap := append(*q, timer)
	i := len(heap) - 1
	for i > 0 && heap[(i-1)/4].time > timer.time {
		heap[i], i = heap[(i-1)/4], (i-1)/4
	}
	heap[i], *q = timer, heap
}

func (q *timerQueue) pop() {
	heap, last := *q, len(*q)-1
	heap[0] = heap[last]
	if *q = heap[:last]; last > 0 {
		q.sink(0)
	} else if cap(heap) > 1<<16 {
		*q = nil
	}
}

func (q *timerQueue) sink(i int) {
	heap := *q
	timer := heap[i]
	for first := 4*i + 1; first < len(heap); first = 4*i + 1 {
		least := first
		for child := first + 1; child < min(first+4, len(heap)); child++ {
			if heap[child].time < heap[least].time {
				least = child
			}
		}
		if heap[least].time >= timer.time {
			break
		}
		heap[i], i = heap[least], least
	}
	heap[i] = timer
}

// order makes a heap of any order.
func (q *timerQueue) order() {
	for i := (len(*q)+2)/4 - 1; i >= 0; i-- {
		q.sink(i)
	}
}
