package table

import (
	"encoding/json"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/table/internal/aggregate"
	"github.com/weirstream/weir/table/internal/pattern"
)

// Presenter returns what rewrites the JSON of a state's values for people, and nil for a state that needs nothing.
func Presenter(step checkpoint.StepInfo, state checkpoint.StateInfo) func(json.RawMessage) (json.RawMessage, error) {
	if present := pattern.Presenter(step, state); present != nil {
		return present
	}
	return aggregate.Presenter(step, state)
}
