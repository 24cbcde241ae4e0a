package lead

import (
	"slices"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/worker/internal/peer"
)

// startOf returns what one worker needs to restore its tasks.
func (l *Lead) startOf(worker int) *peer.Start {
	start := &peer.Start{Attempt: l.attempt, Steps: map[string]*checkpoint.Step{}}
	first, last := worker*l.Layout.Slots, (worker+1)*l.Layout.Slots-1
	groups := keygroup.Owned(first, l.Layout.KeyGroups, l.Layout.Tasks())
	groups.End = keygroup.Owned(last, l.Layout.KeyGroups, l.Layout.Tasks()).End
	for _, node := range l.Graph.Nodes {
		if step := l.stored.Step(node.Name); step != nil && len(step.Parts) > 0 {
			start.Steps[node.Name] = &checkpoint.Step{StepInfo: step.StepInfo, Parts: partsFor(groups, step.Parts)}
		}
	}
	return start
}

// partsFor leaves out the keyed files of other key groups, which are nearly all of a manifest.
// Their parts remain, since watermarks and operator state are taken from all.
func partsFor(groups keygroup.Range, all []checkpoint.Part) []checkpoint.Part {
	parts := slices.Clone(all)
	for i := range parts {
		if parts[i].Groups.Intersect(groups).Len() == 0 {
			parts[i].Tablets = nil
		}
	}
	return parts
}
