package statebackend

import (
	"iter"
	"math"
	"unsafe"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend/internal/hashed"
)

// segmentBytes is the size at which a row of a list ends.
const segmentBytes = 32 << 10

// List holds a list per key and namespace. It takes ownership of what it is given.
//
// Each write adds rows, called segments, whose numbers come from one counter of the task. So
// appending needs nothing of what the list already holds.
type List[T any] struct {
	shelf[hotList[T]]
	coder coder[T]
	// generations counts the lists begun.
	generations uint64
	segment     []byte
}

type element[T any] struct {
	value T
	stamp int64
}

// hotList is a list, or the end of one.
type hotList[T any] struct {
	// elements only ever grows in place, so a loop may keep it. The first written of them are in segments.
	elements []element[T]
	written  int
	// partial says that the cold tier has earlier elements: those in segments below firstSegment, unless that is zero.
	firstSegment uint64
	generation   uint64
	pending      int32
	partial      bool
	// cleared says that the cold tier's segments are yet to be deleted.
	cleared bool
	// large spares a second try at loading the list whole.
	large bool
}

// NewList declares a List.
func NewList[T any](b *Backend, spec Spec, c codec.Codec[T]) *List[T] {
	l := &List[T]{}
	l.coder = newCoder(c, &l.shelfBase)
	l.declare(b, spec, checkpoint.StateInfo{Kind: "List", Value: c.Info}, l.coder.mutable(), l)
	return l
}

// open returns the current entry. Unless told to create one, it returns nil for a list that is surely empty.
func (l *List[T]) open(create bool) *hashed.Entry[hotList[T]] {
	e := l.find()
	if e != nil {
		return e
	}
	mayBeCold := l.mayBeCold(l.hash)
	if !mayBeCold && !create {
		return nil
	}
	e = l.create(mayBeCold)
	l.begin(e, mayBeCold)
	return e
}

func (l *List[T]) begin(e *hashed.Entry[hotList[T]], partial bool) {
	l.generations++
	e.Payload = hotList[T]{partial: partial, generation: l.generations}
	if partial {
		e.Flags |= present
	}
}

func (l *List[T]) sizeOf(e *hashed.Entry[hotList[T]], el *element[T]) int64 {
	// A slice that grows by appending has some room to spare.
	return int64(unsafe.Sizeof(*el))*5/4 + l.coder.measure(&el.value, l.hot.ID(e))
}

// Append adds an element at the end.
func (l *List[T]) Append(v T) { l.push(l.open(true), element[T]{v, l.restamp(eventtime.None)}) }

func (l *List[T]) push(e *hashed.Entry[hotList[T]], el element[T]) {
	l.touch(e)
	list := &e.Payload
	list.elements = append(list.elements, el)
	size := l.sizeOf(e, &list.elements[len(list.elements)-1])
	l.resize(e, e.Size+size)
	e.Flags |= present
	list.pending = int32(min(int64(list.pending)+size, math.MaxInt32))
	if list.pending > maxPendingBytes {
		l.writeAhead(e)
	}
	l.b.makeRoom()
}

// Set replaces the elements.
func (l *List[T]) Set(values []T) {
	l.Clear()
	for _, v := range values {
		l.Append(v)
	}
}

// Clear removes all elements, without reading them.
func (l *List[T]) Clear() {
	if e := l.open(false); e != nil && e.Flags&present != 0 {
		l.empty(e)
		l.discard(e)
	}
}

func (l *List[T]) empty(e *hashed.Entry[hotList[T]]) {
	l.touch(e)
	l.begin(e, false)
	e.Payload.cleared = e.Flags&stored != 0
	l.resize(e, 0)
}

// All yields copies of the elements that the list held when the loop began. Clear and Set end the loop.
func (l *List[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) { l.each(l.coder.mutable(), yield) }
}

// PeekAll is All without the copying, for a caller that changes nothing in place.
func (l *List[T]) PeekAll() iter.Seq[T] {
	return func(yield func(T) bool) { l.each(false, yield) }
}

func (l *List[T]) each(copies bool, yield func(T) bool) {
	e := l.open(false)
	if e == nil {
		return
	}
	if l.life.RefreshOnRead {
		l.refresh(e)
	} else if e.Payload.partial && !e.Payload.large {
		l.load(e, l.b.loadLimit())
	}
	// The entry's place stays valid memory even if the list is cleared, and generations never repeat.
	list, visit := e.Payload, l.b.visit
	show := func(elements []element[T], copies bool) bool {
		for i := range elements {
			if l.hidden(elements[i].stamp) {
				continue
			}
			v := elements[i].value
			if copies {
				v = l.coder.Clone(v)
			}
			if !yield(v) {
				return false
			}
			l.needVisit(visit)
			if e.Payload.generation != list.generation {
				return false
			}
		}
		return true
	}
	for next, end := uint64(0), l.coldEnd(e); list.partial && next < end; {
		var elements []element[T]
		elements, next, _ = l.readSegments(e, next, end, 8*segmentBytes)
		if !show(elements, false) {
			return
		}
	}
	show(list.elements, copies)
}
