package statebackend

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

// Spec declares a keyed state. A bad declaration panics with an error.
type Spec struct {
	Name string
	// Kind replaces "Value", "Map" or "List" in manifests. A state cannot change its kind.
	Kind string
	TTL  TTL
}

func (b *Backend) declare(info checkpoint.StateInfo, mutable bool) *checkpoint.StateInfo {
	switch {
	case b.restored:
		panic(fmt.Errorf("state %q is declared after step %q has started; declare it while the step is set up", info.Name, b.task.Step))
	case info.Name == "":
		panic(fmt.Errorf("a state of step %q has no name; give it one, since restore finds it by that", b.task.Step))
	case slices.ContainsFunc(b.declared, func(other *checkpoint.StateInfo) bool { return other.Name == info.Name }):
		panic(fmt.Errorf("step %q declares state %q twice; give each state a name of its own", b.task.Step, info.Name))
	case len(b.declared) == math.MaxUint16-coldrow.FirstState:
		panic(fmt.Errorf("step %q declares more than %d states; use a map", b.task.Step, len(b.declared)))
	}
	info.ID = uint16(coldrow.FirstState + len(b.declared))
	b.declared = append(b.declared, &info)
	b.mutable = b.mutable || mutable
	return &info
}

// Describe lists the declared states. After Restore their IDs are those of [Numbered].
func (b *Backend) Describe() []checkpoint.StateInfo {
	var states []checkpoint.StateInfo
	for _, info := range b.declared {
		states = append(states, *info)
	}
	return states
}

// Mutable reports whether any declared state holds values that can be changed in place.
func (b *Backend) Mutable() bool { return b.mutable }

func indexOf(states []checkpoint.StateInfo, name string) int {
	return slices.IndexFunc(states, func(state checkpoint.StateInfo) bool { return state.Name == name })
}

func hasState(step *checkpoint.Step, name string) bool {
	return step != nil && indexOf(step.States, name) >= 0
}

// Numbered returns now with the state IDs and the layout that its tasks use after restoring stored, which
// is nil or a step that the job has adopted. Manifests must hold these.
func Numbered(stored *checkpoint.Step, now checkpoint.StepInfo) checkpoint.StepInfo {
	var before []checkpoint.StateInfo
	if stored != nil {
		before = stored.States
		now.Layout = cmp.Or(stored.Layout, now.Layout)
	}
	next := uint16(coldrow.FirstState)
	for _, state := range before {
		next = max(next, state.ID+1)
	}
	now.States = slices.Clone(now.States)
	for i, state := range now.States {
		if at := indexOf(before, state.Name); at >= 0 {
			now.States[i].ID = before[at].ID
		} else {
			now.States[i].ID = next
			next++
		}
	}
	return now
}

// CheckCompatible returns an error if a step that is now as described cannot take over the stored state.
func CheckCompatible(stored, now checkpoint.StepInfo) error {
	if err := compareSteps(stored, now); err != nil {
		return Misfit(stored.Name, err)
	}
	return nil
}

// Misfit says that a step cannot take over its stored state, why, and what can be done.
func Misfit(step string, cause error) error {
	return fmt.Errorf("step %q cannot take over its stored state: %w; undo the change, "+
		"or name the step in spec.restore.dropState to start it empty", step, cause)
}

func compareSteps(stored, now checkpoint.StepInfo) error {
	switch {
	case stored.Fingerprint != now.Fingerprint:
		return fmt.Errorf("it was %q and is now %q", stored.Fingerprint, now.Fingerprint)
	case stored.Key != nil && now.Key == nil:
		return fmt.Errorf("it had keys of type %s and now has none", stored.Key.Type)
	case stored.Key != nil:
		if err := codec.KeysCompatible(*stored.Key, *now.Key); err != nil {
			return fmt.Errorf("its key has changed (%w)", err)
		}
	}
	for _, state := range stored.States {
		at := indexOf(now.States, state.Name)
		if at < 0 {
			return fmt.Errorf("it no longer declares state %q", state.Name)
		}
		if err := compareStates(state, now.States[at]); err != nil {
			return fmt.Errorf("state %q %w", state.Name, err)
		}
	}
	return nil
}

func compareStates(stored, now checkpoint.StateInfo) error {
	if stored.Kind != now.Kind || (stored.MapKey == nil) != (now.MapKey == nil) {
		return fmt.Errorf("was of kind %s and is now of kind %s", stored.Kind, now.Kind)
	}
	if stored.MapKey != nil {
		if err := codec.KeysCompatible(*stored.MapKey, *now.MapKey); err != nil {
			return fmt.Errorf("has changed its map key (%w)", err)
		}
	}
	if err := codec.Compatible(stored.Value, now.Value); err != nil {
		return fmt.Errorf("has changed its type (%w)", err)
	}
	return nil
}
