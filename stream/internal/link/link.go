package link

import (
	"fmt"
	"sync"

	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/internal/lent"
	"github.com/weirstream/weir/stream/internal/weight"
	"github.com/weirstream/weir/worker/graph"
)

// MaxKeyBytes bounds a key, which every row of its state repeats.
const MaxKeyBytes = 1 << 20

// Link is a [graph.Link] for records of type T.
type Link[T any] struct {
	values    codec.Codec[T]
	appendKey func(dst []byte, v *T) []byte
	toAll     bool
	pool      sync.Pool
}

// InTurn deals records out to the targets in turn. With one target, that is forwarding.
func InTurn[T any](values codec.Codec[T]) *Link[T] { return &Link[T]{values: values} }

// Broadcast sends each record to every target.
func Broadcast[T any](values codec.Codec[T]) *Link[T] { return &Link[T]{values: values, toAll: true} }

// Keyed sends each record to the owner of its key.
func Keyed[K, T any](values codec.Codec[T], keys codec.Key[K], keyOf func(T) K) *Link[T] {
	return &Link[T]{values: values, appendKey: func(dst []byte, v *T) []byte { return keys.Append(dst, keyOf(*v)) }}
}

func (l *Link[T]) newBatch() *Batch[T] {
	if b, ok := l.pool.Get().(*Batch[T]); ok {
		return b
	}
	return &Batch[T]{link: l, keeper: lent.NewKeeper[T]()}
}

// NewSender returns one task's end of the link.
func (l *Link[T]) NewSender(out graph.Outbox) graph.Sender {
	return &sender[T]{
		link: l, out: out, lanes: make([]lane[T], out.Targets()),
		scale: weight.For[T](), fullBytes: out.LimitBytes(),
	}
}

type sender[T any] struct {
	link  *Link[T]
	out   graph.Outbox
	lanes []lane[T]
	turn  int
	scale weight.Scale[T]
	// fullBytes ends a batch, however few its records.
	fullBytes int
	// record and key are kept here so that neither is allocated per record.
	record T
	key    []byte
}

// A lane is the batch that is being filled for one target.
type lane[T any] struct {
	batch *Batch[T]
	limit int
}

func (s *sender[T]) Inlet() graph.Inlet {
	switch {
	case s.link.appendKey != nil:
		return s.sendKeyed
	case s.link.toAll:
		return func(v T, at int64) {
			for target := range s.lanes {
				s.add(target, &v, at)
			}
		}
	}
	return func(v T, at int64) {
		s.add(s.turn, &v, at)
		s.turn++
		if s.turn == len(s.lanes) {
			s.turn = 0
		}
	}
}

func (s *sender[T]) sendKeyed(v T, at int64) {
	s.record = v
	s.key = s.link.appendKey(s.key[:0], &s.record)
	if len(s.key) > MaxKeyBytes {
		panic(fmt.Errorf("it emitted a record with a key of %d bytes, and the limit is 1 MiB; key by something shorter, such as a hash", len(s.key)))
	}
	hash, target := keygroup.Hash(s.key), 0
	if len(s.lanes) > 1 {
		target = s.out.Owner(hash)
	}
	s.open(target).addKey(s.key, hash)
	s.add(target, &s.record, at)
}

func (s *sender[T]) open(target int) *Batch[T] {
	l := &s.lanes[target]
	if l.batch == nil {
		l.batch, l.limit = s.link.newBatch(), s.out.Limit(target)
	}
	return l.batch
}

// recordOverhead is what a batch keeps of each record beside its value and key: a time and a [keyEnd].
const recordOverhead = 24

func (s *sender[T]) add(target int, v *T, at int64) {
	b := s.open(target)
	b.Values, b.Times = append(b.Values, *v), append(b.Times, at)
	added := &b.Values[len(b.Values)-1]
	b.bytes += recordOverhead + s.scale.Of(added)
	if b.keeper != nil {
		b.keeper.Keep(added)
	}
	if len(b.Values) >= s.lanes[target].limit || b.Bytes() >= s.fullBytes {
		s.send(target)
	}
}

func (s *sender[T]) send(target int) {
	b := s.lanes[target].batch
	var none T // a large record must not stay alive here
	s.lanes[target].batch, s.record = nil, none
	s.out.Send(target, b)
}

func (s *sender[T]) Flush() {
	for target := range s.lanes {
		s.FlushTo(target)
	}
}

func (s *sender[T]) Holds(target int) bool { return s.lanes[target].batch != nil }

func (s *sender[T]) FlushTo(target int) {
	if s.Holds(target) {
		s.send(target)
	}
}
