package aggregate

import (
	"slices"

	"github.com/weirstream/weir/table/row"
)

// An input is what one row gives an accumulator. Its value is never null.
type input struct {
	value row.Value
	// at and tie give the row its place in the order.
	at  int64
	tie row.Value
}

// An accumulator is the rules of one aggregate function. Whatever the order in which values are added and parts are
// merged, the result is the same, but for the last digits of a plain sum of floats.
//
// sign is 1, or -1 for an accumulator that was made to take things out again.
type accumulator interface {
	add(p *part, in input, sign int64)
	// merge leaves from as it is. That may be the part of an accumulator of the same function that only adds.
	merge(p, from *part, sign int64)
}

// totals applies a step's accumulators to the groups of the current key, in one task.
type totals struct {
	*store
	accumulators []accumulator
	slots        []int
}

// fits reports whether a group has a part for each accumulator, in their order.
func (t *totals) fits(g *group) bool {
	if len(g.Parts) != len(t.slots) || g.isOfFormat1() {
		return false
	}
	for i, slot := range t.slots {
		if g.Parts[i].Slot != slot {
			return false
		}
	}
	return true
}

// open readies a group to be changed or to give results. It may be new, or be stored by an earlier version of the job.
func (t *totals) open(g *group, pane int64) {
	t.pane = pane
	if t.fits(g) {
		return
	}
	t.migrate(g)
	parts := make([]part, len(t.slots))
	for i, slot := range t.slots {
		parts[i].Slot = slot
	}
	for _, p := range g.Parts {
		if at := slices.Index(t.slots, p.Slot); at >= 0 {
			parts[at] = p
		} else {
			t.freePart(&p)
		}
	}
	g.Parts = parts
}

// add takes in a row that has an argument for each accumulator, and then its tie.
func (t *totals) add(g *group, values []row.Value, at, sign int64) {
	g.Rows += sign
	for i, a := range t.accumulators {
		if !values[i].IsNull() {
			a.add(&g.Parts[i], input{values[i], at, values[len(t.accumulators)]}, sign)
		}
	}
}

// merge takes in another group, or takes it out again. It leaves that one as it is.
func (t *totals) merge(g, from *group, sign int64) {
	g.Rows += sign * from.Rows
	for i := range t.accumulators {
		t.mergePart(i, &g.Parts[i], &from.Parts[i], sign)
	}
}

func (t *totals) mergePart(index int, p, from *part, sign int64) {
	t.accumulators[index].merge(p, from, sign)
	if problem := from.read().Problem; problem != "" {
		p.more().Problem = max(p.read().Problem, problem)
	}
}

// absorb merges a group that is needed no more. Of two parts it moves the smaller, so that merging again and again
// costs no more than the logarithm of the size for each value.
func (t *totals) absorb(g, from *group) {
	for i := range g.Parts {
		if from.Parts[i].outweighs(&g.Parts[i]) {
			g.Parts[i], from.Parts[i] = from.Parts[i], g.Parts[i]
		}
	}
	t.merge(g, from, 1)
	t.freeGroup(from)
}

// forgive drops what was removed from a group without having been added.
func (t *totals) forgive(g *group) {
	g.Rows = max(g.Rows, 0)
	for i := range g.Parts {
		switch p := &g.Parts[i]; {
		case g.Rows == 0 || p.overdrawn():
			t.freePart(p)
			*p = part{Slot: p.Slot}
		case p.More != nil:
			t.store.forgive(p.More.Ranked)
			t.store.forgive(p.More.Seen)
			p.More.Bins.forgive()
		}
	}
}

// freeGroup removes all that a group has outside itself.
func (t *totals) freeGroup(g *group) {
	for i := range g.Parts {
		t.freePart(&g.Parts[i])
	}
	if g.Shown != nil {
		t.free(&g.Shown.Rows)
	}
}

func (t *totals) freePart(p *part) {
	t.free(p.read().Ranked)
	t.free(p.read().Seen)
}
