package pattern

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/eventtime"
)

// attemptJSON is an [attempt] as the state tools give it.
type attemptJSON struct {
	First, Last, Began, Ended int64
	Whole                     bool
	Tallies                   []struct {
		Count int64           `json:"count"`
		Value json.RawMessage `json:"value"`
		List  json.RawMessage `json:"list"`
	}
}

// Presenter returns what shows a partial match with its times and the names of its measures,
// and nil for any other state.
func Presenter(step checkpoint.StepInfo, state checkpoint.StateInfo) func(json.RawMessage) (json.RawMessage, error) {
	if step.Layout == nil || step.Layout.Kind != kind || state.Name != attemptState {
		return nil
	}
	return func(stored json.RawMessage) (json.RawMessage, error) {
		var a attemptJSON
		if err := json.Unmarshal(stored, &a); err != nil {
			return nil, fmt.Errorf("%w; --raw shows it as it is stored", err)
		}
		measures := map[string]any{}
		for _, slot := range step.Layout.List(measureList).Slots {
			if slot.Number < len(a.Tallies) {
				measures[slot.Meaning] = a.Tallies[slot.Number]
			}
		}
		var out bytes.Buffer
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(map[string]any{
			"rows": a.Last - a.First + 1, "from": eventtime.ToTime(a.Began), "to": eventtime.ToTime(a.Ended),
			"whole": a.Whole, "measures": measures,
		})
		return out.Bytes(), err
	}
}
