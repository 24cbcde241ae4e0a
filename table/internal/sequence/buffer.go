package sequence

import (
	"cmp"
	"iter"
	"time"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/row"
)

const (
	// tieBytes is how much of a row's values settles a tie. Their ID settles the rest.
	tieBytes = 64
	// fewRows is how many rows of one instant are read from state only once.
	fewRows = 16
)

// place is where a row waits. It is part of the stored format.
type place struct {
	Time  int64
	Order string
}

// waiting is rows that are alike. Its fields are part of the stored format.
type waiting struct {
	Row    row.Packed `cbor:"row"`
	Count  int64      `cbor:"count"`
	Origin []byte     `cbor:"origin"`
}

// A buffer holds rows until the watermark has passed them.
type buffer struct {
	*task
	rows    *stream.MapState[place, waiting]
	packer  *operator.Packer
	late    *stream.Output[operator.Keyed]
	scratch []byte
}

func newBuffer(s *stream.Setup, t *task, packer *operator.Packer) *buffer {
	b := &buffer{
		task: t, packer: packer,
		rows: stream.MapOf[place, waiting](s, "waiting"), late: stream.LateOutput[operator.Keyed](s),
	}
	stream.OnTimer(s, b.release)
	return b
}

func (b *buffer) hold(ctx *Context, r operator.Keyed) error {
	if r.Late || ctx.IsLate() {
		b.late.Emit(r)
		return nil
	}
	origin, err := r.Origin.AppendBinary(nil)
	if err != nil {
		return err
	}
	stored := b.packer.Pack(r.Values)
	b.rows.Update(place{operator.TimeOf(ctx), b.orderOf(r.Values, origin, stored)}, func(w *waiting) {
		*w = waiting{Row: stored, Count: w.Count + 1, Origin: origin}
	})
	ctx.SetTimer(ctx.EventTime())
	return nil
}

// orderOf returns bytes that sort as the rows of one instant do. They are part of the stored format.
func (b *buffer) orderOf(values []row.Value, origin []byte, stored row.Packed) string {
	order := b.scratch[:0]
	for i, criterion := range b.Then {
		switch v := values[b.width+i]; {
		case !v.IsNull():
			order = v.AppendOrdered(append(order, 1), criterion.Descending)
		case criterion.NullsFirst:
			order = append(order, 0)
		default:
			order = append(order, 2)
		}
	}
	order = operator.AppendPosition(order, origin)
	end := len(order) + tieBytes
	for _, v := range values[:b.width] {
		if len(order) < end {
			order = v.AppendOrdered(order, false)
		}
	}
	id := operator.IDOf(stored.Bytes())
	b.scratch = append(order[:min(len(order), end)], id[:]...)
	return string(b.scratch)
}

type entry struct {
	place
	waiting
}

func (b *buffer) release(ctx *Context, instant time.Time) error {
	now := instant.UnixNano()
	due := b.due(now)
	var damaged error
	err := b.consumer.Advance(ctx, now, func(yield func(row.Row) bool) {
		for _, w := range due {
			var r row.Row
			damaged = r.Origin.UnmarshalBinary(w.Origin)
			if damaged != nil {
				return
			}
			for range w.Count {
				if !yield(r.With(b.packer.Append(make([]row.Value, 0, b.width), w.Row))) {
					return
				}
			}
		}
	})
	for at := range due {
		b.rows.Delete(at)
		b.touch(ctx)
	}
	return cmp.Or(damaged, err)
}

// due yields the rows of an instant, as often as it is asked.
func (b *buffer) due(now int64) iter.Seq2[place, waiting] {
	stored := b.rows.Range(place{Time: now}, place{Time: now + 1})
	var few []entry
	for at, w := range stored {
		if len(few) == fewRows {
			return stored
		}
		few = append(few, entry{at, w})
	}
	return func(yield func(place, waiting) bool) {
		for _, e := range few {
			if !yield(e.place, e.waiting) {
				return
			}
		}
	}
}
