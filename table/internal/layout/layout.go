// Package layout describes what a step stores by meaning, and decides what an edited step keeps of it.
//
// A step's kind, keys, window and settings must stay as they are. Its aggregates and stored columns may come and go:
// each is stored under a slot number that it keeps for life, and that is never given to another. Over changing rows
// less may be edited, since the step would be asked to remove what it never added.
//
// A [Step] does not change once it is made, and is safe for concurrent use.
package layout

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/jobgraph"
)

// Step describes a step with state. Every text in it is stored, so its spelling must never change.
type Step struct {
	// Name is that of the stream step that gets the [Step.Option].
	Name string
	// Kind names the operator, such as "aggregate".
	Kind   string
	Keys   []string
	Window string
	// Settings holds whatever else gives the state its meaning, in words, such as "limit 10".
	Settings []string
	Lists    []List
	// Feed is nil over rows that are only added.
	Feed *Feed
	// Format1 is the fingerprint that format 1 gave this step, or "" if it had no such step. Where that ended in the
	// list of aggregates, this is what came before the list. The functions in format1.go spell it.
	Format1 string
}

// List is the aggregates of a step, or the columns of some rows that it stores.
type List struct {
	// Name says in the singular what the list holds, such as "left column".
	Name string
	Role Role
	// Meanings may repeat, and those that do share a slot.
	Meanings []string
}

// Role says which edits a [List] allows over changing rows. Over rows that are only added it allows all.
type Role int

const (
	// Columns are those of stored input rows, by which a removal finds its addition. They may only be reordered.
	Columns Role = iota
	// Aggregates may also be removed.
	Aggregates
	// Results are the columns of a row that the step has emitted, and keeps only to take it back. They are free.
	Results
)

// Feed describes the input of a step over changing rows.
type Feed struct {
	// Text spells all that decides which rows arrive, back to where they begin to change. Only its digest is stored.
	Text string
	// From names the stream steps and sources on that way, including those where the changes begin.
	// Names of steps without state do no harm.
	From []string
	// InFormat1 says that format 1 stored the step over these same changes, though it had no word for them.
	InFormat1 bool
}

// Option makes a stream step the one that is described.
func (s *Step) Option() stream.StepOption {
	return jobgraph.StepOption[stream.StepOption](func(node *graph.Node) {
		node.Layout, _ = s.after(&checkpoint.Layout{})
		node.Fingerprint, node.Inherit = s.String(), s.inherit
		if s.Feed != nil {
			node.ChangesFrom = s.Feed.From
		}
	})
}

// String describes the step to people.
func (s *Step) String() string {
	words := slices.Concat([]string{s.Kind, ByKeys(s.Keys), s.Window}, s.Settings)
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ", ")
}

// In returns the layout that the step has in the attempt that setup belongs to. That may be the setup of
// any step of the job, such as a helper before the shuffle. All tasks get the same.
func (s *Step) In(setup *stream.Setup) Layout {
	var stored *checkpoint.Step
	if env := jobgraph.TaskOf(setup).Env; env != nil {
		stored = env.Stored(s.Name)
	}
	if stored != nil {
		return Layout{s, stored.Layout}
	}
	fresh, _ := s.after(&checkpoint.Layout{})
	return Layout{s, fresh}
}

func (s *Step) digest() string {
	if s.Feed == nil {
		return ""
	}
	sum := sha256.Sum256([]byte(s.Feed.Text))
	return hex.EncodeToString(sum[:16])
}

// Layout is where a running step stores what.
type Layout struct {
	step    *Step
	settled *checkpoint.Layout
}

// FromFormat1 reports whether the step's state began in format 1, whose keys it must go on making.
func (l Layout) FromFormat1() bool { return l.settled.FromFormat1 }

// Slots returns the slot of each meaning of a list, in the order of [List.Meanings].
func (l Layout) Slots(list string) (numbers []int) {
	settled := l.settled.List(list)
	for _, described := range l.step.Lists {
		if described.Name != list {
			continue
		}
		for _, meaning := range described.Meanings {
			numbers = append(numbers, settled.Slots[indexOf(settled.Slots, meaning)].Number)
		}
	}
	return numbers
}

// Width returns a number above every slot that a list has ever had.
func (l Layout) Width(list string) int { return l.settled.List(list).Next }

func indexOf(slots []checkpoint.Slot, meaning string) int {
	return slices.IndexFunc(slots, func(slot checkpoint.Slot) bool { return slot.Meaning == meaning })
}
