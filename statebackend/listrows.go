package statebackend

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
	"github.com/weirstream/weir/statebackend/internal/hashed"
)

// coldEnd returns the number above those of the segments that a partial list lacks.
func (l *List[T]) coldEnd(e *hashed.Entry[hotList[T]]) uint64 {
	if e.Payload.firstSegment != 0 {
		return e.Payload.firstSegment
	}
	return l.b.nextSegment
}

// readSegments decodes segments from the one numbered from until they take that much memory. next is end once none is left.
func (l *List[T]) readSegments(e *hashed.Entry[hotList[T]], from, end uint64, most int64) (elements []element[T], next uint64, size int64) {
	l.counts.coldReads++
	prefix, id := l.prefixOf(nil, e), l.hot.ID(e)
	bound := func(segment uint64) []byte { return binary.BigEndian.AppendUint64(slices.Clip(prefix), segment) }
	next = end
	must(l.b.store.Scan(bound(from), bound(end), func(at cold.Cursor) (bool, error) {
		if len(at.Key()) != len(prefix)+8 {
			return false, l.errorAt(id, coldrow.ErrMalformed)
		}
		if size >= most {
			next = binary.BigEndian.Uint64(at.Key()[len(prefix):])
			return false, nil
		}
		data, err := at.ValueAndErr()
		if err != nil {
			return false, err
		}
		segment, err := coldrow.ParseValue(data)
		for rest := segment.Payload; err == nil && len(rest) > 0; {
			var value coldrow.Value
			value, rest, err = coldrow.CutElement(rest)
			if err == nil {
				elements = append(elements, element[T]{})
				el := &elements[len(elements)-1]
				el.stamp, err = l.coder.decodeParsed(value, &el.value, id)
				size += l.sizeOf(e, el)
			}
		}
		return true, err
	}))
	return elements, next, size
}

// load makes a partial list whole, if what it lacks takes no more than that.
func (l *List[T]) load(e *hashed.Entry[hotList[T]], most int64) {
	list, end := &e.Payload, l.coldEnd(e)
	elements, next, size := l.readSegments(e, 0, end, most)
	list.large = next < end
	if list.large {
		return
	}
	list.written += len(elements)
	list.elements, list.partial = append(elements, list.elements...), false
	l.resize(e, e.Size+size)
	if len(list.elements) == 0 && e.Flags&dirty == 0 {
		e.Flags &^= present
	}
}

// refresh extends the life of all elements. They get new rows, so the list has to fit in memory.
func (l *List[T]) refresh(e *hashed.Entry[hotList[T]]) {
	if e.Payload.partial {
		l.load(e, math.MaxInt64)
	}
	if !slices.ContainsFunc(e.Payload.elements, func(el element[T]) bool { return l.refreshes(el.stamp) }) {
		return
	}
	l.touch(e)
	list := &e.Payload
	list.elements = slices.Clone(list.elements)
	for i, el := range list.elements {
		if l.refreshes(el.stamp) {
			list.elements[i].stamp = l.restamp(el.stamp)
		}
	}
	list.written, list.firstSegment, list.cleared = 0, 0, e.Flags&stored != 0
}

func (l *List[T]) writeRows(e *hashed.Entry[hotList[T]]) (partly bool) {
	b, list := l.b, &e.Payload
	if list.cleared {
		b.buffer.Clear(l.rowKey(e))
	}
	latest := eventtime.None
	l.segment = l.segment[:0]
	for i := list.written; i < len(list.elements); i++ {
		el := &list.elements[i]
		b.rowValue = l.coder.encode(b.rowValue[:0], &el.value, el.stamp, l.hot.ID(e))
		l.segment, latest = coldrow.AppendField(l.segment, b.rowValue), max(latest, l.life.Expiry.Effective(el.stamp))
		if len(l.segment) < segmentBytes && i+1 < len(list.elements) {
			continue
		}
		if list.firstSegment == 0 {
			list.firstSegment = b.nextSegment
		}
		b.rowValue = append(coldrow.AppendHeader(b.rowValue[:0], l.life.Expiry.Clock, latest), l.segment...)
		b.rowKey = binary.BigEndian.AppendUint64(l.rowKey(e), b.nextSegment)
		b.put(b.rowKey, b.rowValue, false)
		b.nextSegment++
		l.segment, latest = l.segment[:0], eventtime.None
		e.Flags |= stored
	}
	if cap(l.segment) > 4*segmentBytes {
		l.segment = nil
	}
	list.written, list.pending, list.cleared = len(list.elements), 0, false
	return false
}

func (l *List[T]) trim(e *hashed.Entry[hotList[T]]) {
	e.Payload = hotList[T]{partial: true, large: true, generation: e.Payload.generation}
	l.resize(e, 0)
}

func (l *List[T]) loadRow(e *hashed.Entry[hotList[T]], _ func() ([]byte, error)) error {
	l.begin(e, true)
	return nil
}

// expireIn drops elements from memory only: the sweep removes a segment once all of it has expired.
func (l *List[T]) expireIn(e *hashed.Entry[hotList[T]], horizon int64) (done bool) {
	list := &e.Payload
	expired := func(el element[T]) bool { return l.life.Expiry.Expired(el.stamp, horizon) }
	if !slices.ContainsFunc(list.elements, expired) {
		return true
	}
	var kept []element[T]
	written, size := 0, e.Size
	for i := range list.elements {
		el := &list.elements[i]
		if expired(*el) {
			size -= l.sizeOf(e, el)
			continue
		}
		kept = append(kept, *el)
		if i < list.written {
			written++
		}
	}
	if len(kept) == 0 && !list.partial {
		l.empty(e)
		l.discard(e)
		return true
	}
	list.elements, list.written = kept, written
	l.resize(e, max(size, 0))
	return true
}
