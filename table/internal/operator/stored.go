package operator

import (
	"crypto/sha256"
	"fmt"
	"time"
	"unsafe"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// An ID stands for a row's values in the key of a map, so that the map holds one copy of them.
// Input cannot be crafted to make two alike. It is part of the stored format.
type ID [16]byte

// IDOf returns the ID of some bytes.
func IDOf(data string) ID {
	sum := sha256.Sum256(unsafe.Slice(unsafe.StringData(data), len(data))) // which only reads
	return ID(sum[:16])
}

// StoredColumns describes columns that a step stores, under a name such as "left column".
func StoredColumns(name string, columns plan.Columns) layout.List {
	return layout.List{Name: name, Role: layout.Columns, Meanings: expr.Texts(columns.Exprs())}
}

// A Packer stores each of a list's columns in its slot, so that rows outlive edits to the list.
type Packer struct {
	slots []int
	// inOrder says that each column is in the slot of its own position.
	inOrder bool
	scratch []row.Value
}

// NewPacker returns the packer of a list in one task.
func NewPacker(l layout.Layout, list string) *Packer {
	p := &Packer{slots: l.Slots(list), scratch: make([]row.Value, l.Width(list))}
	p.inOrder = len(p.slots) == len(p.scratch)
	for i, slot := range p.slots {
		p.inOrder = p.inOrder && slot == i
	}
	return p
}

// Width returns the number of columns.
func (p *Packer) Width() int { return len(p.slots) }

// Pack takes the columns from the start of values.
func (p *Packer) Pack(values []row.Value) row.Packed {
	if p.inOrder {
		return row.Pack(values[:len(p.slots)]...)
	}
	defer clear(p.scratch)
	for i, slot := range p.slots {
		p.scratch[slot] = values[i]
	}
	return row.Pack(p.scratch...)
}

// Append appends the columns of a stored row. Those that it was stored without are null, as are all of the zero row.
func (p *Packer) Append(dst []row.Value, stored row.Packed) []row.Value {
	if p.inOrder {
		end := len(dst) + len(p.slots)
		dst = stored.AppendValues(dst)
		for len(dst) < end {
			dst = append(dst, row.Value{})
		}
		return dst[:end]
	}
	present := stored.AppendValues(p.scratch[:0])
	for _, slot := range p.slots {
		if slot < len(present) {
			dst = append(dst, present[slot])
		} else {
			dst = append(dst, row.Value{})
		}
	}
	clear(present)
	return dst
}

// Expiring returns the options of a state whose entries last for ttl, or for ever if that is zero.
func Expiring(ttl time.Duration, timed bool) []stream.StateOption {
	switch {
	case ttl == 0:
		return nil
	case timed:
		return []stream.StateOption{stream.TTL(ttl, stream.OnEventTime)}
	}
	return []stream.StateOption{stream.TTL(ttl)}
}

// FeedOf describes those of the inputs that change, and returns nil if none does.
func FeedOf(inputs ...plan.Input) (feed *layout.Feed) {
	for i, in := range inputs {
		if in.Lineage == nil {
			continue
		}
		if feed == nil {
			feed = &layout.Feed{}
		}
		feed.Text += fmt.Sprintf("%d: %s\n", i, in.Lineage.Digest)
		feed.From = append(feed.From, in.Lineage.Steps...)
	}
	return feed
}
