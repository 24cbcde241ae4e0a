package graph

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
)

// Restorable returns the part of a manifest that a job takes over, or refuses it by name. A step with a
// layout has there the one that its tasks use from now on. Given its own result, it changes nothing.
func (g *Graph) Restorable(job jobconfig.Config, stored *checkpoint.Manifest, applying bool) (*checkpoint.Manifest, error) {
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
	restorable := *stored
	restorable.Steps = nil
	for _, verdict := range g.Review(job, stored, applying) {
		switch verdict.Outcome {
		case Refused:
			return nil, control.Failf(control.ReasonIncompatibleState, "%s %s%s",
				origin, verdict.refusal, strayNames(job.Restore.DropState, stored))
		case Kept:
			restorable.Steps = append(restorable.Steps, verdict.restorable)
		}
	}
	return &restorable, nil
}

// Dropped lists the steps whose state [Graph.Restorable] left behind, quoted and with commas between.
func Dropped(stored, restorable *checkpoint.Manifest) string {
	if stored == nil {
		return ""
	}
	var names []string
	for _, step := range stored.Steps {
		if holdsState(step) && restorable.Step(step.Name) == nil {
			names = append(names, strconv.Quote(step.Name))
		}
	}
	return strings.Join(names, ", ")
}

// strayNames returns a clause about the names in dropState that may be misspelt, or "" if there are none.
func strayNames(dropState []string, stored *checkpoint.Manifest) string {
	var names []string
	for _, name := range dropState {
		if !slices.ContainsFunc(stored.Steps, func(step checkpoint.Step) bool { return isNamed(step, []string{name}) }) {
			names = append(names, strconv.Quote(name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "; dropState names " + strings.Join(names, ", ") + ", but no such step is stored"
}
