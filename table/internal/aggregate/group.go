package aggregate

import (
	"slices"
	"unsafe"

	"github.com/weirstream/weir/table/row"
)

// A group is the state of one key and window, or one key and pane. Its fields and theirs are part of the stored format.
type group struct {
	// Rows counts additions less removals.
	Rows  int64  `cbor:"rows"`
	Parts []part `cbor:"slots"`
	// Shown is set where rows or results change.
	Shown *shown `cbor:"shown"`
	// FormerParts and FormerItems are an aggregate's and a topN's state in format 1, until that is first read.
	FormerParts *[]formerPart `cbor:"parts"`
	FormerItems *[]formerItem `cbor:"items"`
}

// A part is the state of one accumulator, which uses only some of the fields.
type part struct {
	Slot int `cbor:"slot"`
	// Count counts the values taken in, less those removed.
	Count int64     `cbor:"count"`
	Value row.Value `cbor:"value"`
	More  *more     `cbor:"more"`
}

// more is what counts and plain sums do without.
type more struct {
	// Problem says why the aggregate has no result. No one row is to blame for it.
	Problem string `cbor:"problem"`
	Ranked  *bag   `cbor:"ranked"`
	Seen    *bag   `cbor:"seen"`
	// Keys stands for Seen while that would be small, and hold nothing but keys.
	Keys   keySet    `cbor:"keys"`
	Sum    *exactSum `cbor:"sum"`
	Bins   bins      `cbor:"bins"`
	Sketch *sketch   `cbor:"sketch"`
	// Number is what [recent] knows the set by, for as long as it stays in memory.
	Number uint64 `cbor:"-"`
}

// nothingMore is read in place of a part's missing More.
var nothingMore = &more{}

// read returns the part's More, which must not be changed unless the part has one.
func (p *part) read() *more {
	if p.More == nil {
		return nothingMore
	}
	return p.More
}

func (p *part) more() *more {
	if p.More == nil {
		p.More = &more{}
	}
	return p.More
}

// The tags of a group's bags: that of what it has shown, and two for each slot.
const shownTag = 0

func rankedTag(slot int) int { return 2*slot + 1 }
func seenTag(slot int) int   { return 2*slot + 2 }

func (p *part) ranked(reversed bool) *bag {
	if p.more().Ranked == nil {
		p.More.Ranked = &bag{Tag: rankedTag(p.Slot), Reversed: reversed}
	}
	return p.More.Ranked
}

func (p *part) seen() *bag {
	if p.more().Seen == nil {
		p.More.Seen = &bag{Tag: seenTag(p.Slot)}
	}
	return p.More.Seen
}

// outweighs reports whether it is better to merge the other part into this one than the reverse. A bag that has
// spilled never goes into one that has not, which might spill to the same place meanwhile.
func (p *part) outweighs(other *part) bool {
	own, theirs := p.read(), other.read()
	ranksMayCollide := theirs.Ranked.spilled() && !own.Ranked.spilled()
	setsMayCollide := theirs.Seen.spilled() && !own.Seen.spilled()
	mayCollide := ranksMayCollide || setsMayCollide
	return !mayCollide && own.weight() > theirs.weight()
}

func (m *more) weight() int64 {
	const bytesPerKey = 8
	return m.Ranked.len() + m.Seen.len() + int64(len(m.Keys)/bytesPerKey)
}

// empty reports whether the part is as if it had never had a value.
func (p *part) empty() bool {
	m := p.read()
	holdsNothing := p.Count == 0 && m.Ranked.empty() && m.Seen.empty()
	return holdsNothing && m.Sum.isZero() && len(m.Bins.Counts) == 0
}

// owes reports whether something was removed from the part that it has not had.
func (p *part) owes() bool {
	m := p.read()
	return p.overdrawn() || m.Ranked.owes() || m.Seen.owes() || m.Bins.Owed > 0
}

func (p *part) overdrawn() bool { return p.Count < 0 || p.Count == 0 && !p.read().Sum.isZero() }

func (g *group) empty() bool {
	return g.Rows == 0 && !slices.ContainsFunc(g.Parts, func(p part) bool { return !p.empty() })
}

// owes reports whether a row was removed from the group that it has not had.
func (g *group) owes() bool {
	return g.Rows <= 0 && !g.empty() || slices.ContainsFunc(g.Parts, func(p part) bool { return p.owes() })
}

func (g *group) spilled() bool {
	return slices.ContainsFunc(g.Parts, func(p part) bool { return p.read().Ranked.spilled() || p.read().Seen.spilled() })
}

// HeapSize spares the state engine a walk over the group at every change.
func (g group) HeapSize() int {
	size := len(g.Parts) * int(unsafe.Sizeof(part{}))
	for i := range g.Parts {
		size += g.Parts[i].Value.HeapSize()
		if m := g.Parts[i].More; m != nil {
			size += int(unsafe.Sizeof(*m)) + m.Ranked.heapSize() + m.Seen.heapSize() + cap(m.Keys)
			size += m.Sum.heapSize() + m.Bins.heapSize() + m.Sketch.heapSize()
		}
	}
	if g.Shown != nil {
		size += int(unsafe.Sizeof(*g.Shown)) + g.Shown.Rows.heapSize()
	}
	return size + g.formerSize()
}
