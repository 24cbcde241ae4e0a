package statetool

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend/inspect"
)

// A Filter chooses rows, and how they show. Its zero value takes all state that the job could read, as it is stored.
type Filter struct {
	Step, State string
	// Timers and Expired add those rows.
	Timers, Expired bool
	// Presenter, if set, may return what rewrites the values of a state.
	Presenter func(checkpoint.StepInfo, checkpoint.StateInfo) func(json.RawMessage) (json.RawMessage, error)
}

func (f Filter) steps(s stored) ([]*checkpoint.Step, error) {
	steps, err := s.steps(f.Step)
	if err != nil || f.State == "" {
		return steps, err
	}
	var names []string
	steps = slices.DeleteFunc(steps, func(step *checkpoint.Step) (lacks bool) {
		lacks = true
		for _, state := range step.States {
			names, lacks = append(names, state.Name), lacks && state.Name != f.State
		}
		return lacks
	})
	if len(steps) == 0 {
		return nil, fmt.Errorf("there is no state %q; the states are %q", f.State, names)
	}
	return steps, nil
}

func (f Filter) takes(row *inspect.Row) bool {
	if row.State.Kind == inspect.TimerKind {
		return f.Timers
	}
	isNamed := f.State == "" || f.State == row.State.Name
	isShown := f.Expired || !row.Expired
	return isNamed && isShown
}

// presenters returns what rewrites a step's values, by the ID of their state.
func (f Filter) presenters(step *checkpoint.Step) map[uint16]func(json.RawMessage) (json.RawMessage, error) {
	found := map[uint16]func(json.RawMessage) (json.RawMessage, error){}
	if f.Presenter != nil {
		for _, state := range step.States {
			found[state.ID] = f.Presenter(step.StepInfo, state)
		}
	}
	return found
}

// Export writes rows as JSON Lines. Its memory does not grow with keyed state.
func Export(ctx context.Context, w io.Writer, from Source, filter Filter) error {
	return from.read(ctx, func(s stored) error {
		steps, err := filter.steps(s)
		if err != nil {
			return err
		}
		_, err = writeRows(w, steps, filter, func(step *checkpoint.Step, visit func(*inspect.Row) error) error {
			return s.Scan(ctx, step, visit)
		})
		return err
	})
}

// Get is [Export] for one key, in every step that can have such a key. It fails if it finds nothing.
func Get(ctx context.Context, w io.Writer, from Source, filter Filter, key string) error {
	return from.read(ctx, func(s stored) error {
		steps, err := filter.steps(s)
		if err != nil {
			return err
		}
		var misfit error
		steps = slices.DeleteFunc(steps, func(step *checkpoint.Step) bool {
			if step.Key == nil {
				return true
			}
			_, err := codec.KeyFromJSON(*step.Key, key)
			if err != nil && misfit == nil {
				misfit = fmt.Errorf("step %q: %w; `weir state ls` shows some of its keys", step.Name, err)
			}
			return err != nil
		})
		if len(steps) == 0 {
			return cmp.Or(misfit, fmt.Errorf("there is no keyed state to look for %s in; `weir state export` shows all state", key))
		}
		found, err := writeRows(w, steps, filter, func(step *checkpoint.Step, visit func(*inspect.Row) error) error {
			return s.Get(ctx, step, key, visit)
		})
		if err == nil && !found {
			err = fmt.Errorf("checkpoint %d holds nothing for the key %s; `weir state ls` shows some keys that it holds", s.manifest.ID, key)
		}
		return err
	})
}

func writeRows(w io.Writer, steps []*checkpoint.Step, filter Filter, scan func(*checkpoint.Step, func(*inspect.Row) error) error) (found bool, err error) {
	out := bufio.NewWriterSize(w, 64<<10)
	encoder := newEncoder(out)
	for _, step := range steps {
		presenters := filter.presenters(step)
		err = scan(step, func(row *inspect.Row) error {
			if !filter.takes(row) {
				return nil
			}
			found = true
			l, err := lineOf(step.Name, row)
			if present := presenters[row.State.ID]; present != nil && err == nil {
				l.Value, err = present(l.Value)
			}
			if err != nil {
				return fmt.Errorf("cannot show state %q of step %q for the key %s: %w", l.State, l.Step, l.Key, err)
			}
			return encoder.Encode(l)
		})
		if err != nil {
			break
		}
	}
	return found, cmp.Or(err, out.Flush())
}

// line is one value, map entry, list element or timer.
type line struct {
	Step  string `json:"step"`
	State string `json:"state"`
	// Key is null for operator state, which has a Task instead.
	Key     json.RawMessage `json:"key"`
	Task    *int            `json:"task,omitempty"`
	Pane    string          `json:"pane,omitempty"`
	MapKey  json.RawMessage `json:"mapKey,omitempty"`
	Value   json.RawMessage `json:"value"`
	Expired bool            `json:"expired,omitempty"`
}

func lineOf(step string, row *inspect.Row) (l line, err error) {
	l = line{Step: step, State: row.State.Name, Pane: paneOf(row.Namespace), Expired: row.Expired}
	if row.Group < 0 {
		l.Task = &row.Task
	}
	l.Key, err = row.Key()
	if err != nil {
		return l, err
	}
	l.MapKey, err = row.MapKey()
	if err != nil {
		return l, err
	}
	l.Value, err = row.Value()
	return l, err
}

// paneOf shows the time by which a window names its pane.
func paneOf(namespace []byte) string {
	if len(namespace) != 8 {
		return hex.EncodeToString(namespace)
	}
	return eventtime.ToTime(int64(binary.BigEndian.Uint64(namespace) ^ 1<<63)).Format(time.RFC3339Nano)
}
