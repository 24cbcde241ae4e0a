package aggregate

import (
	"github.com/weirstream/weir/table/row"
)

// formerPart is the state of one aggregate in format 1. Its place among the parts is its slot.
type formerPart struct {
	Count   int64           `cbor:"count"`
	Value   row.Value       `cbor:"value"`
	Items   []formerItem    `cbor:"items"`
	Seen    map[string]bool `cbor:"seen"`
	Problem string          `cbor:"problem"`
}

// formerItem is a value with the record that it came from.
type formerItem struct {
	Value  row.Value  `cbor:"value"`
	Time   int64      `cbor:"time"`
	Record row.Packed `cbor:"record"`
}

func (it formerItem) record() row.Value { return it.Record.AppendValues(nil)[0] }

func (g *group) isOfFormat1() bool { return g.FormerParts != nil || g.FormerItems != nil }

// formerSize estimates the memory of a group that has been loaded but not yet migrated.
func (g *group) formerSize() (size int) {
	const perValue = 128
	if g.FormerItems != nil {
		size += perValue * len(*g.FormerItems)
	}
	if g.FormerParts != nil {
		for _, p := range *g.FormerParts {
			size += perValue * (1 + len(p.Items) + len(p.Seen))
		}
	}
	return size
}

// migrate gives a group of format 1 its present form, and leaves any other alone.
func (t *totals) migrate(g *group) {
	if !g.isOfFormat1() {
		return
	}
	former := g.FormerParts
	if g.FormerItems != nil {
		former = &[]formerPart{{Items: *g.FormerItems}}
	}
	// Format 1 did not count rows. It had none that are removed, so all that matters is that there are some.
	*g = group{Rows: 1}
	for i, slot := range t.slots {
		if slot < len(*former) {
			g.Parts = append(g.Parts, migratePart(t.accumulators[i], slot, (*former)[slot]))
		}
	}
}

func migratePart(a accumulator, slot int, former formerPart) part {
	p := part{Slot: slot, Count: former.Count, Value: former.Value}
	if former.Problem != "" {
		p.more().Problem = former.Problem
	}
	switch a := a.(type) {
	case *distinct:
		for text := range former.Seen {
			a.take(&p, entry{Key: text, Count: 1})
		}
	case *ranking:
		for _, it := range former.Items {
			tie := it.record()
			if a.order == largest {
				tie = row.OfList([]row.Value{tie})
			}
			a.add(&p, input{it.Value, it.Time, tie}, 1)
		}
	}
	return p
}
