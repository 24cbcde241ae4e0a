package statebackend

import (
	"errors"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
	"github.com/weirstream/weir/statebackend/internal/hashed"
	"github.com/weirstream/weir/statebackend/internal/timer"
	"github.com/weirstream/weir/statebackend/internal/ttl"
)

// Domain is a kind of time.
type Domain uint8

// The domains. Their numbers are the state IDs of their rows.
const (
	EventTime Domain = iota
	ProcessingTime
)

// Timer is a timer of the current key. Namespace lasts until the next PopTimer.
type Timer struct {
	Domain    Domain
	Time      int64
	Namespace []byte
}

type timerEntry = hashed.Entry[struct{}]

// timers holds those of one domain. An entry's id is its time followed by the id of its key and namespace.
type timers struct {
	shelf[struct{}]
	queue  timer.Queue
	floors timer.Floors
	// typical follows the times that the eviction hand passes.
	typical float64
	popped  []byte
}

func newTimers(b *Backend, domain Domain) *timers {
	t := &timers{floors: timer.NewFloors(b.groups)}
	t.b, t.info, t.layout = b, &checkpoint.StateInfo{Name: coldrow.TimerNames[domain], ID: uint16(domain)}, t
	t.evictor = t
	b.shelves = append(b.shelves, &t.shelf)
	return t
}

func hashTimer(keyHash uint64, time int64, namespace []byte) uint64 {
	mixed := uint64(time) * 0x9e3779b97f4a7c15
	return keyHash ^ hashNamespace(namespace) ^ (mixed^mixed>>29)*0xbf58476d1ce4e5b9>>32
}

// seek returns the entry for a timer of the current key, or nil, and leaves its id and hash in the shelf.
func (t *timers) seek(time int64, namespace []byte) *timerEntry {
	b := t.b
	if len(b.id) == 0 {
		panic(errors.New("a timer was used with no current key; use timers in a keyed step, while a record or a timer is processed"))
	}
	t.id = coldrow.AppendField(append(coldrow.AppendTime(t.id[:0], time), b.id[:len(b.id)-1]...), namespace)
	t.hash = hashTimer(b.hash, time, namespace)
	return t.hot.Find(t.hash, t.id)
}

// SetTimer sets a timer for the current key, unless it has that very one.
func (b *Backend) SetTimer(d Domain, time int64, namespace []byte) {
	t := b.timers[d]
	time = min(time, eventtime.End-1)
	e := t.seek(time, namespace)
	if e == nil {
		e = t.insert(t.hash, t.id)
	} else if e.Flags&present != 0 {
		return
	}
	t.touch(e)
	t.enqueue(e, time)
	b.makeRoom()
}

func (t *timers) enqueue(e *timerEntry, time int64) {
	e.Time, e.Flags = time, e.Flags|present
	t.resize(e, timer.PlaceBytes)
	if len(t.queue) > 2*t.hot.Len()+1024 {
		t.requeue()
	} else {
		t.queue.Push(timer.Place{Time: time, Slot: e.Slot()})
	}
}

// requeue rids the queue of timers that were deleted or evicted.
func (t *timers) requeue() {
	t.queue = make(timer.Queue, 0, t.hot.Len())
	for chunk := range t.hot.Chunks() {
		t.hot.Visit(chunk, func(e *timerEntry) {
			if e.Flags&present != 0 {
				t.queue = append(t.queue, timer.Place{Time: e.Time, Slot: e.Slot()})
			}
		})
	}
	t.queue.Order()
}

// DeleteTimer removes a timer of the current key, if it has it.
func (b *Backend) DeleteTimer(d Domain, time int64, namespace []byte) {
	t := b.timers[d]
	time = min(time, eventtime.End-1)
	switch e := t.seek(time, namespace); {
	case e != nil && e.Flags&present != 0:
		t.erase(e)
	case e == nil && t.mayBeStored(t.hash, t.id):
		t.erase(t.insert(t.hash, t.id))
		b.makeRoom()
	}
}

func (t *timers) erase(e *timerEntry) {
	t.touch(e)
	if t.mayBeStored(e.Hash, t.hot.ID(e)) {
		e.Flags |= stored
	}
	t.discard(e)
}

func (t *timers) allHot() bool { return t.floors.Earliest() == eventtime.End }

// mayBeStored reports whether a timer may have a row that was never loaded.
func (t *timers) mayBeStored(hash uint64, id []byte) bool {
	return !t.allHot() && t.floors.Covers(t.b.groupOf(hash), id)
}

// first returns the earliest hot timer, or nil.
func (t *timers) first() *timerEntry {
	for len(t.queue) > 0 {
		if e := t.hot.At(t.queue[0].Slot); e != nil && e.Flags&present != 0 && e.Time == t.queue[0].Time {
			return e
		}
		t.queue.Pop()
	}
	return nil
}

// NextTimer returns a time before which no timer is due, or eventtime.End. It may be too early;
// once PopTimer has returned false it lies after upTo.
func (b *Backend) NextTimer(d Domain) int64 {
	t := b.timers[d]
	if e := t.first(); e != nil {
		return min(e.Time, t.floors.Earliest())
	}
	return t.floors.Earliest()
}

// PopTimer removes the earliest timer, if it is due at upTo, and makes its key current.
func (b *Backend) PopTimer(d Domain, upTo int64) (Timer, bool) {
	t := b.timers[d]
	e := t.first()
	for t.coldComesFirst(e, upTo) {
		t.refill()
		e = t.first()
	}
	if e == nil || e.Time > upTo {
		return Timer{}, false
	}
	t.queue.Pop()
	time := e.Time
	t.popped = append(t.popped[:0], t.hot.ID(e)[8:]...)
	t.erase(e)
	key, rest, _ := coldrow.CutField(t.popped)
	namespace, _, _ := coldrow.CutField(rest)
	eventTime := time
	if d == ProcessingTime {
		eventTime = max(b.watermark, ttl.BeforeAnyWatermark)
	}
	b.SetKey(key, keygroup.Hash(key), eventTime)
	return Timer{Domain: d, Time: time, Namespace: namespace}, true
}

// coldComesFirst reports whether a timer that is due at upTo may be only in the cold tier, and earlier than the first hot one.
func (t *timers) coldComesFirst(first *timerEntry, upTo int64) bool {
	floor := t.floors.Earliest()
	if t.allHot() || floor > upTo {
		return false
	}
	return first == nil || floor < first.Time
}
