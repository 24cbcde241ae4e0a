package lead

import (
	"cmp"
	"slices"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/worker/internal/peer"
)

// manifest puts the workers' shares together.
func (l *Lead) manifest(d *draft) *checkpoint.Manifest {
	job := l.Deployment.Job
	m := &checkpoint.Manifest{
		Format: checkpoint.Format, ID: d.ID, Time: d.Began.UTC(), Job: job.Namespace + "/" + job.Name,
		Attempt: l.attempt.Number, Revision: job.Revision, MaxParallelism: job.MaxParallelism, Finished: d.Final,
		Marks: l.marksFor(d.ID),
	}
	if !d.Stops() {
		m.NextDue = time.Now().Add(l.interval()).UTC()
	}
	shares := map[string][]peer.StepShare{}
	for _, ack := range d.Acks {
		for _, share := range ack.Steps {
			shares[share.Step] = append(shares[share.Step], share)
		}
	}
	for _, node := range l.Graph.Nodes {
		step := checkpoint.Step{StepInfo: statebackend.Numbered(l.stored.Step(node.Name), node.StepInfo), Source: d.sources[node.Name]}
		if commits(node) {
			step.Destination = l.destinations[node.Name]
			step.Sink = &checkpoint.SinkState{Ready: slices.Clone(l.rounds.Uncommitted(node.Name))}
		}
		slices.SortFunc(shares[node.Name], func(a, b peer.StepShare) int { return cmp.Compare(a.Task, b.Task) })
		for _, share := range shares[node.Name] {
			if share.Part != nil {
				step.Parts = append(step.Parts, *share.Part)
			}
			if step.Source != nil {
				step.Source.Splits = append(step.Source.Splits, share.Splits...)
			}
			if step.Sink != nil {
				step.Sink.Open = append(step.Sink.Open, share.Sink.Open...)
			}
		}
		if step.Source != nil {
			step.Source.Splits = checkpoint.LatestSplits(step.Source.Splits)
		}
		if step.Source != nil || step.Sink != nil || step.Parts != nil {
			m.Steps = append(m.Steps, step)
		}
	}
	m.OpenMarks = l.openMarksIn(m)
	return m
}
