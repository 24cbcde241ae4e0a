package statebackend

import (
	"unsafe"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend/internal/guest"
	"github.com/weirstream/weir/statebackend/internal/hashed"
	"github.com/weirstream/weir/statebackend/internal/sorted"
)

// Value holds one value per key and namespace. It takes ownership of what it is given.
type Value[T any] struct {
	shelf[T]
	coder coder[T]
}

// NewValue declares a Value.
func NewValue[T any](b *Backend, spec Spec, c codec.Codec[T]) *Value[T] {
	v := &Value[T]{}
	v.coder, v.pointRows = newCoder(c, &v.shelfBase), true
	v.declare(b, spec, checkpoint.StateInfo{Kind: "Value", Value: c.Info}, v.coder.mutable(), v)
	return v
}

// Get returns the stored value. Changes made to it in place during this call are kept.
func (v *Value[T]) Get() (value T, found bool) {
	e := v.read()
	if e == nil {
		return value, false
	}
	if v.coder.mutable() {
		v.touch(e)
		if e.Flags&lent != 0 {
			v.remeasure(e)
		}
		e.Flags |= lent
	}
	return e.Payload, true
}

// Peek is Get for a caller that changes nothing in place, which spares a write.
func (v *Value[T]) Peek() (value T, found bool) {
	if e := v.read(); e != nil {
		return e.Payload, true
	}
	return value, false
}

// Set replaces the value.
func (v *Value[T]) Set(value T) {
	e := v.find()
	if e == nil && v.life.EventTime {
		e = v.load() // for its stamp
	}
	if e == nil {
		e = v.create(v.mayBeCold(v.hash))
	}
	v.touch(e)
	e.Payload = value
	v.finish(e)
}

// Update lets change edit the value in place, with one lookup. An absent value starts as zero.
// change must not use this Value.
func (v *Value[T]) Update(change func(value *T, found bool)) {
	e := v.find()
	if e == nil {
		e = v.load()
		if e == nil {
			e = v.create(false)
		}
	}
	v.touch(e)
	found := e.Flags&present != 0
	if found && v.hidden(e.Time) {
		var zero T
		e.Payload, found = zero, false
	}
	change(&e.Payload, found)
	v.finish(e)
}

// Take removes the value and returns it.
func (v *Value[T]) Take() (value T, found bool) {
	e := v.find()
	if e == nil {
		e = v.load()
	}
	if e == nil || e.Flags&present == 0 {
		return value, false
	}
	if !v.hidden(e.Time) {
		value, found = e.Payload, true
	}
	v.erase(e)
	return value, found
}

// Clear removes the value.
func (v *Value[T]) Clear() {
	switch e := v.find(); {
	case e == nil && v.mayBeCold(v.hash):
		v.erase(v.create(true))
	case e != nil && e.Flags&present != 0:
		v.erase(e)
	}
}

// read returns the current entry if it has a value to show.
func (v *Value[T]) read() *hashed.Entry[T] {
	e := v.find()
	if e == nil {
		e = v.load()
	}
	if e == nil || e.Flags&present == 0 {
		return nil
	}
	if v.life.Expires() {
		if v.hidden(e.Time) {
			return nil
		}
		if v.refreshes(e.Time) {
			v.touch(e)
			e.Time = v.restamp(e.Time)
		}
	}
	if e.Size >= v.b.guestBytes {
		v.host(e)
	}
	return e
}

// host keeps a large value in memory while it is in use.
func (v *Value[T]) host(e *hashed.Entry[T]) {
	known := v.b.welcome(unsafe.Pointer(e), sorted.Key{})
	if !known {
		v.b.seat(guest.Guest{Entry: unsafe.Pointer(e), Size: func() int64 { return e.Size }})
	}
}

// load asks the cold tier for the entry that find missed, unless it cannot be there.
func (v *Value[T]) load() *hashed.Entry[T] {
	if !v.mayBeCold(v.hash) {
		return nil
	}
	v.counts.coldReads++
	e := v.create(true)
	must(v.b.store.Get(v.rowKey(e), func(data []byte) error { return v.fill(e, data) }))
	if e.Flags&present == 0 {
		e.Flags &^= stored
	}
	return e
}

func (v *Value[T]) fill(e *hashed.Entry[T], data []byte) (err error) {
	e.Time, err = v.coder.decode(data, &e.Payload, v.hot.ID(e))
	if err == nil {
		e.Flags |= present
		v.measure(e)
		v.noteReread(e.Size)
	}
	return err
}

func (v *Value[T]) measure(e *hashed.Entry[T]) {
	if !v.coder.flat {
		v.resize(e, v.coder.measure(&e.Payload, v.hot.ID(e)))
	}
}

// remeasure follows a change. What it puts off is measured when it is written.
func (v *Value[T]) remeasure(e *hashed.Entry[T]) {
	size, measured := v.coder.remeasure(&e.Payload, e.Size, v.hot.ID(e))
	v.resize(e, size)
	if !measured {
		e.Flags |= lent
	}
	if size >= v.b.guestBytes {
		v.host(e)
	}
}

// finish completes a write to a touched entry.
func (v *Value[T]) finish(e *hashed.Entry[T]) {
	if v.life.Expires() {
		if e.Flags&present == 0 {
			e.Time = eventtime.None
		}
		e.Time = v.restamp(e.Time)
	}
	e.Flags = e.Flags&^lent | present
	if !v.coder.flat {
		v.remeasure(e)
	}
}

func (v *Value[T]) erase(e *hashed.Entry[T]) {
	v.touch(e)
	var zero T
	e.Payload = zero
	v.resize(e, 0)
	v.discard(e)
}

func (v *Value[T]) writeRows(e *hashed.Entry[T]) (partly bool) {
	b := v.b
	if e.Flags&present == 0 {
		b.buffer.Delete(v.rowKey(e))
		return false
	}
	if e.Flags&lent != 0 {
		e.Flags &^= lent
		v.measure(e)
	}
	b.rowValue = v.coder.encode(b.rowValue[:0], &e.Payload, e.Time, v.hot.ID(e))
	b.buffer.Put(v.rowKey(e), b.rowValue, e.Flags&stored != 0)
	e.Flags |= stored
	return false
}

func (v *Value[T]) loadRow(e *hashed.Entry[T], value func() ([]byte, error)) error {
	data, err := value()
	if err != nil {
		return err
	}
	return v.fill(e, data)
}

func (v *Value[T]) expireIn(e *hashed.Entry[T], horizon int64) (done bool) {
	if v.life.Expiry.Expired(e.Time, horizon) {
		v.erase(e)
	}
	return true
}
