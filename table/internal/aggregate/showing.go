package aggregate

import (
	"encoding/binary"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/row"
)

// A showing replaces the rows that a group has shown, one after another. A task reuses one for all its groups.
type showing struct {
	store  *store
	packer *operator.Packer
	// emit is replaceNext, bound once.
	emit func(values []row.Value)

	ctx              *context
	shown            *shown
	oldTime, newTime int64
	// place is that of the next row.
	place   int64
	removed []row.Value
}

func (s *showing) begin(ctx *context, of *shown, at int64) {
	s.ctx, s.shown, s.place = ctx, of, 0
	s.oldTime, s.newTime = of.Time, at
}

// replaceNext puts values, or nothing, in the next place, and emits what that changes.
func (s *showing) replaceNext(values []row.Value) {
	rows, e := &s.shown.Rows, entry{Key: keyOfPlace(s.place), Count: 1}
	s.place++
	if values != nil {
		e.Value = s.packer.Pack(values).List()
	}
	old := s.store.get(rows, e)
	if old.Value == e.Value {
		return
	}
	s.shown.Time = s.newTime
	removal, addition := row.Delete, row.Insert
	switch {
	case old.Count == 0:
		s.store.change(rows, e)
	case values == nil:
		s.store.change(rows, old.times(-1))
	default:
		removal, addition = row.UpdateBefore, row.UpdateAfter
		s.store.exchange(rows, old, e)
	}
	if old.Count > 0 {
		s.removed = s.packer.Append(s.removed[:0], old.Value.Packed())
		s.ctx.EmitAt(row.Row{Values: s.removed, Change: removal}, eventtime.ToTime(s.oldTime))
		clear(s.removed)
	}
	if values != nil {
		s.ctx.EmitAt(row.Row{Values: values, Change: addition}, eventtime.ToTime(s.newTime))
	}
}

// keyOfPlace makes nothing new for the first, which is all that most groups have.
func keyOfPlace(place int64) string {
	if place == 0 {
		return "\x00\x00\x00\x00"
	}
	return string(binary.BigEndian.AppendUint32(nil, uint32(place)))
}
