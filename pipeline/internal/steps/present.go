package steps

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/pipeline/internal/formula"
	"github.com/weirstream/weir/pipeline/internal/row"
)

// Presenter returns what puts the JSON of an aggregate step's totals under the names of their aggregates,
// and nil for any other state. Only the step's fingerprint stores those names.
func Presenter(step checkpoint.StepInfo, state checkpoint.StateInfo) func(json.RawMessage) (json.RawMessage, error) {
	keysAt := strings.Index(step.Fingerprint, keysOpening)
	if keysAt < 0 || step.Key == nil || !isType[row.Key](step.Key.Type) || !isType[totals](state.Value.Type) && !isType[running](state.Value.Type) {
		return nil
	}
	aggregates := formula.LastList(step.Fingerprint[keysAt:])
	return func(stored json.RawMessage) (json.RawMessage, error) { return presentTotals(aggregates, stored) }
}

func isType[T any](name string) bool { return name == reflect.TypeFor[T]().String() }

// partJSON is a [part] as the state tools give it.
type partJSON struct {
	Count   int64
	Value   json.RawMessage
	Items   []struct{ Value json.RawMessage }
	Seen    map[string]bool
	Problem string
}

func presentTotals(aggregates []string, stored json.RawMessage) (json.RawMessage, error) {
	// Of the two fields, a window's state has the first and a running aggregate's the second.
	var state struct {
		Parts  []partJSON
		Totals struct{ Parts []partJSON }
	}
	if err := json.Unmarshal(stored, &state); err != nil {
		return nil, err
	}
	parts := append(state.Parts, state.Totals.Parts...)
	if len(parts) != len(aggregates) {
		return nil, fmt.Errorf("it has %d parts for the aggregates %q; --raw shows it as it is stored", len(parts), aggregates)
	}
	named := map[string]any{}
	for i, text := range aggregates {
		function, _, _ := strings.Cut(text, "(")
		named[text] = parts[i].present(function)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(named)
	return out.Bytes(), err
}

// present gives the result so far or, where that would hide most of the state, what the result is made of.
func (p partJSON) present(function string) any {
	values := []json.RawMessage{}
	for _, it := range p.Items {
		values = append(values, it.Value)
	}
	for _, text := range slices.Sorted(maps.Keys(p.Seen)) {
		values = append(values, json.RawMessage(text))
	}
	switch {
	case p.Problem != "":
		return map[string]string{"problem": p.Problem}
	case function == "count":
		return p.Count
	case function == "avg":
		return map[string]any{"count": p.Count, "sum": p.Value}
	case function == "countDistinct":
		return map[string]any{"count": len(values), "values": values}
	case function == "collect":
		return values
	case len(values) > 0:
		return values[0]
	}
	return p.Value
}
