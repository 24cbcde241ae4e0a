package graph

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// reviewChanges applies the rule of [Node.ChangesFrom]. Steps that are linked by it, directly or through
// others, keep their state together or start empty together.
func (g *Graph) reviewChanges(verdicts []Verdict) {
	for _, names := range g.linkedByChanges() {
		var kept []*Verdict
		var empty *Verdict
		for _, name := range names {
			switch verdict := verdictOn(verdicts, name); {
			case verdict == nil:
			case verdict.Outcome == Kept:
				kept = append(kept, verdict)
			case empty == nil || verdict.Outcome == Refused && empty.Outcome != Refused:
				empty = verdict
			}
		}
		needed := slices.DeleteFunc(slices.Clone(kept), func(v *Verdict) bool { return v.droppable })
		switch {
		case empty == nil || len(kept) == 0:
		case empty.Outcome == Refused:
			if len(needed) > 0 {
				empty.refusal += "; rows that change link it to " + quoted(needed) + ", which must then start empty too"
			}
		case len(needed) > 0:
			refuseEmpty(empty, needed)
		default:
			for _, verdict := range kept {
				*verdict = Verdict{Step: verdict.Step, Outcome: Left}
			}
		}
	}
}

func refuseEmpty(empty *Verdict, kept []*Verdict) {
	state := "is new"
	if empty.Outcome == Left {
		state = "would lose its state"
	}
	empty.Outcome, empty.Notes = Refused, nil
	empty.cause = fmt.Sprintf("it %s, but rows that change link it to the kept state of %s", state, quoted(kept))
	empty.refusal = fmt.Sprintf("does not fit this job: %q %s, but rows that change link it to the kept state of %s, "+
		"so rows would be missing or be taken back without having been added; undo the change, "+
		"or name those in spec.restore.dropState (--drop-state) to start them all empty", empty.Step, state, quoted(kept))
}

// linkedByChanges returns the sets of names that ChangesFrom connects.
func (g *Graph) linkedByChanges() (sets [][]string) {
	for _, node := range g.Nodes {
		if len(node.ChangesFrom) == 0 {
			continue
		}
		joined := append([]string{node.Name}, node.ChangesFrom...)
		sets = slices.DeleteFunc(sets, func(set []string) bool {
			overlaps := slices.ContainsFunc(set, func(name string) bool { return slices.Contains(joined, name) })
			if overlaps {
				joined = append(joined, set...)
			}
			return overlaps
		})
		slices.Sort(joined)
		sets = append(sets, slices.Compact(joined))
	}
	return sets
}

func quoted(verdicts []*Verdict) string {
	names := make([]string, len(verdicts))
	for i, verdict := range verdicts {
		names[i] = strconv.Quote(verdict.Step)
	}
	return strings.Join(names, ", ")
}
