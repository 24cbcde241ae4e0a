package lead

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/ledger"
	"github.com/weirstream/weir/worker/graph"
)

func keepsMarks(node *graph.Node) bool { return node.Sink != nil && node.Sink.Keeper != nil }

// markIn returns a sink's mark in a manifest, which may be nil. A sink without one begins a line.
func (l *Lead) markIn(m *checkpoint.Manifest, sink string) ledger.Mark {
	if m != nil && m.Marks[sink].Line != "" {
		return m.Marks[sink]
	}
	return ledger.Mark{Line: l.attempt.JobUID}
}

// marksFor returns the marks of a new checkpoint. They follow those of the last one that was committed.
func (l *Lead) marksFor(id uint64) map[string]ledger.Mark {
	if !slices.ContainsFunc(l.Graph.Nodes, keepsMarks) {
		return nil
	}
	marks := map[string]ledger.Mark{}
	for _, node := range l.Graph.Nodes {
		if !keepsMarks(node) {
			continue
		}
		mark := l.markIn(cmp.Or(l.last, l.stored), node.Name)
		if l.last == nil && l.stored != nil {
			mark = cmp.Or(l.stored.OpenMarks[node.Name], mark)
		}
		if len(l.rounds.Uncommitted(node.Name)) > 0 {
			mark = mark.Next(l.attempt.JobUID, id)
		}
		marks[node.Name] = mark
	}
	return marks
}

// openMarksIn returns the marks that follow those of a new checkpoint if the job restores it.
func (l *Lead) openMarksIn(m *checkpoint.Manifest) map[string]ledger.Mark {
	marks := map[string]ledger.Mark{}
	for name, mark := range m.Marks {
		if len(m.Step(name).Sink.Open) > 0 {
			marks[name] = mark.Next(l.attempt.JobUID, m.ID)
		}
	}
	return marks
}

// partsLedBy returns the parts of a sink's group if it is the group's first, and otherwise none.
func (l *Lead) partsLedBy(first *graph.Node, m *checkpoint.Manifest) (parts []ledger.Part) {
	for _, node := range l.Graph.Nodes {
		if !keepsMarks(node) || node.Sink.Keeper.Group() != first.Sink.Keeper.Group() {
			continue
		}
		if len(parts) == 0 && node != first {
			return nil
		}
		part := ledger.Part{Step: node.Name, Sink: node.Sink.Keeper, Mark: l.markIn(m, node.Name)}
		if m != nil {
			part.OpenMark = m.OpenMarks[node.Name]
		}
		if m != nil && m.Step(node.Name) != nil && m.Step(node.Name).Sink.Pending() {
			part.Tokens, part.Open = m.Step(node.Name).Sink.Ready, m.Step(node.Name).Sink.Open
		}
		parts = append(parts, part)
	}
	return parts
}

func (l *Lead) ledgerAttempt() ledger.Attempt {
	return ledger.Attempt{
		JobUID: l.attempt.JobUID, Number: l.attempt.Number, FormerUIDs: l.attempt.FormerUIDs,
		GoOn: l.Deployment.Job.Restore.AcceptDestinations,
	}
}

// vetDestinations refuses a restore that a destination does not match, while the job's present state is still there.
func (l *Lead) vetDestinations(ctx context.Context, restored *checkpoint.Manifest) error {
	if !slices.ContainsFunc(l.Graph.Nodes, keepsMarks) {
		return nil
	}
	attempt := l.ledgerAttempt()
	// The folder's owners are known only after the claim. Without its marks, the refusal comes then.
	if present, err := l.Folder.Latest(ctx); err == nil {
		for _, mark := range present.Marks {
			attempt.FormerUIDs = append(attempt.FormerUIDs, cmp.Or(mark.JobUID, mark.Line))
		}
	}
	return l.eachCommitter(func(node *graph.Node) error {
		if !keepsMarks(node) {
			return nil
		}
		return callKeeper(ctx, node.Sink.Keeper.Vet, attempt, l.partsLedBy(node, restored))
	})
}

func (l *Lead) recoverGroup(ctx context.Context, node *graph.Node) error {
	return callKeeper(ctx, node.Sink.Keeper.Recover, l.ledgerAttempt(), l.partsLedBy(node, l.stored))
}

func (l *Lead) commitGroup(ctx context.Context, node *graph.Node, m *checkpoint.Manifest) error {
	parts := slices.DeleteFunc(l.partsLedBy(node, m), func(p ledger.Part) bool { return len(p.Tokens) == 0 })
	for i := range parts {
		parts[i].Open, parts[i].OpenMark = nil, ledger.Mark{} // The writers are still at work on that.
	}
	return callKeeper(ctx, node.Sink.Keeper.Record, l.ledgerAttempt(), parts)
}

type keeperMethod func(context.Context, ledger.Attempt, []ledger.Part) error

func callKeeper(ctx context.Context, method keeperMethod, attempt ledger.Attempt, parts []ledger.Part) error {
	if len(parts) == 0 {
		return nil
	}
	return method(ctx, attempt, parts)
}

// culprit returns the sink that an error of a call to another is about.
func (l *Lead) culprit(called *graph.Node, err error) *graph.Node {
	if fault, ok := errors.AsType[ledger.Fault](err); ok {
		for _, node := range l.Graph.Nodes {
			if node.Name == fault.Step {
				return node
			}
		}
	}
	return called
}
