package layout

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/checkpoint"
)

// edit is how one list differs from the stored one.
type edit struct {
	List
	added, removed []string
}

// inherit implements graph.Node.Inherit.
func (s *Step) inherit(stored checkpoint.StepInfo) (_ *checkpoint.Layout, notes []string, err error) {
	before := stored.Layout
	if before == nil {
		before, err = s.ofFormat1(stored.Fingerprint)
		if err != nil {
			return nil, nil, err
		}
	}
	if err := s.checkFixed(before); err != nil {
		return nil, nil, err
	}
	now, edits := s.after(before)
	for _, e := range edits {
		if s.Feed != nil {
			if err := e.checkOverChanges(); err != nil {
				return nil, nil, err
			}
		}
		notes = append(notes, e.notes(s.Name)...)
	}
	if before.Feed != now.Feed {
		return nil, nil, errors.New("its rows can change, and what comes before it was edited, " +
			"so it would be asked to remove rows that it never added")
	}
	return now, notes, nil
}

// checkFixed compares what no edit may touch.
func (s *Step) checkFixed(before *checkpoint.Layout) error {
	differs := func(what, was, is string) error { return fmt.Errorf("%s was %q and is now %q", what, was, is) }
	switch {
	case before.Kind != s.Kind:
		return differs("its kind", before.Kind, s.Kind)
	case !slices.Equal(before.Keys, s.Keys):
		return differs("its key", bracketed(before.Keys), bracketed(s.Keys))
	case before.Window != s.Window:
		return differs("its window", orNone(before.Window), orNone(s.Window))
	case !slices.Equal(before.Settings, s.Settings):
		return differs("it", orNone(strings.Join(before.Settings, ", ")), orNone(strings.Join(s.Settings, ", ")))
	case before.Feed == "" && s.Feed != nil:
		return errors.New("its rows were only ever added, and can now change")
	case before.Feed != "" && s.Feed == nil:
		return errors.New("its rows could change, and are now only ever added")
	}
	return nil
}

func orNone(text string) string {
	if text == "" {
		return "none"
	}
	return text
}

// after returns the layout that the step has when it follows another.
func (s *Step) after(before *checkpoint.Layout) (now *checkpoint.Layout, edits []edit) {
	now = &checkpoint.Layout{
		Kind: s.Kind, Keys: s.Keys, Window: s.Window, Settings: s.Settings,
		Feed: s.digest(), FromFormat1: before.FromFormat1,
	}
	for _, list := range s.Lists {
		numbered, e := list.after(before.List(list.Name))
		now.Lists, edits = append(now.Lists, numbered), append(edits, e)
	}
	// A list that comes back one day must not start its numbers again.
	for _, gone := range before.Lists {
		if !slices.ContainsFunc(s.Lists, func(list List) bool { return list.Name == gone.Name }) {
			now.Lists = append(now.Lists, checkpoint.SlotList{Name: gone.Name, Next: gone.Next})
		}
	}
	return now, edits
}

func (l List) after(before checkpoint.SlotList) (checkpoint.SlotList, edit) {
	now, e := checkpoint.SlotList{Name: l.Name, Next: before.Next}, edit{List: l}
	for _, meaning := range l.Meanings {
		switch at := indexOf(before.Slots, meaning); {
		case indexOf(now.Slots, meaning) >= 0:
		case at >= 0:
			now.Slots = append(now.Slots, before.Slots[at])
		default:
			now.Slots = append(now.Slots, checkpoint.Slot{Number: now.Next, Meaning: meaning})
			now.Next++
			e.added = append(e.added, meaning)
		}
	}
	for _, slot := range before.Slots {
		if indexOf(now.Slots, slot.Meaning) < 0 {
			e.removed = append(e.removed, slot.Meaning)
		}
	}
	return now, e
}

func (e edit) checkOverChanges() error {
	switch {
	case e.Role != Results && len(e.added) > 0:
		return fmt.Errorf("its rows can change, so the new %s %s would be asked to remove what it never added",
			e.Name, e.added[0])
	case e.Role == Columns && len(e.removed) > 0:
		return fmt.Errorf("its rows can change, and without the %s %s a removal would not find its stored row",
			e.Name, e.removed[0])
	}
	return nil
}

func (e edit) notes(step string) (notes []string) {
	for _, meaning := range e.added {
		switch e.Role {
		case Aggregates:
			notes = append(notes, fmt.Sprintf("The %s %s of step %q is new, and starts empty.", e.Name, meaning, step))
		case Columns:
			notes = append(notes, fmt.Sprintf("The %s %s of step %q is new, and is null in the rows stored so far.",
				e.Name, meaning, step))
		}
	}
	return notes
}
