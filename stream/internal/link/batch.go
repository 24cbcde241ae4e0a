// Package link carries typed records between stages, in pooled batches.
//
// A batch belongs to one goroutine at a time: its sender's until it is sent, then its consumer's until
// it is released. A [Link] itself is safe for concurrent use.
package link

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/internal/lent"
	"github.com/weirstream/weir/worker/graph"
)

// Batch is records with their times and, on a keyed link, their keys.
type Batch[T any] struct {
	Values []T
	Times  []int64
	// arena holds all keys, one after another.
	arena []byte
	keys  []keyEnd
	bytes int
	link  *Link[T]
	// keeper is nil for records that own their memory.
	keeper lent.Keeper[T]
}

type keyEnd struct {
	hash       uint64
	start, end uint32
}

// Len returns the number of records.
func (b *Batch[T]) Len() int { return len(b.Values) }

// Bytes estimates the memory that a batch holds which its sender has filled.
func (b *Batch[T]) Bytes() int { return b.bytes + len(b.arena) }

// Key returns the canonical bytes and the hash of record i's key.
func (b *Batch[T]) Key(i int) (key []byte, hash uint64) {
	k := b.keys[i]
	return b.arena[k.start:k.end], k.hash
}

func (b *Batch[T]) addKey(key []byte, hash uint64) {
	start := len(b.arena)
	b.arena = append(b.arena, key...)
	b.keys = append(b.keys, keyEnd{hash: hash, start: uint32(start), end: uint32(len(b.arena))})
}

// Warm readies a batch that another core may have filled.
func (b *Batch[T]) Warm() {
	if b.keeper != nil {
		b.keeper.Warm()
	}
}

// Release gives the batch back for reuse.
func (b *Batch[T]) Release() {
	clear(b.Values)
	if b.keeper != nil {
		b.keeper.Reset()
	}
	b.Values, b.Times, b.arena, b.keys = b.Values[:0], b.Times[:0], b.arena[:0], b.keys[:0]
	b.bytes = 0
	b.link.pool.Put(b)
}

// Encode appends each record as the difference to the time before it (a varint, wrapping),
// then on a keyed link its key, then its value. Key and value each follow their length in four bytes.
func (b *Batch[T]) Encode(dst []byte) ([]byte, error) {
	var before int64
	for i := range b.Values {
		dst = binary.AppendVarint(dst, b.Times[i]-before)
		before = b.Times[i]
		if b.link.appendKey != nil {
			key, _ := b.Key(i)
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(key))), key...)
		}
		start := len(dst) + 4
		var err error
		dst, err = b.link.values.Append(append(dst, 0, 0, 0, 0), &b.Values[i])
		if err != nil {
			return nil, fmt.Errorf("encoding a %s for another worker: %w", b.link.values.Info.Type, err)
		}
		if len(dst)-start > math.MaxInt32 {
			return nil, fmt.Errorf("a %s of %d bytes cannot go to another worker; the limit is 2 GiB", b.link.values.Info.Type, len(dst)-start)
		}
		binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst, nil
}

var errTruncated = errors.New("it ends in the middle of a record")

// Decode reverses [Batch.Encode].
func (l *Link[T]) Decode(data []byte) (graph.Batch, error) {
	b := l.newBatch()
	if err := b.decode(data); err != nil {
		b.Release()
		return nil, fmt.Errorf("a batch of %s from another worker is damaged: %w", l.values.Info.Type, err)
	}
	return b, nil
}

func (b *Batch[T]) decode(data []byte) error {
	var at int64
	for len(data) > 0 {
		delta, n := binary.Varint(data)
		if n <= 0 {
			return errTruncated
		}
		at, data = at+delta, data[n:]
		var field []byte
		var ok bool
		if b.link.appendKey != nil {
			field, data, ok = cutField(data)
			if !ok {
				return errTruncated
			}
			b.addKey(field, keygroup.Hash(field))
		}
		field, data, ok = cutField(data)
		if !ok {
			return errTruncated
		}
		var zero T
		b.Values, b.Times = append(b.Values, zero), append(b.Times, at)
		if err := b.link.values.Decode(field, &b.Values[len(b.Values)-1]); err != nil {
			return err
		}
	}
	return nil
}

func cutField(data []byte) (field, rest []byte, ok bool) {
	if len(data) < 4 {
		return nil, nil, false
	}
	size := uint64(binary.LittleEndian.Uint32(data))
	data = data[4:]
	if size > uint64(len(data)) {
		return nil, nil, false
	}
	return data[:size], data[size:], true
}
