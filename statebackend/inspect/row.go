package inspect

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

// TimerKind is the kind of the two states that stand for a step's timers.
const TimerKind = "Timer"

var timerStates = [coldrow.FirstState]checkpoint.StateInfo{
	{Name: coldrow.TimerNames[0], Kind: TimerKind},
	{Name: coldrow.TimerNames[1], Kind: TimerKind, ID: 1},
}

// Row is one value, map entry, list element or timer. The rows of one state and key follow one another, except for timers.
type Row struct {
	State *checkpoint.StateInfo
	// Group is the key group, and -1 for operator state. Task is the task that stored the row.
	Group, Task int
	// RawKey is the key's canonical bytes. Namespace is empty outside windows.
	RawKey, Namespace []byte
	// Size is the row's bytes before compression.
	Size int
	// Expired marks what the job could no longer read when the snapshot was taken.
	Expired bool

	keyInfo       *codec.Info
	mapKey, value []byte
	time          int64
}

// Key returns the key as JSON, or nil for operator state.
func (r *Row) Key() (json.RawMessage, error) { return keyJSON(r.keyInfo, r.RawKey) }

// MapKey returns the key of a map entry as JSON, or nil.
func (r *Row) MapKey() (json.RawMessage, error) { return keyJSON(r.State.MapKey, r.mapKey) }

func keyJSON(info *codec.Info, key []byte) (json.RawMessage, error) {
	if info == nil {
		return nil, nil
	}
	text, _, err := codec.KeyJSON(*info, key)
	return text, err
}

// Value returns the value as JSON. A timer's is its time.
func (r *Row) Value() (json.RawMessage, error) {
	if r.State.ID < coldrow.FirstState && r.State.Kind == TimerKind {
		return json.Marshal(eventtime.ToTime(r.time).Format(time.RFC3339Nano))
	}
	return codec.ValueJSON(r.State.Value, r.value)
}

// show visits what a stored row holds.
func (r *reader) show(rowKey, data []byte, visit func(*Row) error) error {
	key, err := coldrow.ParseKey(rowKey)
	if err != nil {
		return err
	}
	out := &r.row
	*out = Row{
		Group: coldrow.Group(rowKey), Task: r.task, RawKey: key.Key, Namespace: key.Namespace,
		Size: len(rowKey) + len(data), keyInfo: r.step.Key,
	}
	if key.State < coldrow.FirstState {
		out.State, out.time = &timerStates[key.State], key.Time
		return visit(out)
	}
	at := slices.IndexFunc(r.step.States, func(state checkpoint.StateInfo) bool { return state.ID == key.State })
	if at < 0 {
		return fmt.Errorf("step %q has rows of state number %d, which its manifest does not describe", r.step.Name, key.State)
	}
	out.State = &r.step.States[at]
	value, err := coldrow.ParseValue(data)
	if err != nil {
		return err
	}
	if isList := out.State.MapKey == nil && len(key.Tail) > 0; !isList {
		out.mapKey, out.value, out.Expired = key.Tail, value.Payload, r.expired(key.State, value)
		return visit(out)
	}
	// The first element of a segment answers for its key.
	for rest, unclaimed := value.Payload, out.Size; len(rest) > 0; unclaimed = len(rest) {
		value, rest, err = coldrow.CutElement(rest)
		if err != nil {
			return err
		}
		out.value, out.Expired, out.Size = value.Payload, r.expired(key.State, value), unclaimed-len(rest)
		if err := visit(out); err != nil {
			return err
		}
	}
	return nil
}
