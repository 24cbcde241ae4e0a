package graph

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/statebackend"
)

// Adopt returns the part of a manifest that a job takes over, or refuses it by name.
//
// A step in DropState loses its state when that state does not fit, and when a restore is being
// applied. So the setting can stay in a spec without wiping the step at every restart.
func (g *Graph) Adopt(job jobconfig.Config, stored *checkpoint.Manifest, applying bool) (*checkpoint.Manifest, error) {
	if stored == nil {
		return nil, nil
	}
	origin := fmt.Sprintf("checkpoint %d", stored.ID)
	if applying && job.Restore.URL != "" {
		origin += " of " + job.Restore.URL
	}
	if stored.MaxParallelism != job.MaxParallelism {
		return nil, control.Failf(control.ReasonIncompatibleState,
			"%s has maxParallelism %d and this job has %d; use the same, or rewrite it with `weir state copy --max-parallelism`",
			origin, stored.MaxParallelism, job.MaxParallelism)
	}
	adopted := *stored
	adopted.Steps = nil
	for _, step := range stored.Steps {
		misfit := g.checkStep(origin, step)
		switch droppable := slices.Contains(job.Restore.DropState, step.Name); {
		case droppable && (applying || misfit != nil):
		case misfit != nil:
			misfit.Message += strayNames(job.Restore.DropState, stored)
			return nil, misfit
		default:
			adopted.Steps = append(adopted.Steps, step)
		}
	}
	return &adopted, nil
}

// Dropped lists the steps whose state [Graph.Adopt] left behind, quoted and with commas between.
func Dropped(stored, adopted *checkpoint.Manifest) string {
	if stored == nil {
		return ""
	}
	var names []string
	for _, step := range stored.Steps {
		if adopted.Step(step.Name) == nil {
			names = append(names, strconv.Quote(step.Name))
		}
	}
	return strings.Join(names, ", ")
}

// strayNames returns a clause about the names in dropState that may be misspelt, or "" if there are none.
func strayNames(dropState []string, stored *checkpoint.Manifest) string {
	var names []string
	for _, name := range dropState {
		if stored.Step(name) == nil {
			names = append(names, strconv.Quote(name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "; dropState names " + strings.Join(names, ", ") + ", but no such step is stored"
}

func (g *Graph) checkStep(origin string, step checkpoint.Step) *control.Failure {
	const wayOut = "or name it in spec.restore.dropState (--drop-state)"
	at := slices.IndexFunc(g.Nodes, func(n *Node) bool { return n.Name == step.Name })
	if at < 0 {
		if step.Source == nil && step.Sink == nil && len(step.Parts) == 0 {
			return nil
		}
		return control.Failf(control.ReasonIncompatibleState,
			"%s holds state for step %q, which this job lacks; put the step back %s", origin, step.Name, wayOut)
	}
	node := g.Nodes[at]
	if step.Source != nil && node.Source == nil || step.Sink != nil && (node.Sink == nil || node.Sink.Commit == nil) {
		return control.Failf(control.ReasonIncompatibleState,
			"%s holds state for %q as another kind of source or sink than this job has; undo the change %s", origin, step.Name, wayOut)
	}
	if err := statebackend.CheckCompatible(step.StepInfo, node.StepInfo); err != nil {
		return control.Failf(control.ReasonIncompatibleState, "%s does not fit this job: %v (--drop-state)", origin, err)
	}
	return nil
}
