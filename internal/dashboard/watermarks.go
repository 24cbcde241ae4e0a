package dashboard

import (
	"fmt"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/eventtime"
)

func lowestWatermark(step control.StepStats) int64 {
	lowest := eventtime.End
	for _, task := range step.Tasks {
		lowest = min(lowest, task.Watermark)
	}
	return lowest
}

// A hold is what keeps a step's watermark from moving on, and the watermark of the source that it belongs to.
type hold struct {
	cause     string
	watermark int64
}

// holds follows each step back to the source that is furthest behind.
func holds(steps []control.StepStats) map[string]hold {
	all := map[string]hold{}
	for _, step := range steps {
		own := hold{watermark: eventtime.End}
		switch {
		case step.WatermarkSplit != "":
			own = hold{fmt.Sprintf("%s, split %s", step.Name, step.WatermarkSplit), lowestWatermark(step)}
		case step.AwaitsSplits:
			own = hold{step.Name + ", which waits for input", lowestWatermark(step)}
		}
		for _, input := range step.Inputs {
			if from := all[input]; from.cause != "" && from.watermark < own.watermark {
				own = from
			}
		}
		all[step.Name] = own
	}
	return all
}
