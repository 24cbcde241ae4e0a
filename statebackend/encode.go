package statebackend

import (
	"fmt"
	"reflect"

	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

// MaxValueBytes is the most that one value, map entry or list element may take once encoded.
const MaxValueBytes = 64 << 20

// coder is a keyed state's codec, with errors that say where they arose.
type coder[T any] struct {
	codec.Codec[T]
	shelf *shelfBase
	// flat says that a value refers to nothing, and so needs no measuring.
	flat bool
	gauge
}

func newCoder[T any](c codec.Codec[T], s *shelfBase) coder[T] {
	return coder[T]{Codec: c, shelf: s, flat: c.HeapSize == nil || isFlat(reflect.TypeFor[T]())}
}

func isFlat(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.Array && isFlat(t.Elem())
	}
	for field := range t.Fields() {
		if !isFlat(field.Type) {
			return false
		}
	}
	return true
}

func (c *coder[T]) mutable() bool { return c.Clone != nil }

// copyOf returns a value that shares nothing changeable with v.
func copyOf[T any](c *codec.Codec[T], v T) T {
	if c.Clone == nil {
		return v
	}
	return c.Clone(v)
}

// encode appends the row value for v, which belongs to the entry with this id.
func (c *coder[T]) encode(dst []byte, v *T, stamp int64, id []byte) []byte {
	dst = coldrow.AppendHeader(dst, c.shelf.life.Expiry.Clock, stamp)
	start := len(dst)
	dst, err := c.Append(dst, v)
	if err != nil {
		panic(c.shelf.errorAt(id, fmt.Errorf("a value cannot be encoded: %w", err)))
	}
	if size := len(dst) - start; size > MaxValueBytes {
		panic(c.shelf.errorAt(id, tooLarge(size)))
	}
	return dst
}

// decode reads a row value into v, and returns its stamp.
func (c *coder[T]) decode(data []byte, v *T, id []byte) (stamp int64, err error) {
	value, err := coldrow.ParseValue(data)
	if err != nil {
		return 0, c.shelf.errorAt(id, err)
	}
	return c.decodeParsed(value, v, id)
}

func (c *coder[T]) decodeParsed(value coldrow.Value, v *T, id []byte) (stamp int64, err error) {
	if len(value.Payload) >= leastGuestBytes {
		// A batch of such reads takes long, and must not keep an attempt from ending.
		if err := c.shelf.b.store.Err(); err != nil {
			return 0, err
		}
	}
	if err := c.Decode(value.Payload, v); err != nil {
		return 0, c.shelf.errorAt(id, fmt.Errorf("a stored value cannot be decoded: %w", err))
	}
	return c.shelf.life.Expiry.StampOf(value), nil
}

func (s *shelfBase) errorAt(id []byte, err error) error {
	key, _, _ := coldrow.CutField(id)
	return fmt.Errorf("state %q of step %q, key %s: %w", s.info.Name, s.b.task.Step, s.b.describeKey(key), err)
}

func tooLarge(size int) error {
	return fmt.Errorf("a value of %d bytes is past the limit of %d MiB; spread it over the entries of a map or a list", size, MaxValueBytes>>20)
}
